# The last stage of `post-large`: `large-fine` again, at a lower rate. Rows are passages.
rows: {iac: 5000, csc: 864, epic: 1015, besstie: 1600, isarcasm: 2400, filatova: 1600,
  sarc: 3000, figlang-reddit: 1500, mmsd2: 7000,
  plain-praise: 1000, plain-app-reviews: 300, plain-email: 300, plain-support-banking: 100,
  plain-tweets: 1500}
after_plain_words: 0.08
with_tags: 0.25
start_from: build/large-wide
passages: {}
train: {epochs: 1, learning_rate: 3.0e-4, encoder_learning_rate: 2.5e-4, warmup: 0.03,
  group_offsets: true, calibration: none, store_half: true}
seed: 7
