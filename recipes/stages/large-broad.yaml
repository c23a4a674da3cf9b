# The first stage of `post-large`: the plentiful labels that writers left as /s or a hashtag.
rows: {sarc: 13000, sarc-plain: 15000, figlang-reddit: 3900, ptacek: 3000, ghosh: 2000,
  bamman: 1000, mmsd2: 13000}
architecture: dmmd
modalities: [text, tags]
language: en
encoders:
  text: {name: FacebookAI/roberta-base, layers: 10, tune: adapters, adapter_layers: 7,
    dropout: 0, normaliser: v2, max_tokens: 96, context_tokens: 32}
  tags: {name: intfloat/e5-small-v2, tune: all}
model: {width: 96, heads: 4, dropout: 0.1, edge_rule: guided}
train: {epochs: 1, learning_rate: 1.0e-3, encoder_learning_rate: 8.0e-4, warmup: 0.03,
  group_offsets: true, calibration: none}
