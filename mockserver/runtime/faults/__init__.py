"""Faults: objects that act on a request at one step of the pipeline."""
