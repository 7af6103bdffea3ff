"""The daemon's requests: their checks, handlers and replies."""
