"""Encoders of pictures and frames."""
