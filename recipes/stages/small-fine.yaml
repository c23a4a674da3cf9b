# The second stage of `post`: the labels that people chose, and plain text. Rows are passages.
rows: {iac: 4000, csc: 864, epic: 1015, besstie: 1600, isarcasm: 2400, rephrasings: 600,
  filatova: 1000, sarc: 1200, figlang-reddit: 600, mmsd2: 2500,
  plain-praise: 700, plain-app-reviews: 300, plain-email: 300, plain-support-banking: 200,
  plain-tweets: 1000}
after_plain_words: 0.04
start_from: build/small-broad
passages: {}
train: {epochs: 1, learning_rate: 5.0e-4, encoder_learning_rate: 8.0e-5, warmup: 0.03,
  group_offsets: true, calibration: none, store_half: true}
seed: 3
