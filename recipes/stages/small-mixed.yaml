# A twin of `small-fine` that keeps more of the first stage's sources. Rows are passages.
rows: {iac: 3500, csc: 1728, epic: 2030, besstie: 800, isarcasm: 2400, filatova: 1200,
  sarc: 5000, figlang-reddit: 1500, mmsd2: 9000,
  plain-praise: 900, plain-app-reviews: 400, plain-email: 300, plain-support-banking: 200,
  plain-tweets: 1200}
after_plain_words: 0.04
start_from: build/small-broad
passages: {}
train: {epochs: 1, learning_rate: 5.0e-4, encoder_learning_rate: 8.0e-5, warmup: 0.03,
  group_offsets: true, calibration: none, store_half: true}
seed: 4
