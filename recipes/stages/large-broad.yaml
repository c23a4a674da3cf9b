# The first stage of `post-large`: the plentiful labels that writers left as /s or a hashtag.
rows: {sarc: 8000, sarc-plain: 12000, figlang-reddit: 2500, ptacek: 1500, ghosh: 500,
  bamman: 1000, mmsd2: 10000}
architecture: dmmd
modalities: [text, tags]
language: en
encoders:
  # It learns sarcasm from fewer rows than RoBERTa or MPNet do.
  text: {name: intfloat/e5-base-v2, layers: 10, tune: adapters, adapter_layers: 7,
    dropout: 0, normaliser: v2-marked, max_tokens: 96, context_tokens: 32}
  tags: {name: intfloat/e5-small-v2, tune: all}
model: {width: 96, heads: 4, dropout: 0.1, edge_rule: guided}
train: {epochs: 1, learning_rate: 1.0e-3, encoder_learning_rate: 4.0e-4, warmup: 0.03,
  group_offsets: true, calibration: none}
