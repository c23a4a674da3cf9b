# The first stage of `post-large`: the plentiful labels that writers left as /s or a hashtag.
rows: {sarc: 28000, sarc-plain: 32000, figlang-reddit: 3900, ptacek: 7000, ghosh: 6000,
  bamman: 2000, mmsd2: 10000}
architecture: dmmd
modalities: [text, tags]
language: en
encoders:
  text: {name: FacebookAI/roberta-base, layers: 10, tune: adapters, adapter_layers: 7,
    dropout: 0, normaliser: v2, max_tokens: 96, context_tokens: 32}
  tags: {name: intfloat/e5-small-v2, tune: all}
model: {width: 96, heads: 4, dropout: 0.1, edge_rule: guided}
train: {epochs: 1, learning_rate: 1.0e-3, encoder_learning_rate: 6.0e-4, warmup: 0.03,
  group_offsets: true, calibration: none}
