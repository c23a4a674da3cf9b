"""From a Sample to a sequence of vectors for each modality."""
