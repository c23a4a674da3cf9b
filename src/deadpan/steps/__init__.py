"""All that a detector does to a sample, one step to a file."""
