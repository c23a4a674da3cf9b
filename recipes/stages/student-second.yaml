# `post`: the twins once more, and short reactions to bad news, which the first stage often missed.
# Real rows of each kind keep it from drifting to the twins' manner.
rows:
  twins/reactions: 4 times
  twins/numbers: 2000
  twins/everyday: all
  twins/customers: 1500
  twins/mixed: 2500
  twins/plain: all
  twins/people: 300
  taught/sarc-plain: 4000
  taught/figlang-reddit: 600
  taught/epic: 500
  taught/csc: 500
  taught/isarcasm: 800
  taught/plain-praise: 600
  taught/sentiment/tweeteval: 1000
  edged/customers: all
  labelled/support-tweets: 1200
  labelled/app-reviews: 500
  mmsd2: 2000
swapped: 0.7
start_from: student-first
train: {epochs: 1, batch_size: 64, learning_rate: 2.0e-4, encoder_learning_rate: 5.0e-5,
  warmup: 0.05, modality_dropout: 0, calibration: none, store_half: true}
seed: 6
