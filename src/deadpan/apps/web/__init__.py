"""The prediction server and the labelling site."""
