# The bulk of what `post` learns. The teacher grades some corpora; the rest keep their own labels.
rows:
  taught/sarc-plain: 22000
  taught/figlang-reddit: all
  taught/epic: 2 times
  taught/csc: 2 times
  taught/besstie: 1200
  taught/isarcasm: all
  taught/filatova: 2200
  taught/flute: 1200
  taught/plain-praise: all
  taught/sentiment/tweeteval: 7000
  taught/sentiment/dynasent-yelp: 2200
  taught/ptacek: 9000
  taught/bamman: 1500
  taught/crossed: 3000
  mmsd2: 17000
  labelled/sarc: 13000
  labelled/iac: 4000
  labelled/sentiment/goemotions: 2500
  labelled/ghosh: 2000
  labelled/plain-tweets: all
  labelled/plain-app-reviews: 400
  labelled/support-tweets: 4500
  labelled/app-reviews: 2200
  labelled/complaint-tweets: 700
  edged/customers: all
  plain-email: 800
  plain-support-banking: 600
  twins/corpus: 5000
  twins/customers: 3800
  twins/numbers: all
  twins/everyday: 1500
  twins/replies: 1700
  twins/forums: 1000
  twins/groups: 800
  twins/people: 800
  twins/phrases: all
  twins/plain: all
  twins/mockery: 600
  twins/spoken: 1700
  twins/mixed: 4000
  twins/reactions: 2 times
  twins/dry: all
  twins/acts: all
swapped: 0.7
architecture: anchored
modalities: [text, tags]
heads: [sentiment]
language: en
encoders:
  text: {name: intfloat/e5-small-v2, layers: 11, tune: all, dropout: 0, pooling: mean,
    normaliser: v3-marked, max_tokens: 112, context_tokens: 32}
  tags: {name: intfloat/e5-small-v2, tune: all, pooling: mean}
train: {epochs: 1, batch_size: 64, learning_rate: 1.0e-3, encoder_learning_rate: 1.6e-4,
  warmup: 0.05, modality_dropout: 0, calibration: none, store_half: true}
seed: 5
