"""Cut, store, label and export a new corpus."""
