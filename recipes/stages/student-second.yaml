# `post`: the twins once more, and the everyday remarks that the first stage often misses. Real rows
# of each kind keep it from drifting to the twins' manner.
rows:
  twins/acts: 3 times
  twins/reactions: 3 times
  twins/dry: all
  twins/numbers: 2000
  twins/everyday: 1500
  twins/customers: 1500
  twins/mixed: 2000
  twins/replies: 600
  twins/spoken: 600
  twins/plain: all
  twins/people: 300
  taught/ptacek: 4000
  taught/crossed: 2000
  taught/sarc-plain: 7000
  taught/figlang-reddit: 1500
  taught/epic: all
  taught/csc: all
  taught/isarcasm: 1500
  taught/filatova: 600
  taught/plain-praise: 1200
  taught/sentiment/tweeteval: 2000
  labelled/support-tweets: 2500
  labelled/app-reviews: 1200
  labelled/sarc: 1500
  labelled/iac: 800
  labelled/plain-tweets: 500
  edged/customers: all
  plain-email: 300
  mmsd2: 4000
swapped: 0.7
start_from: student-first
train: {epochs: 1, batch_size: 128, learning_rate: 2.0e-4, encoder_learning_rate: 5.0e-5,
  warmup: 0.05, modality_dropout: 0, calibration: none, store_half: true}
seed: 6
