"""YAML as the daemon reads it: a scalar's meaning depends on the slot that it fills.

`no` is the text "no" everywhere, `true` is a port's name in one place and a boolean in another. So a file's shape is
described by readers, each of which turns one node of the YAML tree into a value.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import yaml

from mockserver.documents.yamltree import compose
from mockserver.services.jevalan.errors import Invalid
from mockserver.services.jevalan.values import Json, is_number, wrong_type

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,38}|0x[0-9a-fA-F]{1,32}|0o[0-7]{1,43}|0b[01]{1,128})")
_FLOAT = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_LEADING_ZERO = re.compile(r"[-+]?0[0-9]+")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_STRING_TAG = re.compile(r"(&\S+\s+)?!!str\b")
_CORE_TAG = "tag:yaml.org,2002:"


class BadYaml(Invalid):
    def __init__(self, problem: str, mark: yaml.Mark | None) -> None:
        super().__init__(f"YAML inválido: {problem}")
        self.line: int = mark.line + 1 if mark else 1


class Slot(NamedTuple):
    node: yaml.Node
    path: str
    document: str

    def child(self, node: yaml.Node, key: str | int) -> "Slot":
        if isinstance(key, int):
            return Slot(node, f"{self.path}[{key}]", self.document)
        return Slot(node, f"{self.path}.{key}" if self.path else key, self.document)

    def problem(self, text: str, at: yaml.Node | None = None) -> Invalid:
        where = f"{self.path}: " if self.path else ""
        mark = (at or self.node).start_mark
        return BadYaml(f"{where}{text}{_position(mark)}", mark)

    def mismatch(self, expected: str) -> Invalid:
        found: Json = [] if isinstance(self.node, yaml.SequenceNode) else {}
        if isinstance(self.node, yaml.ScalarNode):
            found = scalar(self)
        return self.problem(wrong_type(found, expected).replace("type: null", "type: unit value"))

    @property
    def plain_text(self) -> str | None:
        node = self.node
        return node.value if isinstance(node, yaml.ScalarNode) and not node.style else None


T = TypeVar("T")
Reader = Callable[[Slot], Json]


def read_yaml(document: str, reader: Callable[[Slot], T]) -> T:
    # The daemon's parser counts a byte-order mark as one column, which breaks a file that starts with a key.
    marked = document.startswith("\ufeff")
    if marked:
        document = " " + document[1:]
    try:
        root = compose(document) or yaml.ScalarNode(_CORE_TAG + "str", "")
    except yaml.YAMLError as error:
        hint = " (the file starts with a byte-order mark)" if marked else ""
        raise BadYaml(_syntax_problem(error) + hint, getattr(error, "problem_mark", None)) from None
    return reader(Slot(root, "", document))


def _syntax_problem(error: yaml.YAMLError) -> str:
    if not isinstance(error, yaml.MarkedYAMLError):
        return str(error).partition("\n")[0]
    if error.problem == "but found another document":
        return "deserializing from YAML containing more than one document is not supported"
    context = f", {error.context}{_position(error.context_mark)}" if error.context else ""
    return f"{error.problem}{_position(error.problem_mark)}{context}"


def _position(mark: yaml.Mark | None) -> str:
    return f" at line {mark.line + 1} column {mark.column + 1}" if mark and (mark.line or mark.column) else ""


def text(slot: Slot) -> str:
    if not isinstance(slot.node, yaml.ScalarNode):
        raise slot.mismatch("a string")
    return str(slot.node.value)


def number(slot: Slot) -> float:
    value = None if slot.plain_text is None else scalar(slot)
    if not is_number(value):
        raise slot.mismatch("f64")
    return float(value or 0)


def unsigned(slot: Slot) -> int:
    value = None if slot.plain_text is None else scalar(slot)
    if type(value) is not int or value < 0:
        raise slot.mismatch("u64")
    return value


def boolean(slot: Slot) -> bool:
    if slot.plain_text not in _BOOLEANS:
        raise slot.mismatch("a boolean")
    return _BOOLEANS[slot.plain_text]


def scalar(slot: Slot) -> Json:
    """Reads a scalar in a slot that takes any type."""
    node, raw = slot.node, text(slot)
    if _is_marked_as_text(slot):
        return raw
    if raw in _NULLS:
        return None
    if raw in _BOOLEANS:
        return _BOOLEANS[raw]
    if _INTEGER.fullmatch(raw):
        if not -(2**63) <= (integer := int(raw, 0)) < 2**64:
            raise slot.problem(f"the integer {raw} does not fit 64 bits")
        return float(integer) if node.tag == _CORE_TAG + "float" else integer
    if _NOT_FINITE.fullmatch(raw):
        return float(raw.replace(".", ""))
    if _FLOAT.fullmatch(raw) and not _LEADING_ZERO.fullmatch(raw) and math.isfinite(float(raw)):
        return float(raw)
    return raw


def _is_marked_as_text(slot: Slot) -> bool:
    """Says whether a scalar is quoted, is a block, or has the tag `!!str`."""
    node = slot.node
    if node.tag != _CORE_TAG + "str":
        return False
    # The composer gives every untagged scalar the string tag, so an explicit one shows only in the source.
    has_tag = node.start_mark is not None and _STRING_TAG.match(slot.document, node.start_mark.index) is not None
    return has_tag or slot.plain_text is None


def free(slot: Slot) -> Json:
    """Reads any JSON value."""
    if not slot.node.tag.startswith(_CORE_TAG):
        raise slot.problem("invalid type: enum, expected any valid JSON value")
    if isinstance(slot.node, yaml.MappingNode):
        return map_of(free)(slot)
    if isinstance(slot.node, yaml.SequenceNode):
        return list_of(free)(slot)
    value = scalar(slot)
    return None if type(value) is float and not math.isfinite(value) else value


def optional(reader: Reader) -> Reader:
    return lambda slot: None if slot.plain_text in _NULLS else reader(slot)


def one_of(*variants: str) -> Reader:
    def read(slot: Slot) -> str:
        if (name := text(slot)) not in variants:
            raise slot.problem(f"unknown variant `{name}`, expected {_choices(variants)}")
        return name

    return read


def list_of(reader: Reader) -> Reader:
    def read(slot: Slot) -> list[Json]:
        items = _children(slot, yaml.SequenceNode, "a sequence")
        return [reader(slot.child(item, index)) for index, item in enumerate(items)]

    return read


def map_of(reader: Reader) -> Reader:
    """Gives the reader of a map in sorted key order, in which the last of a repeated key wins."""

    def read(slot: Slot) -> dict[str, Json]:
        entries = {}
        for key, value in _children(slot, yaml.MappingNode, "a map"):
            name = text(slot._replace(node=key))
            entries[name] = reader(slot.child(value, name))
        return {name: entries[name] for name in sorted(entries)}

    return read


def record(name: str, fields: Mapping[str, Reader], required: tuple[str, ...] = ()) -> Reader:
    """Gives the reader of a map with known keys, which leaves out an optional key whose value is null."""

    def read(slot: Slot) -> dict[str, Json]:
        found: dict[str, Json] = {}
        for key, value in _children(slot, yaml.MappingNode, f"struct {name}"):
            field = text(slot._replace(node=key))
            if field not in fields:
                raise slot.problem(f"unknown field `{field}`, expected {_choices(tuple(fields))}", at=key)
            if field in found:
                raise slot.problem(f"duplicate field `{field}`")
            found[field] = fields[field](slot.child(value, field))
        for field in required:
            if field not in found:
                raise slot.problem(f"missing field `{field}`")
        return {field: value for field, value in found.items() if value is not None or field in required}

    return read


def _children(slot: Slot, kind: type[yaml.CollectionNode], expected: str) -> Sequence[Any]:
    """Gives the nodes of a sequence, or a map's pairs of nodes."""
    if isinstance(slot.node, kind):
        return list(slot.node.value)
    if slot.plain_text == "":
        return ()
    raise slot.mismatch(expected)


def _choices(names: tuple[str, ...]) -> str:
    marked = [f"`{name}`" for name in names]
    return " or ".join(marked) if len(names) <= 2 else "one of " + ", ".join(marked)
