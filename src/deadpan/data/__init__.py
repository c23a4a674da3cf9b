"""Labelled data sets: reading, splitting and describing them, and the public corpora."""
