"""Architectures: Features in, logits out. Found by name."""
