# The last stage of `post`: it learns `large-fine`'s probabilities beside the labels, on every kind of
# text. Rows are passages.
rows: {sarc: 15000, sarc-plain: 3000, figlang-reddit: 3900, mmsd2: 18000, ptacek: 1500, bamman: 1500,
  iac: 4000, csc: 864, epic: 1015, besstie: 1200, isarcasm: 2400, filatova: 1200,
  plain-praise: 1500, plain-app-reviews: 600, plain-email: 1200, plain-support-banking: 200,
  plain-tweets: 3000}
after_plain_words: 0.1
start_from: build/small-mean
passages: {}
train: {epochs: 1, learning_rate: 5.0e-4, encoder_learning_rate: 1.0e-4, warmup: 0.03,
  group_offsets: true, calibration: none, store_half: true,
  teachers: [build/large-fine-int8], teacher_weight: 3}
seed: 5
