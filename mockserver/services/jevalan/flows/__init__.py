"""Flows: their files, their validation, and the engine that runs them."""
