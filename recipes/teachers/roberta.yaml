# A teacher of the `post` detector, and the best one on raw tweets. It is not shipped.
architecture: dmmd
modalities: [text, tags]
encoders:
  text: {name: FacebookAI/roberta-base, layers: 10, tune: top, top_layers: 7, dropout: 0}
  tags: {name: intfloat/e5-small-v2, tune: all}
model: {width: 96, heads: 4, dropout: 0.1, edge_rule: guided}
train:
  epochs: 1
  learning_rate: 1.0e-3
  encoder_learning_rate: 6.0e-5
  modality_dropout: 0.2
