"""Bring tables and recordings into a corpus."""
