"""Write a corpus out as a data set."""
