"""Encoders, a model and its calibration, loaded, run and saved together."""
