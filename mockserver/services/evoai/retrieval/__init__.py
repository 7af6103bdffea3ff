"""Finding the chunks that match a query."""
