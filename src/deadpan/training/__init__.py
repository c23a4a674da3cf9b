"""The training loop, checkpoints, search and cross-validation."""
