"""`mockserver replay`: sends a recording's requests to a server, and compares the replies."""
