"""A person's labels on a scored table: which rows to ask about, and what the answers overrule."""
