"""Encoders of speakers and earlier turns."""
