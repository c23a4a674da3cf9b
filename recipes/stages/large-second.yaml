# `post-large`: further rows of each kind, and again the small corpora that people labelled.
rows:
  taught/figlang-reddit: [2500, 3800]
  taught/epic: 1000
  taught/csc: [2500, 4000]
  taught/isarcasm: [1200, 2300]
  taught/sarc-plain: [2500, 4000]
  taught/filatova: [600, 1000]
  taught/ptacek: [1000, 1600]
  taught/crossed: [500, 800]
  taught/plain-praise: [400, 700]
  taught/sentiment/tweeteval: [1500, 2700]
  taught/sentiment/dynasent-yelp: [400, 700]
  labelled/sarc: [4500, 7000]
  labelled/iac: [2000, 3200]
  labelled/support-tweets: [700, 1300]
  labelled/app-reviews: [500, 900]
  edged/customers: all
  mmsd2: [6500, 12500]
  twins/customers: [600, 1100]
  twins/numbers: [600, 1100]
  twins/mixed: [450, 850]
  twins/replies: [450, 850]
  twins/everyday: [250, 450]
  twins/dry: [200, 400]
  twins/forums: [200, 300]
  twins/people: [200, 300]
  twins/phrases: [150, 500]
  twins/mockery: 250
  twins/groups: 200
  twins/plain: [150, 300]
  twins/acts: [120, 270]
  twins/reactions: 2 times
swapped: 0.7
start_from: large-first
train: {epochs: 1, learning_rate: 3.0e-4, encoder_learning_rate: 4.5e-4, warmup: 0.03,
  modality_dropout: 0, calibration: none, store_half: true}
seed: 7
