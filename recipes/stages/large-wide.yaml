# The third stage of `post-large`: far more of the writers' own labels, above all replies with their
# context, which is slow to be learned.
rows: {sarc: 28000, sarc-plain: 14000, figlang-reddit: 3900, mmsd2: 17000, bamman: 2000, ptacek: 1500,
  iac: 2500, plain-praise: 500, plain-tweets: 600}
start_from: build/large-fine
train: {epochs: 1, learning_rate: 5.0e-4, encoder_learning_rate: 5.0e-4, warmup: 0.03,
  group_offsets: true, calibration: none}
seed: 6
