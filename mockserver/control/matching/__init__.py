"""Matches: what a test says of the requests that it means."""
