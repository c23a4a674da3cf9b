# `post-large`'s first stage: the teacher's scores and the model labels, and twins of every kind.
rows:
  taught/figlang-reddit: 2500
  taught/epic: all
  taught/csc: 2500
  taught/isarcasm: 1200
  taught/sarc-plain: 2500
  taught/filatova: 600
  taught/besstie: 300
  taught/ptacek: 1000
  taught/crossed: 500
  taught/plain-praise: 400
  taught/sentiment/tweeteval: 1500
  taught/sentiment/dynasent-yelp: 400
  labelled/sarc: 4500
  labelled/iac: 2000
  labelled/support-tweets: 700
  labelled/app-reviews: 500
  labelled/plain-tweets: 300
  edged/customers: all
  mmsd2: 6500
  twins/customers: 600
  twins/numbers: 600
  twins/mixed: 450
  twins/replies: 450
  twins/everyday: 250
  twins/dry: 200
  twins/forums: 200
  twins/people: 200
  twins/phrases: 150
  twins/plain: 150
  twins/acts: 120
  twins/reactions: all
swapped: 0.7
architecture: anchored
modalities: [text, tags]
heads: [sentiment]
language: en
encoders:
  # The last two layers serve only to guess masked words.
  text: {name: FacebookAI/roberta-large, layers: 22, tune: adapters, adapter_layers: 16,
    adapter_rank: 8, dropout: 0, pooling: mean, normaliser: v3-marked, max_tokens: 112,
    context_tokens: 32}
  tags: {name: intfloat/e5-small-v2, tune: all, pooling: mean}
train: {epochs: 1, learning_rate: 5.0e-4, encoder_learning_rate: 6.0e-4, warmup: 0.04,
  modality_dropout: 0, calibration: none}
seed: 3
