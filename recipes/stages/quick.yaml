# The first stage of `post-fast`. It reads the words alone, and leaves the rest to `post`.
like: student-first
modalities: [text]
encoders:
  text: {name: google/bert_uncased_L-2_H-128_A-2, layers: 2, context_tokens: 0}
train: {epochs: 3, batch_size: 128, learning_rate: 1.0e-3, encoder_learning_rate: 5.0e-4}
seed: 7
