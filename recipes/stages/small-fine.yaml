# The last stage of `post`: the labels that people chose, and plain text. Rows are passages.
rows: {iac: 6000, csc: 1728, epic: 2030, besstie: 1600, isarcasm: 4000, rephrasings: 900,
  filatova: 1500, sarc: 3000, figlang-reddit: 1500, mmsd2: 14000,
  plain-praise: 1000, plain-app-reviews: 500, plain-email: 500, plain-support-banking: 300,
  plain-tweets: 2000}
start_from: build/small-broad
passages: {}
train: {epochs: 1, learning_rate: 5.0e-4, encoder_learning_rate: 8.0e-5, warmup: 0.03,
  group_offsets: true, calibration: none, store_half: true}
seed: 3
