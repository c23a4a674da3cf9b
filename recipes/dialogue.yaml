# The bundled `dialogue` detector. `python -m recipes.dialogue` trains it.
architecture: additive
modalities: [text, verdict, audio, context]
language: en
transcriber: openai/whisper-base
encoders:
  text: {name: google-bert/bert-base-uncased, layers: null, pooling: cls_last4}
model:
  validate_by: group
  penalty: 10
  # Sound and context add little on a new show, so they may move a verdict only a little.
  shares: {text: 1, verdict: 1, audio: 0.4, context: 0.15}
