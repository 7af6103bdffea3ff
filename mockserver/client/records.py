"""Typed copies of what the control API answers."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


def record(kind: type[T], fields: Mapping[str, object]) -> T:
    """Builds a dataclass or a named tuple. It ignores fields that it does not know, which a newer sidecar may send."""
    known = getattr(kind, "_fields", None) or kind.__dataclass_fields__  # type: ignore[attr-defined]
    return kind(**{name: value for name, value in fields.items() if name in known})
