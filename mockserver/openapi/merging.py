"""What several rules say about one value, put together one level deep."""

from dataclasses import dataclass, field

from mockserver.documents.schema import types_of
from mockserver.openapi.rules import NOTHING, SchemaRule, Side, accepts_null, implied_type, is_hidden, members_of
from mockserver.openapi.schemas import LOWER_BOUNDS, UPPER_BOUNDS, Node

Rules = tuple[SchemaRule, ...]  # all of them hold

CONDITIONS = ("not", "if", "then", "else", "contains", "propertyNames", "unevaluatedItems")

_UNMERGEABLE = ("pattern", "multipleOf", "format", "dependentRequired")


@dataclass
class Merged:
    own: Node = field(default_factory=dict)  # its type and choices leave null out
    also: list[Node] = field(default_factory=list)  # keywords that `own` has with another value, as a second pattern
    nullable: bool = False
    properties: dict[str, Rules] = field(default_factory=dict)  # without the hidden ones
    hidden: frozenset[str] = frozenset()  # the fields that this side never sends
    pattern_properties: dict[str, Rules] = field(default_factory=dict)
    others: Rules = ()  # for the fields that it does not name
    items: Rules = ()
    prefix_items: list[Rules] = field(default_factory=list)
    forks: list[tuple[str, list[SchemaRule]]] = field(default_factory=list)  # each oneOf and anyOf
    conditional: list[SchemaRule] = field(default_factory=list)  # the members that have `not`, `if` or the like

    @property
    def has_fields(self) -> bool:
        return bool(self.properties or self.hidden)

    @property
    def is_closed(self) -> bool:
        return NOTHING in self.others


def merge(rules: Rules, side: Side) -> Merged:
    merged = Merged(nullable=all(map(accepts_null, rules)))
    members = members_of(rules)
    for member in members:
        _add_keywords(merged, member.own)
        if not member.is_leaf:
            _add_contents(merged, member)
    _settle_type(merged, members)
    if merged.properties:
        _hide_fields(merged, side)
    return merged


def _settle_type(merged: Merged, members: list[SchemaRule]) -> None:
    """Adds the type that is only implied, and takes null out of the type and the choices."""
    own = merged.own
    if "type" not in own and (implied := next(filter(None, map(implied_type, members)), None)):
        own["type"] = implied
        merged.nullable = merged.nullable and any(each.nullable or "enum" in each.own for each in members)
    if types := [each for each in types_of(own) if each != "null"]:
        own["type"] = types[0] if len(types) == 1 else types
    if own.get("enum", [None]) != [None]:
        own["enum"] = [each for each in own["enum"] if each is not None]


def _hide_fields(merged: Merged, side: Side) -> None:
    merged.hidden = hidden = frozenset(name for name, each in merged.properties.items() if is_hidden(each, side))
    merged.properties = {name: each for name, each in merged.properties.items() if name not in hidden}
    merged.own["required"] = [name for name in merged.own.get("required", ()) if name not in hidden]


def _add_keywords(merged: Merged, added: Node) -> None:
    own = merged.own
    for key, value in added.items():
        if key not in own or own[key] == value:
            own[key] = value
        elif key == "required":
            own[key] = [*dict.fromkeys(own[key] + value)]
        elif key in LOWER_BOUNDS or key in UPPER_BOUNDS:
            own[key] = (max if key in LOWER_BOUNDS else min)(own[key], value)
        elif key == "enum":
            own[key] = [each for each in value if each in own[key]] or value
        elif key == "type":
            own[key] = _common_types(types_of(own), types_of(added)) or value
        elif key in _UNMERGEABLE:
            merged.also.append({key: value})
        else:
            own[key] = value


def _common_types(first: list[str], second: list[str]) -> list[str]:
    common = [each for each in first if each in second]
    are_numbers = all({"integer", "number"} & set(types) for types in (first, second))
    return [*common, "integer"] if are_numbers and not {"integer", "number"} & set(common) else common


def _add_contents(merged: Merged, member: SchemaRule) -> None:
    for name, rule in member.properties.items():
        merged.properties[name] = (*merged.properties.get(name, ()), rule)
    for pattern, rule in member.pattern_properties.items():
        merged.pattern_properties[pattern] = (*merged.pattern_properties.get(pattern, ()), rule)
    for key, rule in member.singles.items():
        if key == "items":
            merged.items += (rule,)
        elif key in ("additionalProperties", "unevaluatedProperties"):
            merged.others += (rule,)
    merged.prefix_items += [()] * (len(member.prefix_items) - len(merged.prefix_items))
    for index, rule in enumerate(member.prefix_items):
        merged.prefix_items[index] += (rule,)
    merged.forks += member.alternatives.items()
    if member.dependent_schemas or member.singles.keys() & set(CONDITIONS):
        merged.conditional.append(member)
