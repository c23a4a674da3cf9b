# A teacher of the `post` detector: its own encoder, tuned whole. It is not shipped.
architecture: dmmd
modalities: [text, tags]
encoders:
  text: {name: intfloat/e5-small-v2, tune: all, dropout: 0}
  tags: {name: intfloat/e5-small-v2, tune: all}
model: {width: 96, heads: 4, dropout: 0.1, edge_rule: guided}
train:
  epochs: 1
  learning_rate: 1.0e-3
  encoder_learning_rate: 1.5e-4
  modality_dropout: 0.1
seed: 1
