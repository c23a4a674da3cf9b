# `post`: every English pool, as the teacher graded it.
rows:
  taught/sarc: all
  taught/sarc-plain: all
  taught/figlang-reddit: 2 times
  taught/iac: all
  taught/epic: 3 times
  taught/csc: 3 times
  taught/besstie: all
  taught/isarcasm: 2 times
  taught/filatova: all
  taught/flute: all
  taught/ptacek: 20000
  taught/bamman: all
  taught/ghosh: 15000
  taught/plain-tweets: all
  taught/plain-app-reviews: all
  taught/plain-email: all
  taught/plain-support-banking: all
  taught/plain-praise: all
  taught/support-tweets: 2 times
  taught/app-reviews: 2 times
  taught/complaint-tweets: 2 times
  taught/sentiment/goemotions: all
  taught/sentiment/tweeteval: all
  taught/sentiment/dynasent-yelp: all
  taught/sentiment/dynasent-written: all
  taught/sentiment/besstie-rest: all
  taught/mmsd2: all
  taught/twins/corpus: all
  taught/twins/customers: 2 times
  taught/twins/numbers: 2 times
  taught/twins/everyday: 2 times
  taught/twins/replies: 2 times
  taught/twins/forums: 2 times
  taught/twins/groups: 2 times
  taught/twins/people: 2 times
  taught/twins/plain: 2 times
  taught/twins/mockery: 2 times
  taught/twins/mixed: 2 times
  taught/crossed: all
architecture: anchored
modalities: [text, tags]
heads: [sentiment]
language: en
encoders:
  text: {name: intfloat/e5-small-v2, layers: 11, tune: all, dropout: 0, pooling: mean,
    normaliser: v3-marked, max_tokens: 112, context_tokens: 32}
  tags: {name: intfloat/e5-small-v2, tune: all, pooling: mean}
train: {epochs: 1, batch_size: 64, learning_rate: 1.0e-3, encoder_learning_rate: 1.5e-4,
  warmup: 0.05, modality_dropout: 0, calibration: none, store_half: true}
seed: 5
