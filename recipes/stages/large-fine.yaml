# The last stage of `post-large`: the labels that people chose, plain text, and enough of the first
# stage's sources to keep them. Rows are passages.
rows: {iac: 3000, csc: 1300, epic: 1500, besstie: 800, isarcasm: 2400, filatova: 1000,
  sarc: 3500, figlang-reddit: 1000, mmsd2: 6000,
  plain-praise: 800, plain-app-reviews: 300, plain-email: 250, plain-support-banking: 150,
  plain-tweets: 1000}
start_from: build/large-broad
passages: {}
train: {epochs: 1, learning_rate: 5.0e-4, encoder_learning_rate: 5.0e-4, warmup: 0.03,
  group_offsets: true, calibration: none, store_half: true}
seed: 2
