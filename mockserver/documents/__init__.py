"""YAML and JSON files with their line numbers, and reports on them."""
