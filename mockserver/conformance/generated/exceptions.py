"""`x-check-exceptions`: the checks that cannot hold for an operation.

Each is `check: reason`, or `check: {reason, reply}` to excuse only the replies whose "STATUS BODY" matches a pattern.
"""

import re

from mockserver.openapi.contract import Operation


def reasons(operation: Operation) -> dict[str, str]:
    return {check: entry["reason"] for check, entry in _entries(operation).items()}


def is_excused(operation: Operation, check: str, status: int, body: bytes) -> bool:
    entry = _entries(operation).get(check)
    return entry is not None and bool(re.search(entry.get("reply", ""), f"{status} {body.decode(errors='replace')}"))


def _entries(operation: Operation) -> dict[str, dict[str, str]]:
    entries = operation.spec.get("x-check-exceptions", {})
    return {check: {"reason": entry} if isinstance(entry, str) else entry for check, entry in entries.items()}
