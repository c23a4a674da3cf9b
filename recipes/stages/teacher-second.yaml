# The teacher's second stage: more model labels and the written twins, and again the small corpora
# that people labelled.
rows:
  added/annotated: all
  added/reviews: 2000
  added/replies: all
  added/customers: 2000
  edged/customers: all
  first/epic: all
  first/csc: all
  first/isarcasm: 1200
  first/sarc-plain: [5000, 8000]
  first/plain-tweets: [500, 1000]
  plain-praise: 500
  twins/corpus: [4000, 5000]
  twins/customers: 2000
  twins/numbers: 1600
  twins/everyday: 1000
  twins/replies: 1400
  twins/forums: 900
  twins/groups: 400
  twins/plain: 500
  twins/mockery: 500
  sentiment/tweeteval: [1500, 4000]
  sentiment/dynasent-yelp: [1000, 1500]
  mmsd2: [9000, 17000]
start_from: teacher-first
train: {epochs: 1, learning_rate: 3.0e-4, encoder_learning_rate: 4.5e-4, warmup: 0.03,
  modality_dropout: 0, calibration: none, store_half: true}
seed: 2
