"""Opens a contract that a user gave us, and follows its references. Nothing outside its folder is ever opened."""

import math
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import orjson

from mockserver.documents import yamltree
from mockserver.documents.document import InvalidDocument, UserDocument, parse, read_text
from mockserver.documents.schema import levels
from mockserver.errors import MockServerError
from mockserver.openapi.references import follow_pointer
from mockserver.openapi.schemas import Node

MAX_CONTRACT_BYTES = 8 * 1024 * 1024  # of all its files together
MAX_CONTRACT_VALUES = 500_000

_MOST_BYTES_WITH_LINES = 1024 * 1024  # finding a line reads the file a second time
_HUGE = 1.7e308
_KINDS = {dict: "a mapping", list: "a list", str: "text", bool: "true or false"}


class TooLarge(MockServerError):
    """The contract is past a limit, so none of it is read."""


def expect(value: Any, kind: type | tuple[type, ...], what: str) -> Any:
    if not isinstance(value, kind):
        raise MockServerError(f"{what} must be {_KINDS[kind] if isinstance(kind, type) else 'a number'}")
    return value


class ContractFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._bytes_left = MAX_CONTRACT_BYTES
        text, data = self._load(path)
        self.is_swagger = isinstance(data, dict) and str(data.get("swagger")) in ("2", "2.0")
        version = str(data.get("openapi")).split(".") if isinstance(data, dict) else [""]
        if not self.is_swagger and version[0] != "3":
            raise MockServerError(f'{path}: not a contract; expected "swagger: 2.0" or "openapi: 3.x" at the top')
        if not isinstance(data.get("paths"), dict) or not data["paths"]:
            raise MockServerError(f'{path}: the contract has no "paths"')
        self.data: Node = data
        self.reads_beside_references = not self.is_swagger and version[1:2] not in ([], ["0"])
        self.document = UserDocument(data, None, str(path), path, text if len(text) <= _MOST_BYTES_WITH_LINES else "")
        self._main = path.resolve()
        self._files: dict[Path, Any] = {self._main: data}
        self._homes: dict[int, Path] = {}  # the file of each mapping that is not in the main one, by its identity
        self._found: dict[tuple[Path, str], Any] = {}

    def find(self, reference: str, holder: Node) -> Any:
        """What a reference names. It is relative to the file in which `holder` is written."""
        key = home, _ = self._homes.get(id(holder), self._main), reference
        if key not in self._found:
            self._found[key] = self._look_up(reference, home)
        return self._found[key]

    def resolved(self, node: Any, what: str) -> Node:
        """A path item, parameter, body, response or example, which may be written as a reference."""
        seen = set()
        while isinstance(expect(node, dict, what).get("$ref"), str):
            if id(node) in seen:
                raise MockServerError(f'"{node["$ref"][:200]}" leads back to itself')
            seen.add(id(node))
            node = self.find(node["$ref"], node)
        resolved: Node = node
        return resolved

    @cached_property
    def named_schemas(self) -> Node:
        owner = self.data if self.is_swagger else self.data.get("components")
        named = owner.get("definitions" if self.is_swagger else "schemas") if isinstance(owner, dict) else None
        return named if isinstance(named, dict) else {}

    def _look_up(self, reference: str, home: Path) -> Any:
        name, _, pointer = reference.partition("#")
        data = self._neighbour(name, home) if name else self._files[home]
        if pointer and not pointer.startswith(("/", "%2F")):
            found = next((each for each in _mappings(data) if each.get("$anchor") == pointer), None)
        else:
            found = follow_pointer(data, pointer)
        if found is None:
            raise MockServerError(f'"{reference[:200]}" names nothing in the file')
        return found

    def _neighbour(self, name: str, home: Path) -> Any:
        try:
            path = (home.parent / unquote(name)).resolve()
            is_inside = not urlsplit(name).scheme and path.is_relative_to(self._main.parent)
            is_file = is_inside and path.is_file()
        except (OSError, RuntimeError, ValueError):  # a name that no file can have, or a loop of links
            is_inside, is_file = True, False
        if not is_inside:
            raise MockServerError(f'"{name[:200]}" leads outside the contract\'s folder; copy what it names into it')
        if not is_file:
            raise MockServerError(f'"{name[:200]}" names no file in the contract\'s folder')
        if path not in self._files:
            try:
                self._files[path] = self._load(path)[1]
            except InvalidDocument as broken:
                self._files[path] = broken
            self._homes |= dict.fromkeys(map(id, _mappings(self._files[path])), path)
        if isinstance(self._files[path], InvalidDocument):
            raise MockServerError(str(self._files[path]))
        return self._files[path]

    def _load(self, path: Path) -> tuple[str, Any]:
        self._bytes_left -= path.stat().st_size if path.is_file() else 0
        if self._bytes_left < 0:
            raise TooLarge(f"{self._path}: larger than {MAX_CONTRACT_BYTES // 2**20} MiB")
        text = read_text(path)
        data = parse(path, text, cache(_scalar), merges=True, max_values=MAX_CONTRACT_VALUES)
        if sum(1 for _ in levels(data, MAX_CONTRACT_BYTES)) > yamltree.MAX_DEPTH:
            raise TooLarge(f"{path}: nested more than {yamltree.MAX_DEPTH} levels deep")
        try:
            orjson.dumps(data)
        except TypeError:
            raise InvalidDocument([f"{path}: holds half of a surrogate pair, which is not text"]) from None
        return text, data


def _scalar(text: str) -> Any:
    """Generators write bounds such as 18446744073709552000, which are beyond any number that a request can hold."""
    try:
        value = yamltree.core_scalar(text)
    except ValueError:  # more digits than Python converts
        value = _HUGE
    if type(value) is float and math.isnan(value):
        return text
    is_too_large = abs(value) > _HUGE if type(value) is float else type(value) is int and not -(2**63) <= value < 2**64
    if is_too_large:
        return -_HUGE if text.startswith("-") else _HUGE
    return value


def _mappings(data: Any) -> Iterator[Node]:
    for level in levels([data], MAX_CONTRACT_BYTES):
        yield from (each for each in level if isinstance(each, dict))
