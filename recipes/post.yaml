# The bundled `post` detector. `python recipes/post.py` trains it on its mix of sources.
architecture: dmmd
modalities: [text, tags]
language: en
encoders:
  # Frozen probes are best at layers 8 to 10. Seven tuned layers in half precision take 25 MB.
  text: {name: intfloat/e5-small-v2, layers: 10, tune: top, top_layers: 7, dropout: 0}
  tags: {name: intfloat/e5-small-v2, tune: all}
tagger: {kind: image, name: facebook/dinov2-small, image_size: 112, pooling: cls_mean}
model: {width: 96, heads: 4, dropout: 0.1, edge_rule: guided}
train:
  epochs: 3
  learning_rate: 1.0e-3
  encoder_learning_rate: 1.5e-4
  modality_dropout: 0.2
  teachers: [build/roberta, build/e5]
  store_half: true
