# The bundled `dialogue` detector. `python -m recipes.dialogue` trains it.
architecture: additive
modalities: [text, verdict, audio]
language: en
transcriber: openai/whisper-base
encoders:
  text: {name: google-bert/bert-base-uncased, layers: 10, pooling: cls}
  verdict: {context_tokens: 32}
  # Whisper's later layers hear the words, and carry over to a new show less well.
  audio: {from_layers: [1]}
model:
  validate_by: group
  penalty: 10
  # Sound misleads on some shows, so it may move a verdict only so far.
  shares: {text: 1, verdict: 1, audio: 0.5}
