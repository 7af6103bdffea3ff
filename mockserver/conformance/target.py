"""The server to check, and what may be done to it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from mockserver.conformance.dialect import Dialect

MAX_PAID_CALLS = 25


@dataclass(frozen=True)
class Target:
    service: str
    root: str  # the URL to which the contract's paths are added
    dialect: Dialect
    # A key goes by the name of its variable everywhere but in the gate, so it cannot reach a report.
    keys: Mapping[str, str] = field(default_factory=dict, repr=False)
    key_of_scheme: Mapping[str, str] = field(default_factory=dict)
    permissions: Collection[str] = ()  # such as "writes", for --allow-writes
    max_paid_calls: int = MAX_PAID_CALLS  # of each operation
    rate: float | None = None  # requests a second
    settings: Mapping[str, str] = field(default_factory=dict)  # for the service's own rules and seeds
    disposable: bool = False  # a fake started for this run: anything may be sent, and everything must be checked
