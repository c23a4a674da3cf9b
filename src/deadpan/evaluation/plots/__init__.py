"""Figures, drawn with matplotlib (the `plots` extra) and no display."""
