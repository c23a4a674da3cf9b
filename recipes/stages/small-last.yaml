# The last stage of `post`: it is taught again, by `large-last`. Rows are passages.
rows: {sarc: 14000, sarc-plain: 5000, figlang-reddit: 3000, mmsd2: 15000, bamman: 1000,
  iac: 4500, csc: 864, epic: 1015, besstie: 1600, isarcasm: 2400, filatova: 1500,
  plain-praise: 2400, praising-tweets: 1300, plain-app-reviews: 800, plain-email: 1500,
  plain-support-banking: 200, plain-tweets: 3000}
after_plain_words: 0.12
with_tags: 0.25
start_from: build/small-taught
passages: {}
# Many of MMSD's posts are plain praise but for their picture, so its tags are seldom dropped.
train: {epochs: 1, learning_rate: 4.0e-4, encoder_learning_rate: 9.0e-5, warmup: 0.03,
  modality_dropout: 0.04, group_offsets: true, calibration: none, store_half: true,
  teachers: [build/large-last-int8], teacher_weight: 3}
seed: 8
