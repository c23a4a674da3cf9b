# The teacher's first stage: the model labels that come with the corpora, and MMSD2.0.
rows:
  first/sarc: all
  first/sarc-plain: 5000
  first/figlang-reddit: all
  first/iac: all
  first/epic: all
  first/csc: all
  first/besstie: all
  first/isarcasm: all
  first/ptacek: 2000
  first/bamman: 2000
  first/ghosh: 500
  first/plain-tweets: 500
  first/plain-app-reviews: 500
  first/support-tweets: 700
  first/app-reviews: 700
  first/complaint-tweets: 400
  twins/corpus: 4000
  sentiment/tweeteval: 1500
  sentiment/dynasent-yelp: 1000
  mmsd2: 9000
architecture: anchored
modalities: [text, tags]
heads: [sentiment]
language: en
encoders:
  # The last two layers serve only to guess masked words.
  text: {name: FacebookAI/roberta-large, layers: 22, tune: adapters, adapter_layers: 16,
    dropout: 0, pooling: mean, normaliser: v3, max_tokens: 112, context_tokens: 32}
  tags: {name: intfloat/e5-small-v2, tune: all, pooling: mean}
train: {epochs: 1, learning_rate: 5.0e-4, encoder_learning_rate: 6.0e-4, warmup: 0.04,
  modality_dropout: 0, calibration: none}
seed: 1
