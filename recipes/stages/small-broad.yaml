rows: {sarc: 6000, sarc-plain: 5000, figlang-reddit: 1000, ptacek: 1500, ghosh: 1500, mmsd2: 1000}
architecture: dmmd
modalities: [text, tags]
language: en
encoders:
  text: {name: intfloat/e5-small-v2, layers: 10, tune: top, top_layers: 10,
    dropout: 0, normaliser: v2-marked, max_tokens: 96, context_tokens: 32}
  tags: {name: intfloat/e5-small-v2, tune: all}
model: {width: 96, heads: 4, dropout: 0.1, edge_rule: guided}
train: {epochs: 1, learning_rate: 1.0e-3, encoder_learning_rate: 1.5e-4, warmup: 0.03,
  group_offsets: true, calibration: none}
