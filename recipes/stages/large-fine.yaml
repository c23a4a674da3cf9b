# The last stage of `post-large`: the labels that people chose, and plain text. Rows are passages.
rows: {iac: 4000, csc: 1728, epic: 2030, besstie: 1600, isarcasm: 4000, rephrasings: 900,
  filatova: 1200, sarc: 1500, figlang-reddit: 1000, mmsd2: 13000,
  plain-praise: 800, plain-app-reviews: 400, plain-email: 400, plain-support-banking: 300,
  plain-tweets: 1500}
start_from: build/large-broad
passages: {}
train: {epochs: 1, learning_rate: 5.0e-4, encoder_learning_rate: 5.0e-4, warmup: 0.03,
  group_offsets: true, calibration: none, store_half: true}
seed: 2
