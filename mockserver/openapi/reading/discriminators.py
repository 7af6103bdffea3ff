"""Works out which value of a discriminator's field leads to which schema."""

from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from mockserver.errors import MockServerError
from mockserver.openapi.reading.source import ContractFile, expect
from mockserver.openapi.schemas import ALTERNATIVES, Node


class Subtype(NamedTuple):
    schema: Any
    values: list[Any]  # none for a schema that has no name and lists no values


class Dispatch(NamedTuple):
    field: str
    subtypes: list[Subtype]


class Discriminators:
    def __init__(self, source: ContractFile) -> None:
        self._source = source
        self._lineages: dict[int, dict[int, Node]] = {}

    def dispatch(self, raw: Node) -> Dispatch | None:
        """How a value of this schema chooses its subtype, if it does."""
        branches = _branches(raw)
        owner = raw if "discriminator" in raw else self._shared_base(branches)
        if owner is None or not owner["discriminator"]:
            return None
        written = owner["discriminator"]
        written = {"propertyName": written} if isinstance(written, str) else expect(written, dict, '"discriminator"')
        field = expect(written.get("propertyName"), str, 'a discriminator\'s "propertyName"')
        mapped = self._mapped(written)
        if branches:
            named = [(name_in(each), self._target(each)) for each in branches]
        else:
            named = [*self._heirs.get(id(raw), ()), *(("", schema) for _, schema in mapped)]
            if not named:
                return None
            named = [*{id(schema): (name, schema) for name, schema in reversed(named)}.values()][::-1]
        subtypes = [Subtype(schema, self._values(name, schema, field, mapped, owner)) for name, schema in named]
        return Dispatch(field, subtypes if branches else subtypes + self._base_itself(raw, field, subtypes))

    def is_base_of(self, member: Node, heir: Node) -> bool:
        """Whether `heir` inherits from this member of its `allOf`, as opposed to being any one of its subtypes."""
        if branches := _branches(member):
            return any(id(heir) in self._lineage(each) for each in branches)
        if not isinstance(written := member.get("discriminator"), (dict, str)):
            return False
        mapped = self._mapped(written) if isinstance(written, dict) else []
        return any(id(heir) in self._lineage(schema) for _, schema in [*self._heirs.get(id(member), ()), *mapped])

    def _mapped(self, discriminator: Node) -> list[tuple[str, Any]]:
        pairs = []
        for value, target in expect(discriminator.get("mapping") or {}, dict, '"mapping"').items():
            named = self._source.named_schemas.get(expect(target, str, 'a target of "mapping"'))
            pairs.append((value, self._target(named or self._source.find(target, discriminator))))
        return pairs

    def _values(self, name: str, schema: Any, field: str, mapped: list[tuple[str, Any]], owner: Node) -> list[Any]:
        """Those that the mapping gives it; else those that it lists itself; else its name."""
        listed = self._listed(schema, field)
        names = [value for value, target in mapped if target is schema]
        if not names:
            if listed != self._listed(owner, field):
                return listed
            written = schema if isinstance(schema, dict) else {}
            name = written.get("x-discriminator-value") or written.get("x-ms-discriminator-value") or name
            names = [name] if name else []
        # A mapping's keys are text even where the field is a number, and a name may differ from its value in case.
        spelt = {str(each).lower(): each for each in listed}
        return [each if each in listed else spelt.get(str(each).lower(), each) for each in names]

    def _base_itself(self, raw: Node, field: str, subtypes: list[Subtype]) -> list[Subtype]:
        """The base stands for its own name, or for those of its listed values that no subtype has."""
        names = [name for name, schema in self._source.named_schemas.items() if schema is raw]
        if any(each.schema is raw for each in subtypes):
            names = []
        taken = [value for each in subtypes for value in each.values]
        free = [value for value in self._listed(raw, field) or names if value not in taken]
        return [Subtype(raw, free)] if free else []

    def _listed(self, schema: Any, field: str) -> list[Any]:
        for ancestor in self._lineage(schema).values():
            fields = ancestor.get("properties")
            for part in self._lineage(fields.get(field)).values() if isinstance(fields, dict) else ():
                if "const" in part or isinstance(part.get("enum"), list):
                    return [part["const"]] if "const" in part else list(part["enum"])
        return []

    def _shared_base(self, branches: list[Any]) -> Node | None:
        """The schema with a discriminator from which all these alternatives inherit."""
        if len(branches) < 2:
            return None
        first, *others = map(self._lineage, branches)
        shared = (base for key, base in first.items() if all(key in lineage for lineage in others))
        return next((base for base in shared if "discriminator" in base), None)

    @cached_property
    def _heirs(self) -> dict[int, list[tuple[str, Node]]]:
        heirs: dict[int, list[tuple[str, Node]]] = {}
        for name, written in self._source.named_schemas.items():
            with suppress(MockServerError):  # it is reported by the operations that use it
                schema = self._target(written)
                for key, ancestor in self._lineage(schema).items():
                    if "discriminator" in ancestor and ancestor is not schema:
                        heirs.setdefault(key, []).append((name, schema))
        return heirs

    def _lineage(self, schema: Any) -> dict[int, Node]:
        """The schema and all that it includes through `$ref` and `allOf`, nearest first, by identity."""
        if id(schema) not in self._lineages:
            found: dict[int, Node] = {}
            queue = [schema]
            for each in queue:
                if isinstance(each, dict) and id(each) not in found:
                    found[id(each)] = each
                    queue += each["allOf"] if isinstance(each.get("allOf"), list) else []
                    queue += [self._source.find(each["$ref"], each)] if isinstance(each.get("$ref"), str) else []
            self._lineages[id(schema)] = found
        return self._lineages[id(schema)]

    def _target(self, schema: Any) -> Any:
        return self._source.resolved(schema, "a schema") if isinstance(schema, dict) else schema


def is_null(schema: Any) -> bool:
    return isinstance(schema, dict) and (schema.get("type") in ("null", ["null"]) or schema.get("enum") == [None])


def _branches(raw: Node) -> list[Any]:
    written: list[Any] = next((raw[key] for key in ALTERNATIVES if isinstance(raw.get(key), list)), [])
    return [each for each in written if not is_null(each)]


def name_in(branch: Any) -> str:
    reference = branch.get("$ref") if isinstance(branch, dict) else None
    if not isinstance(reference, str):
        return ""
    last = reference.rpartition("/")[2]
    return last if "#" in reference else last.partition(".")[0]
