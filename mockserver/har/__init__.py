"""Recorded traffic, and its file format: HAR 1.2 with notes of our own."""
