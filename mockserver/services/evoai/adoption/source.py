"""Reads a vendor's file, and replaces its references. Nothing outside the file is ever opened."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mockserver.documents.document import UserDocument
from mockserver.documents.schema import Location, Schema
from mockserver.errors import MockServerError
from mockserver.openapi.references import at_pointer, inline

MAX_CONTRACT_BYTES = 8 * 1024 * 1024

_HUGE = 1.7e308


class TooLarge(MockServerError):
    """The contract may still fit with its recursive schemas unrolled less."""


class _VendorFile(UserDocument):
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
        self.document = _VendorFile.read(path, Schema({}))
        data = self.document.data
        self.is_swagger = isinstance(data, dict) and str(data.get("swagger")) in ("2", "2.0")
        if not (self.is_swagger or (isinstance(data, dict) and str(data.get("openapi")).split(".")[0] == "3")):
            raise MockServerError(f'{path}: not a contract; expected "swagger: 2.0" or "openapi: 3.x" at the top')
        if not isinstance(data.get("paths"), dict) or not data["paths"]:
            raise MockServerError(f'{path}: the contract has no "paths"')
        self.data: dict[str, Any] = _with_merges(data)
        targets = {reference: self._target(reference, at) for at, reference in _references(self.data, ())}
        self.document.raise_problems()
        self.recursive = _on_cycles(
            {reference: {inner for _, inner in _references(target, ())} for reference, target in targets.items()}
        )

    def paths(self, levels: int) -> Any:
        """Without references. A recursive schema is repeated `levels` times, and below that allows anything."""

        def copy(node: Any, level: int) -> Any:  # each level is a file of its own to the inliner
            if isinstance(node, list):
                return [copy(item, level) for item in node]
            if not isinstance(node, dict):
                return node
            copied = {key: copy(value, level) for key, value in node.items()}
            if isinstance(reference := node.get("$ref"), str):
                deeper = level + (reference in self.recursive)
                copied["$ref"] = f"{deeper}{reference}"
                if deeper > levels:
                    return {}
            return copied

        try:
            return inline(copy(self.data["paths"], 0), lambda level: copy(self.data, int(level)))
        except MockServerError as error:
            raise TooLarge(f"{self.document.name}: {error}") from None

    def _target(self, reference: str, at: Location) -> Any:
        if not reference.startswith("#"):
            advice = "nothing outside it is read, so bundle the contract into one file"
            self.document.report(at, f'"{reference[:200]}" leads outside the file; {advice}')
            return None
        node = at_pointer(self.data, reference[1:])
        if node is None:
            self.document.report(at, f'"{reference[:200]}" names nothing in the file')
        return node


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


def _references(node: Any, at: Location) -> Iterator[tuple[Location, str]]:
    for key, value in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        if key == "$ref" and isinstance(value, str):
            yield (*at, key), value
        elif isinstance(value, (dict, list)):
            yield from _references(value, (*at, key))


def _on_cycles(graph: dict[str, set[str]]) -> set[str]:
    """What is left after peeling off, again and again, whatever has no way in or no way out."""
    left = set(graph)
    for _ in range(100):  # a longer chain is too deep to inline anyway
        reached = {target for name in left for target in graph[name]}
        kept = {name for name in left & reached if not graph[name].isdisjoint(left)}
        if kept == left:
            break
        left = kept
    return left
