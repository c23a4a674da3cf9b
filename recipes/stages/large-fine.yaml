# The second stage of `post-large`: the labels that people chose, plain text, and enough of the first
# stage's sources to keep them. Rows are passages.
rows: {iac: 4000, csc: 1728, epic: 2030, besstie: 1200, isarcasm: 2400, filatova: 1000,
  sarc: 4500, figlang-reddit: 1400, mmsd2: 9000,
  plain-praise: 700, plain-app-reviews: 250, plain-email: 200, plain-support-banking: 100,
  plain-tweets: 800}
after_plain_words: 0.04
start_from: build/large-broad
passages: {}
train: {epochs: 1, learning_rate: 5.0e-4, encoder_learning_rate: 3.5e-4, warmup: 0.03,
  group_offsets: true, calibration: none, store_half: true}
seed: 2
