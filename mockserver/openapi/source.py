"""Opens a contract that a user gave us, and checks its references. Nothing outside the file is ever opened."""

from pathlib import Path
from typing import Any

from mockserver.documents.document import UserDocument
from mockserver.documents.schema import Location, Schema
from mockserver.errors import MockServerError
from mockserver.openapi.references import References, references_in

MAX_CONTRACT_BYTES = 8 * 1024 * 1024

_HUGE = 1.7e308


class _ContractDocument(UserDocument):
    def _scalar(self, value: Any, is_text: bool, at: Location) -> Any:
        # Generators write bounds such as 18446744073709552000, which are beyond any number that a request can hold.
        reported = len(self._problems)
        scalar = super()._scalar(value, is_text, at)
        if isinstance(scalar, (int, float)) and len(self._problems) > reported:
            self._problems.pop()
            return -_HUGE if scalar < 0 else _HUGE
        return scalar


class ContractFile:
    def __init__(self, path: Path) -> None:
        if path.is_file() and path.stat().st_size > MAX_CONTRACT_BYTES:
            raise MockServerError(f"{path}: larger than {MAX_CONTRACT_BYTES // 2**20} MiB")
        self.document = _ContractDocument.read(path, Schema({}))
        data = self.document.data
        self.is_swagger = isinstance(data, dict) and str(data.get("swagger")) in ("2", "2.0")
        if not (self.is_swagger or (isinstance(data, dict) and str(data.get("openapi")).split(".")[0] == "3")):
            raise MockServerError(f'{path}: not a contract; expected "swagger: 2.0" or "openapi: 3.x" at the top')
        if not isinstance(data.get("paths"), dict) or not data["paths"]:
            raise MockServerError(f'{path}: the contract has no "paths"')
        self.data: dict[str, Any] = _with_merges(data)
        self.references = References(self.data)
        for at, reference in references_in(self.data):
            try:
                self.references.find(reference)
            except MockServerError as error:
                self.document.report(at, str(error))
        self.document.raise_problems()


def _with_merges(node: Any) -> Any:
    """YAML 1.1's `<<`, which contracts written by hand still use."""
    if isinstance(node, list):
        return [_with_merges(item) for item in node]
    if not isinstance(node, dict):
        return node
    own = {key: _with_merges(value) for key, value in node.items()}
    merged = own.pop("<<", [])
    for other in merged if isinstance(merged, list) else [merged]:
        own = other | own if isinstance(other, dict) else own
    return own
