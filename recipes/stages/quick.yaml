# The first stage of `post-fast`. It reads the words alone, and leaves the rest to `post`. So small
# a network needs every row that has no context, with the teacher's scores where there are any.
rows:
  taught/sarc-plain: all
  taught/ptacek: all
  taught/bamman: all
  taught/besstie: all
  taught/isarcasm: 2 times
  taught/filatova: all
  taught/flute: all
  taught/crossed: all
  taught/plain-praise: all
  taught/sentiment/tweeteval: all
  taught/sentiment/dynasent-yelp: all
  labelled/ghosh: all
  labelled/iac: all
  labelled/sentiment/goemotions: all
  plain-support-banking: all
  labelled/support-tweets: 3 times
  labelled/app-reviews: 2 times
  labelled/complaint-tweets: 2 times
  labelled/plain-tweets: 2 times
  plain-app-reviews: all
  plain-email: 4000
  twins/corpus: all
  twins/customers: all
  twins/numbers: all
  twins/everyday: all
  twins/groups: all
  twins/people: all
  twins/phrases: all
  twins/plain: all
  twins/mockery: all
  twins/mixed: all
  twins/reactions: 3 times
  twins/dry: all
  twins/acts: all
swapped: 0.7
architecture: anchored
modalities: [text]
heads: [sentiment]
language: en
encoders:
  text: {name: google/bert_uncased_L-2_H-128_A-2, tune: all, dropout: 0, pooling: mean,
    normaliser: v3-marked, max_tokens: 96}
train: {epochs: 3, batch_size: 256, learning_rate: 1.0e-3, encoder_learning_rate: 7.0e-4,
  warmup: 0.03, calibration: none}
seed: 7
