"""Runs a test command in any language against the fake, for `mockserver run`."""
