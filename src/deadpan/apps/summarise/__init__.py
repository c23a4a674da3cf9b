"""From a scored table to an answer: how much sarcasm, in which group, and since when."""
