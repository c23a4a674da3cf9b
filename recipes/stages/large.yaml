# `post-large`: the teacher, trained further on rows that it doubted, and on labels and twins that
# it did not see.
rows:
  added/doubted: all
  added/sarc: all
  added/forums: 4500
  added/everyday: 3000
  added/sarc-plain: 2500
  added/customers: [2000, 4000]
  edged/customers: all
  first/epic: all
  first/csc: all
  first/isarcasm: [1200, 2300]
  plain-praise: [500, 900]
  twins/mixed: 2500
  twins/customers: [2000, 3000]
  twins/numbers: [1600, 2200]
  twins/everyday: [1000, 1400]
  twins/replies: [1400, 2100]
  twins/forums: [900, 1500]
  twins/groups: [400, 1500]
  twins/people: all
  twins/phrases: all
  twins/dry: all
  twins/reactions: all
  twins/spoken: 1200
  twins/plain: [500, 800]
  twins/mockery: [500, 800]
  sentiment/tweeteval: [4000, 7000]
  sentiment/dynasent-yelp: [1500, 2300]
  mmsd2: [13000, 19000]
swapped: 0.7
start_from: teacher-second
train: {epochs: 1, learning_rate: 2.0e-4, encoder_learning_rate: 3.0e-4, warmup: 0.03,
  modality_dropout: 0, calibration: none, store_half: true}
seed: 3
