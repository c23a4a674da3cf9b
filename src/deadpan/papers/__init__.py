"""The two papers' experiments. Only the command imports them."""
