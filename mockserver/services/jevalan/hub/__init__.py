"""The hub: capability files, and calls to their providers."""
