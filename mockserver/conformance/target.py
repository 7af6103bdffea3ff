"""The server to check: what may be done to it, and the one seam between our names and those on its wire."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from mockserver.openapi.contract import Contract, Operation

FieldPath = tuple[str, ...]  # the keys that lead to a field; positions in lists are left out
MAX_PAID_CALLS = 25


class CannotCheck(Exception):
    """What was to be checked cannot be brought about on this server."""


class NotInContract(CannotCheck):
    """What was to be checked cannot be brought about on any server with this contract."""


class Dialect:
    """A contract that uses our names. Rules, seeds and guards speak only our operationIds and field names."""

    base_path = ""  # what the service's URL ends in, and the contract's paths begin with

    def __init__(self, contract: Contract, ours: Contract | None = None) -> None:
        self.contract = contract
        self.ours = ours or contract

    def operation(self, name: str) -> Operation | None:
        """The contract's counterpart of one of our operations."""
        return self.contract.operations.get(name)

    def to_wire(self, operation: Operation, fields: Mapping[str, object]) -> dict[str, Any]:
        """Translates fields of every place into the contract's names. A name that is not ours passes unchanged.

        A field that is nested in a body may be named with a dot, as `retrieval.top_k` is.
        """
        wire: dict[str, Any] = {}
        for name, value in fields.items():
            outer, dot, inner = name.partition(".")
            if dot and operation.body and outer in operation.body.properties:
                wire.setdefault(outer, {})[inner] = value
            else:
                wire[name] = value
        return wire

    def wire_name(self, operation: Operation, field: str) -> str:
        """The contract's name for one of our fields, dotted if it is nested."""
        return field

    def completed(self, operation: Operation, wire: dict[str, Any], fields: Mapping[str, object]) -> dict[str, Any]:
        """Adds whatever only this contract requires to `wire`, which `to_wire` made of `fields`."""
        return wire

    def from_wire(self, operation: Operation, data: object, *, is_frame: bool = False) -> Any:
        """Translates a successful reply, or one frame of a stream, into our names."""
        return data

    def reply_field(self, operation: Operation, path: FieldPath, *, is_frame: bool = False) -> FieldPath | None:
        """Our name for a field of a successful reply or of a frame, or None if it has no counterpart."""
        return path

    def from_error(self, operation: Operation, status: int, data: object) -> object:
        """Gives a refusal without what this contract adds to the platform's envelope."""
        return data

    def name_of(self, operation: Operation) -> str | None:
        return next((name for name in self.ours.operations if self.operation(name) is operation), None)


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
