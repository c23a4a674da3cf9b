"""Files in, files out: tables, conversations and media."""
