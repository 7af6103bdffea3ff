"""Test data under a vendor's contract: it may use the vendor's names, and it must fit the vendor's bounds."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from mockserver.documents.schema import Location, Problem, Schema, type_of
from mockserver.errors import did_you_mean
from mockserver.openapi.schemas import Node
from mockserver.runtime.clock import LATEST_STORED, iso_time
from mockserver.services.evoai.adoption.adoption import Adoption
from mockserver.services.evoai.adoption.matching import ours, values
from mockserver.services.evoai.adoption.matching.fields import Link, Links
from mockserver.services.evoai.adoption.matching.theirs import Leaf
from mockserver.services.evoai.adoption.serving.inbound import ABSENT, put, within_bounds
from mockserver.services.evoai.adoption.serving.outbound import in_milliseconds
from mockserver.services.evoai.model import FileUpload, Retrieval
from mockserver.services.evoai.state import EXACT

_KINDS = {"Workspace", *ours.KINDS}
# The settings that an entry may leave out, by kind and dotted name.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "Agent": {f"file_upload.{name}": value for name, value in FileUpload()._asdict().items()},
    "KnowledgeBase": {f"retrieval.{name}": value for name, value in Retrieval()._asdict().items()},
}


class Entry(NamedTuple):
    """One object in fixtures, or in a request that arranges data."""

    kind: str  # the `title` of its schema
    fields: dict[str, Any]
    schema: Node
    at: Location = ()

    def schema_of(self, name: str) -> Node | None:
        part: Node | None = self.schema
        for step in name.split("."):
            part = part and part.get("properties", {}).get(step)
        return part

    def is_ours(self, name: str) -> bool:
        """Whether it is a field of ours, or lies in one that takes any keys, as `inputs` does."""
        outer = self.schema_of(name.partition(".")[0])
        return outer is not None and ("properties" not in outer or self.schema_of(name) is not None)

    def get(self, name: str) -> Any:
        value: Any = self.fields
        for step in name.split("."):
            value = value.get(step, ABSENT) if isinstance(value, dict) else ABSENT
        return value

    def remove(self, name: str) -> None:
        """Removes a field, and the objects around it that held nothing else."""
        outer, _, last = name.rpartition(".")
        holder = self.get(outer) if outer else self.fields
        del holder[last]
        if outer and not holder:
            self.remove(outer)


def entries_in(value: Any, schema: Node, at: Location = ()) -> Iterator[Entry]:
    """Outermost first, so that the caller may change an entry before those in it are found."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from entries_in(item, schema.get("items", {}), (*at, index))
    elif isinstance(value, dict):
        if schema.get("title") in _KINDS:
            yield Entry(schema["title"], value, schema, at)
        parts = schema.get("properties", {})
        for key in [key for key in value if key in parts and isinstance(value[key], (dict, list))]:
            yield from entries_in(value[key], parts[key], (*at, key))


class VendorNames:
    """Rewrites the vendor's names in an entry as ours. A name that is also ours keeps our meaning."""

    def __init__(self, adoption: Adoption) -> None:
        self._collections = adoption.proposer.collections()
        self._fields: defaultdict[str, dict[str, tuple[Leaf, Link]]] = defaultdict(dict)
        for binding in adoption.bindings:
            if target := binding.target:
                self._add(target.kind, binding.inputs, binding.links, binding.unbound_inputs() if target.writes else [])
        for kind, shapes in adoption.shapes.by_kind.items():
            for shape in shapes:
                leaves = list(shape.fields.values())
                self._add(kind, leaves, shape.links, [leaf for leaf in leaves if not shape.source(leaf)])

    def _add(self, kind: str, leaves: list[Leaf], links: Links, unbound: list[Leaf]) -> None:
        for leaf in unbound:
            if "properties" not in leaf.inside:
                self._fields[kind].setdefault(leaf.key, (leaf, Link(None)))
        for leaf in leaves:
            if (link := links.get(leaf.key)) and link.field and not link.is_alias:
                self._fields[kind][leaf.key] = leaf, link

    def rename(self, entry: Entry, *, is_typed: bool) -> Iterator[Problem]:
        """A file's unquoted values have no type yet, so those that do not fit are found once it is read."""
        own = entry.schema["properties"]
        for name, part in own.items():
            theirs = self._collections.get(part.get("items", {}).get("title"))
            if theirs in entry.fields and theirs not in own:
                yield from _move(entry, theirs, name, entry.fields[theirs])
        names = self._fields.get(entry.kind, {})
        for key, (leaf, link) in names.items():
            value = entry.get(key)
            if value is ABSENT or (entry.is_ours(key) and key != link.field):
                continue
            if link.field and entry.schema_of(link.field):
                yield from _move(entry, key, link.field, _as_ours(value, entry.kind, leaf, link))
            elif not link.field and "extra" in own:
                entry.remove(key)
                put(entry.fields, ["extra", key], value)
                misfits = Schema(leaf.schema).problems(value) if is_typed else []
                yield from (each._replace(at=(*entry.at, key, *each.at)) for each in misfits)
        for key in [key for key in entry.fields if key not in own][:10]:
            bound = (name for name, (_, link) in names.items() if link.field and entry.schema_of(link.field))
            hint = did_you_mean(key, dict.fromkeys([*own, *bound]))
            hint = "; replies have it, but the fake works it out" if key in names else hint
            yield Problem((*entry.at, key), "additionalProperties", f'unknown key "{key[:80]}"{hint}')


def _move(entry: Entry, theirs: str, own: str, value: Any) -> Iterator[Problem]:
    entry.remove(theirs)
    if entry.get(own) not in (ABSENT, "", []):  # a handle's method sends an empty text or list for one left out
        yield Problem(entry.at, "", f'"{theirs}" and "{own}" are the same field; keep one')
    put(entry.fields, own.split("."), value)


def _as_ours(value: Any, kind: str, leaf: Leaf, link: Link) -> Any:
    """A value as the vendor spells it. In a file it may still be unquoted text, which has no type yet."""
    if isinstance(value, (dict, list)) or value is None:
        return value
    spelt, field = values.spelt(value).lower(), ours.fields_of(kind).get(str(link.field))
    choices = values.choices(field.schema) if field else []
    if leaf.key == link.field and spelt in map(values.spelt, choices):
        return value
    for own in choices:
        if values.spelt(link.values.get(values.spelt(own), own)).lower() == spelt:
            return own
    if str(link.field).endswith("_at") and spelt.isdecimal() and type_of(leaf.schema) in ("integer", "number"):
        return iso_time(min(int(spelt[:20]) // (1000 if in_milliseconds(leaf) else 1), int(LATEST_STORED)))
    return spelt if link.field == "user" and type(value) is int else value


class VendorBounds:
    """The bounds that the vendor's replies set on the values that an entry holds."""

    def __init__(self, adoption: Adoption) -> None:
        # By kind and by our name, which for a field that the model lacks is the vendor's, after `extra.`.
        self._bounds: defaultdict[str, dict[str, list[Schema]]] = defaultdict(dict)
        for shape in (shape for each in adoption.bindings if each.target for shape in adoption.replies[each].shapes()):
            for leaf in shape.fields.values():
                if name := shape.source(leaf):
                    self._add(shape.kind, name, _bounds(leaf, shape.links[leaf.key], ours.fields_of(shape.kind)[name]))
                else:
                    self._add(shape.kind, f"extra.{leaf.key}", leaf.schema)

    def _add(self, kind: str, name: str, bounds: Node) -> None:
        if bounds and all(each.definition != bounds for each in self._bounds[kind].get(name, ())):
            self._bounds[kind].setdefault(name, []).append(Schema(bounds))

    def fit_defaults(self, entry: Entry) -> None:
        """A snapshot spells our defaults out, so a value that equals one counts as left out."""
        for name, default in _DEFAULTS.get(entry.kind, {}).items():
            default = list(default) if isinstance(default, tuple) else default
            if entry.get(name) in (ABSENT, default):
                self._fit(entry, name, default)

    def fit_all(self, entry: Entry) -> None:
        for name in self._bounds.get(entry.kind, {}):
            if (value := entry.get(name)) is not ABSENT and entry.schema_of(name):
                self._fit(entry, name, value)

    def misfits(self, entry: Entry) -> Iterator[tuple[str, str]]:
        """Each field whose value a reply could not show, and why."""
        extra = entry.fields.get("extra", {})
        for name, schemas in self._bounds.get(entry.kind, {}).items():
            if entry.schema_of(name):
                value = extra.get(EXACT + name, entry.get(name))
            else:
                value = extra.get(name.removeprefix("extra."), ABSENT)
            if value not in (ABSENT, "") and (problems := [each for one in schemas for each in one.problems(value)]):
                yield name, problems[0].message

    def _fit(self, entry: Entry, name: str, value: Any) -> None:
        shown = value
        for schema in self._bounds.get(entry.kind, {}).get(name, ()):
            shown = values.nearest(shown, schema.definition)
        if shown == value:
            return
        # Other entries refer to a name, and the model has bounds of its own. Replies then show the exact value.
        held = value if name == "name" else within_bounds(shown, entry.schema_of(name) or {})
        put(entry.fields, name.split("."), held)
        if held != shown and "extra" in entry.schema["properties"]:
            put(entry.fields, ["extra", EXACT + name], shown)


def _bounds(leaf: Leaf, link: Link, field: ours.Field) -> Node:
    """What the vendor's field demands of a value that passes into it unchanged."""
    if field.name in ours.ITEM_KINDS:
        return {"maxItems": leaf.schema["maxItems"]} if "maxItems" in leaf.schema else {}
    if field.name == "file_upload.allowed_extensions" and values.has_dots(leaf):  # replies put them back
        items = {"enum": [each.lstrip(".") for each in values.choices(leaf.schema["items"])]}
        return leaf.schema | {"items": items if items["enum"] else {}}
    is_converted = link.values or field.schema.get("format") or (field.name == "user" and "format" in leaf.schema)
    is_alike = type_of(leaf.schema) == type_of(field.schema) or type_of(leaf.schema) == "number"
    notes = ("type", "description", "example", "default", "title", "readOnly")
    has_bounds = any(key not in notes for key in leaf.schema)
    return leaf.schema if has_bounds and is_alike and not is_converted and type_of(field.schema) != "object" else {}
