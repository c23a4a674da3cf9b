"""People, rounds, labels and agreement."""
