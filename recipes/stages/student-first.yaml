# The bulk of what `post` learns. The teacher grades some corpora; the rest keep their own labels.
rows:
  taught/sarc-plain: all
  taught/figlang-reddit: 2 times
  taught/epic: 3 times
  taught/csc: 3 times
  taught/besstie: all
  taught/isarcasm: 2 times
  taught/filatova: all
  taught/flute: all
  taught/plain-praise: all
  taught/sentiment/tweeteval: all
  taught/sentiment/dynasent-yelp: all
  taught/ptacek: all
  taught/bamman: all
  taught/crossed: all
  mmsd2: all
  labelled/sarc: all
  labelled/iac: all
  sentiment/goemotions: 5000
  labelled/sentiment/goemotions: all
  labelled/ghosh: all
  labelled/plain-tweets: all
  labelled/plain-app-reviews: all
  labelled/support-tweets: all
  labelled/app-reviews: all
  labelled/complaint-tweets: all
  edged/customers: 2 times
  plain-email: 3000
  plain-support-banking: 1500
  twins/corpus: all
  twins/customers: 2 times
  twins/numbers: 2 times
  twins/everyday: all
  twins/replies: all
  twins/forums: all
  twins/groups: all
  twins/people: all
  twins/phrases: 2 times
  twins/plain: 2 times
  twins/mockery: all
  twins/spoken: 2 times
  twins/mixed: all
  twins/reactions: 2 times
  twins/dry: 2 times
  twins/acts: 2 times
swapped: 0.7
architecture: anchored
modalities: [text, tags]
heads: [sentiment]
language: en
encoders:
  text: {name: intfloat/e5-small-v2, layers: 11, tune: all, dropout: 0.1, pooling: mean,
    normaliser: v3-marked, max_tokens: 112, context_tokens: 32}
  tags: {name: intfloat/e5-small-v2, tune: all, pooling: mean}
train: {epochs: 3, batch_size: 256, learning_rate: 1.0e-3, encoder_learning_rate: 2.5e-4,
  warmup: 0.05, modality_dropout: 0, calibration: none, store_half: true}
seed: 5
