"""A verdict for each line of a long recording."""
