"""A YAML or JSON document written by a user, whose problems are reported by file and line."""

import copy
import json
import math
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import yaml
from yaml.error import MarkedYAMLError

from mockserver.documents import yamltree
from mockserver.documents.schema import Location, Problem, Schema, show_location, types_of
from mockserver.errors import MockServerError

MAX_FILE_BYTES = 64 * 1024 * 1024
MAX_JSON_BYTES = 1024**3  # a snapshot of a full sandbox must open again
MAX_JSON_COMMAS = 32_000_000
MAX_JSON_VALUES = 5_000_000
MAX_PROBLEMS = 100

# It may change a document's data in place before that is checked, and gives what it has against it.
Rewrite = Callable[[object, Schema], list[Problem]]


class InvalidDocument(MockServerError):
    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class _Unquoted(str):
    """A scalar whose type waits for the schema: `007` is text where text is meant."""


class UserDocument:
    """A user's data that fits a schema. Loaders `report` their own findings, and then call `raise_problems`."""

    def __init__(
        self, data: object, schema: Schema | None, name: str, path: Path | None = None, text: str = ""
    ) -> None:
        """`schema` is None for JSON that the control contract has already checked."""
        self.name = name
        self.path = path  # None when it came over the network or from a test's code
        self._text = text
        self._problems: list[str] = []
        self._prefix: Location = ()
        self.data: Any = data
        if schema is not None:
            self.data = self._tidy(data, schema.definition, ())
            self.raise_problems()
            self._problems += (
                self._with_line(each.at, str(each)) for each in schema.problems(self.data)[:MAX_PROBLEMS]
            )
            self.raise_problems()

    @classmethod
    def read(cls, path: Path, schema: Schema, rewrite: Rewrite | None = None) -> Self:
        text = read_text(path, max_bytes=MAX_JSON_BYTES if path.suffix.lower() == ".json" else MAX_FILE_BYTES)
        return cls.from_text(path, text, schema, rewrite)

    @classmethod
    def from_text(cls, path: Path, text: str, schema: Schema, rewrite: Rewrite | None) -> Self:
        data = parse(path, text, _Unquoted)
        if rewrite and (problems := rewrite(data, schema)):
            unchecked = cls(data, None, str(path), path, text)
            raise InvalidDocument([unchecked._with_line(each.at, str(each)) for each in problems[:MAX_PROBLEMS]])
        return cls({} if data is None else data, schema, str(path), path, text)

    def part(self, key: str) -> Self:
        """The document under one key. Like anything inside a snapshot, it may name no file."""
        part = copy.copy(self)
        part.data, part.path, part._prefix = self.data[key], None, (*self._prefix, key)
        return part

    def report(self, at: Location, message: str) -> None:
        if len(self._problems) < MAX_PROBLEMS:
            self._problems.append(self.located(at, message))

    def located(self, at: Location, message: str) -> str:
        """The message after the file, the line and the place that it is about."""
        at = (*self._prefix, *at)
        return self._with_line(at, f"{show_location(at)}: {message}" if at else message)

    def raise_problems(self) -> None:
        if self._problems:
            raise InvalidDocument(self._problems)

    def _with_line(self, at: Location, message: str) -> str:
        line = f":{self._line(at)}" if self._text else ""
        return f"{self.name}{line}: {message}"

    def _tidy(self, value: object, schema: object, at: Location) -> object:
        """Gives scalars their types, and leaves out empty entries wherever the schema has no use for null."""
        schema = schema if isinstance(schema, dict) else {}
        if len(at) > yamltree.MAX_DEPTH:
            self.report(at[:3], f"nested more than {yamltree.MAX_DEPTH} levels deep")
            return None
        if isinstance(value, dict):
            known, other = schema.get("properties", {}), schema.get("additionalProperties")
            tidy = {}
            for key, item in value.items():
                part = known.get(key, other)
                item = self._tidy(item, part, (*at, key))
                if item is not None or not _refuses_null(part):
                    tidy[key if key in known else self._scalar(key, False, at)] = item
            return tidy
        if isinstance(value, list):
            part = schema.get("items")
            items = [self._tidy(item, part, (*at, index)) for index, item in enumerate(value)]
            return [item for item in items if item is not None] if _refuses_null(part) else items
        return self._scalar(value, schema.get("type") == "string", at)

    def _scalar(self, value: object, is_text: bool, at: Location) -> object:
        if isinstance(value, _Unquoted):
            if is_text and value not in _NULLS:
                return str(value)
            try:
                value = yamltree.core_scalar(str(value))
            except ValueError:  # more digits than Python converts
                value = math.inf
        if isinstance(value, str):
            if not value.isascii() and _SURROGATE.search(value):
                self.report(at, "holds half of a surrogate pair, which is not text")
        elif type(value) is int or type(value) is float:
            if is_text:
                return str(value)
            if not _is_in_range(value):
                self.report(at, "the number is out of range; put it in quotes if it is text")
        return value

    @cached_property
    def _root(self) -> yaml.Node | None:
        try:
            return yamltree.compose(_as_yaml(self._text))
        except yaml.YAMLError:  # JSON that is not also YAML
            return None

    def _line(self, at: Location) -> int:
        node = self._root
        line = node.start_mark.line if node else 0
        for step in at:
            if isinstance(node, yaml.MappingNode):
                key, node = next((pair for pair in node.value if pair[0].value == step), (None, None))
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                filled = [item for item in node.value if not _is_empty(item)]
                key = node = filled[step] if step < len(filled) else None
            else:
                break
            line = key.start_mark.line if key else line
        return line + 1


_CONSTANTS = {"NaN": ".nan", "Infinity": ".inf", "-Infinity": "-.inf"}  # Python writes these; YAML spells them so
_NULLS = ("", "~", "null", "Null", "NULL")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_text(path: Path, encoding: str = "utf-8-sig", max_bytes: int = MAX_FILE_BYTES) -> str:
    try:
        if path.stat().st_size > max_bytes:
            raise InvalidDocument([f"{path}: larger than {max_bytes // 2**20} MiB"])
        return path.read_text(encoding=encoding)
    except OSError as error:
        raise InvalidDocument([f"{path}: cannot be read: {error.strerror}"]) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidDocument([f"{path}:{line}: not UTF-8; save the file as UTF-8"]) from None


def parse(
    path: Path, text: str, plain: Callable[[str], object], *, merges: bool = False, max_values: int = MAX_JSON_COMMAS
) -> Any:
    """A file's data, or None if it is empty. `plain` reads each unquoted scalar, and `merges` turns on YAML's `<<`."""
    try:
        if path.suffix.lower() != ".json":
            return yamltree.load(text, plain, merges=merges, max_nodes=min(2 * max_values, yamltree.MAX_NODES))
        if text.count(",") > max_values:  # close enough, and known before any memory is spent
            raise InvalidDocument([f"{path}: more than {max_values} values"])
        return json.loads(
            text,
            object_pairs_hook=_unique_keys,
            parse_int=plain,
            parse_float=plain,
            parse_constant=lambda word: plain(_CONSTANTS[word]),
        )
    except json.JSONDecodeError as error:
        raise InvalidDocument([f"{path}:{error.lineno}: not valid JSON: {error.msg}"]) from None
    except (_RepeatedKey, RecursionError, yaml.YAMLError) as error:
        raise InvalidDocument([_syntax_problem(path, text, error)]) from None


class _RepeatedKey(Exception):
    pass


def _unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(data := dict(pairs)) < len(pairs):
        raise _RepeatedKey("an object repeats a key")
    return data


def _as_yaml(text: str) -> str:
    # Only for finding lines: libyaml refuses the surrogate pairs that JSON writers emit.
    return re.sub(r"\\u[dD][89a-fA-F]", r"\\u00", text)


def _syntax_problem(path: Path, text: str, error: Exception) -> str:
    if not isinstance(error, yaml.YAMLError):
        try:  # the YAML reader meets the same fault in a JSON file, and knows the line
            yamltree.load(_as_yaml(text), str)
        except yaml.YAMLError as located:
            error = located
    if isinstance(error, MarkedYAMLError) and (mark := error.problem_mark):
        lines = text.split("\n")[: mark.line + 1]
        hint = f'; the line begins "{lines[-1].strip()[:40]}"' if lines[-1].strip() else ""
        if lines[-1].lstrip(" ").startswith("\t"):
            hint = "; indent with spaces, not tabs"
        elif any("\xa0" in line for line in lines[-2:]):
            hint = "; this line or the one above has a no-break space, so retype its spaces"
        return f"{path}:{mark.line + 1}: {' '.join(filter(None, (error.problem, error.context)))}{hint}"
    if isinstance(error, yaml.reader.ReaderError):
        number = text.encode().count(b"\n", 0, error.position) + 1
        return f"{path}:{number}: {error.reason}; save the file as UTF-8 text"
    return f"{path}: {error}"


def _is_in_range(number: float) -> bool:
    return math.isfinite(number) if isinstance(number, float) else -(2**63) <= number < 2**64


def _refuses_null(schema: object) -> bool:
    return bool(types := types_of(schema)) and "null" not in types


def _is_empty(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in _NULLS
