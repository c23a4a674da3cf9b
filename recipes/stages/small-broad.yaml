# The first stage of `post`: the plentiful labels that writers left as /s or a hashtag.
rows: {sarc: 14000, sarc-plain: 14000, figlang-reddit: 3900, ptacek: 4000, ghosh: 2500,
  bamman: 1500, mmsd2: 14000}
architecture: dmmd
modalities: [text, tags]
language: en
encoders:
  # Frozen probes are best at layers 8 to 10.
  text: {name: intfloat/e5-small-v2, layers: 10, tune: top, top_layers: 9,
    dropout: 0, normaliser: v2-marked, max_tokens: 96, context_tokens: 32}
  tags: {name: intfloat/e5-small-v2, tune: all}
model: {width: 96, heads: 4, dropout: 0.1, edge_rule: guided}
train: {epochs: 1, learning_rate: 1.0e-3, encoder_learning_rate: 1.5e-4, warmup: 0.03,
  group_offsets: true, calibration: none}
seed: 1
