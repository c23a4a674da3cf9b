"""Tables, the public corpora, splits and folds, text normalisation."""
