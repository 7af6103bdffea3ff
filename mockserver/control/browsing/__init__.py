"""The journal as a person browses it: light rows, a text search, and no credential."""
