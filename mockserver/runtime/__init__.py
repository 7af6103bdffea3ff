"""Sandboxes, and the path of a request through one. Nothing here knows a service."""
