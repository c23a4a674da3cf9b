# `post`: more twins, above all on the everyday remarks that the first stage often misses. Real rows
# of each kind keep it from drifting to the twins' manner.
rows:
  twins/acts: all
  twins/reactions: 3 times
  twins/dry: 800
  twins/numbers: 900
  twins/everyday: [1500, 2100]
  twins/customers: [3800, 4700]
  twins/mixed: [4000, 5300]
  twins/replies: [1700, 2200]
  twins/spoken: [1700, 2100]
  twins/phrases: 400
  twins/plain: 500
  twins/people: [800, 1100]
  taught/ptacek: [9000, 11200]
  taught/crossed: [3000, 4000]
  taught/sarc-plain: [22000, 26500]
  taught/figlang-reddit: 600
  taught/epic: 700
  taught/csc: 600
  taught/isarcasm: 1000
  taught/filatova: [2200, 2500]
  taught/plain-praise: 900
  taught/sentiment/tweeteval: [7000, 8300]
  labelled/support-tweets: [4500, 5900]
  labelled/app-reviews: [2200, 2900]
  labelled/sarc: [13000, 14200]
  labelled/iac: [4000, 4400]
  labelled/plain-tweets: 300
  edged/customers: all
  plain-email: [800, 1000]
  mmsd2: [17000, 19400]
swapped: 0.7
start_from: student-first
train: {epochs: 1, batch_size: 64, learning_rate: 2.0e-4, encoder_learning_rate: 5.0e-5,
  warmup: 0.05, modality_dropout: 0, calibration: none, store_half: true}
seed: 6
