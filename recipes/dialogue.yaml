# The bundled `dialogue` detector. `python recipes/dialogue.py` trains it.
architecture: additive
modalities: [text, verdict, audio, context]
language: en
transcriber: openai/whisper-base
encoders:
  context: {name: intfloat/e5-small-v2, layers: 10}
model: {validate_by: group}
