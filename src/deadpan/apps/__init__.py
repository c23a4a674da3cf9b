"""The applications: each takes a Predictor, and does one job for a user."""
