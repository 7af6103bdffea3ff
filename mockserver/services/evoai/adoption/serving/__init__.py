"""Translates requests and replies by the bindings."""
