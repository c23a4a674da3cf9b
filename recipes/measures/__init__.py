"""What the cards of the text detectors report. Validation parts choose; test parts only report."""
