"""Checks that a server keeps a contract. It talks to a URL, and knows nothing of the fakes."""
