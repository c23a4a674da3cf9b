# `post-multilingual`: corpora in other languages, twins in each language, and English rows that a
# model graded. `isarcasm-ar` is left out, since the source of its rows tells their label.
rows:
  languages/multipico: [0, 2924]
  languages/arsarcasm: 4500
  languages/ironita: all
  languages/alves: 1000
  languages/ironytr: [0, 762]
  languages/tosarcasm: 2000
  languages/idsarcasm-reddit: 4000
  languages/idsarcasm-twitter: all
  languages/kocasm: 1500
  languages/ben-sarc: 1500
  twins/es: all
  twins/de: all
  twins/fr: all
  twins/nl: all
  twins/it: all
  twins/pt: all
  twins/hi: all
  twins/ar: all
  twins/tr: all
  twins/id: all
  twins/zh: all
  twins/ko: all
  twins/bn: all
  taught/epic: all
  taught/sarc-plain: 3000
  taught/figlang-reddit: 1500
  taught/isarcasm: 1500
  labelled/support-tweets: 1000
  labelled/app-reviews: 1000
  taught/sentiment/tweeteval: 3000
  twins/customers: 1500
  twins/replies: 1500
architecture: anchored
modalities: [text]
heads: [sentiment]
encoders:
  text: {name: FacebookAI/xlm-roberta-base, tune: adapters, adapter_layers: 8, adapter_rank: 8,
    dropout: 0, pooling: mean, normaliser: any-language, max_tokens: 96, context_tokens: 40}
# Each corpus has an offset of its own, so that naming the language earns nothing.
train: {epochs: 1, learning_rate: 1.0e-3, encoder_learning_rate: 1.2e-3, warmup: 0.05,
  group_offsets: true, calibration: none, store_half: true}
seed: 4
