"""YAML and JSON files with their line numbers, and reports on them."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from mockserver.unpatched import import_unpatched

# The first import may come in the middle of a test that has patched `datetime`, which both of these use as they load.
import_unpatched("jsonschema_rs")
import_unpatched("yaml")


@contextmanager
def collection_paused() -> Iterator[None]:
    """Pauses the garbage collector, since reading a large document makes many objects and little garbage."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
