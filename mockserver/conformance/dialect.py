"""The one seam between our names and those on the wire."""

from collections.abc import Mapping
from typing import Any

from mockserver.core.contract import Contract, Operation
from mockserver.core.references import bundled_contract


class Dialect:
    """A contract that uses our names.

    Rules, seeds and guards speak only our operationIds and field names. For a contract with other paths and names,
    override `operation`, `to_wire` and `from_wire`.
    """

    def __init__(self, contract: Contract, ours: Contract | None = None) -> None:
        self.contract = contract
        self.ours = ours or contract

    def operation(self, name: str) -> Operation | None:
        """The contract's counterpart of one of our operations."""
        return self.contract.operations.get(name)

    def to_wire(self, name: str, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Path, query and body fields under the contract's names. A name that is not ours must pass unchanged."""
        return dict(fields)

    def from_wire(self, name: str, data: Any) -> Any:
        """A successful reply, or one frame of a stream, under our names."""
        return data

    def name_of(self, operation: Operation) -> str | None:
        return next((name for name in self.ours.operations if self.operation(name) is operation), None)


def bundled_dialect(service: str) -> Dialect:
    return Dialect(Contract(bundled_contract(f"{service}.yaml")))
