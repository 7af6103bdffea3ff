"""YAML and JSON files with their line numbers, and reports on them."""

from mockserver.unpatched import import_unpatched

# The first import may come in the middle of a test that has patched `datetime`, which both of these use as they load.
import_unpatched("jsonschema_rs")
import_unpatched("yaml")
