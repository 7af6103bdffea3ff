"""The server to check, and what may be done to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from mockserver.conformance.dialect import Dialect

# A key goes by the name of its variable everywhere but in the gate, so it cannot reach a report.
AGENT_KEY = "EVOAI_AGENT_KEY"
KB_KEY = "EVOAI_KB_KEY"
TOKEN = "JEVALAN_TOKEN"
KEY_OF_SCHEME = {"agentKey": AGENT_KEY, "knowledgeKey": KB_KEY, "bearer": TOKEN}

# Keys that each show one behaviour, which an ordinary account cannot be made to show.
UNPREFIXED_AGENT_KEY = "EVOAI_UNPREFIXED_AGENT_KEY"
UNPREFIXED_KB_KEY = "EVOAI_UNPREFIXED_KB_KEY"
DISABLED_AGENT_KEY = "EVOAI_DISABLED_AGENT_KEY"
BUSY_AGENT_KEY = "EVOAI_BUSY_AGENT_KEY"
THROTTLED_AGENT_KEY = "EVOAI_THROTTLED_AGENT_KEY"
THROTTLED_KB_KEY = "EVOAI_THROTTLED_KB_KEY"
NO_CREDITS_AGENT_KEY = "EVOAI_NO_CREDITS_AGENT_KEY"
DOCUMENTS_FULL_KB_KEY = "EVOAI_DOCUMENTS_FULL_KB_KEY"
STORAGE_FULL_KB_KEY = "EVOAI_STORAGE_FULL_KB_KEY"
EVOAI_KEYS = (
    *(AGENT_KEY, KB_KEY, UNPREFIXED_AGENT_KEY, UNPREFIXED_KB_KEY, DISABLED_AGENT_KEY, BUSY_AGENT_KEY),
    *(THROTTLED_AGENT_KEY, THROTTLED_KB_KEY, NO_CREDITS_AGENT_KEY, DOCUMENTS_FULL_KB_KEY, STORAGE_FULL_KB_KEY),
)


class Permissions(NamedTuple):
    writes: bool = False
    chat: bool = False
    models: bool = False


@dataclass(frozen=True)
class Target:
    service: str
    root: str  # the URL to which the contract's paths are added
    dialect: Dialect
    keys: Mapping[str, str] = field(default_factory=dict, repr=False)
    permissions: Permissions = field(default_factory=Permissions)
    rate: float | None = None  # requests a second
    user: str = "demo"  # whose conversations are read
    unreachable_backend: str | None = None
    # A fake started for this run: anything may be sent to it, and everything must be checked.
    disposable: bool = False


def placeholder(key: str) -> str:
    return f"<{key}>"
