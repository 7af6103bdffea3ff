"""The shape of flow and signal files. The order of the keys is the one that error messages list."""

from typing import Required, TypedDict, cast

import yaml

from mockserver.services.jevalan.dialect import (
    Slot,
    free,
    list_of,
    map_of,
    number,
    one_of,
    optional,
    record,
    scalar,
    text,
)
from mockserver.services.jevalan.values import Json


class RouteEntry(TypedDict):
    when: str
    to: str


class Defaults(TypedDict, total=False):
    backend: str
    model: str
    min_confidence: float


_Otherwise = TypedDict("_Otherwise", {"else": str}, total=False)  # a class cannot have a field named by a keyword


class NodeFields(Defaults, _Otherwise, total=False):
    """A node, a batch's question or a signal, as its file gives it."""

    type: Required[str]
    instructions: str
    when: str
    criteria: list[str] | dict[str, str | None]
    threshold: float
    questions: dict[str, "NodeFields"]
    route: list[RouteEntry]
    signals: list[str]
    out: dict[str, str]


class OutputFields(TypedDict, total=False):
    outcome: Required[str]
    data: Json


class FlowFields(TypedDict, total=False):
    description: str
    defaults: Defaults
    start: Required[str]
    nodes: Required[dict[str, NodeFields]]
    outputs: Required[dict[str, OutputFields]]


def read_node(slot: Slot) -> NodeFields:
    return cast(NodeFields, _NODE(slot))


def _criteria(slot: Slot) -> list[str] | dict[str, str | None]:
    """Reads a list of strings, or a map from strings to strings or null. Unlike elsewhere, keys are typed too."""
    node, criteria = slot.node, free(slot)
    if isinstance(criteria, list) and all(isinstance(level, str) for level in criteria):
        return criteria
    if isinstance(criteria, dict):
        keys = [scalar(slot._replace(node=key)) for key, _ in node.value]
        if all(isinstance(key, str) for key in keys) and all(
            isinstance(each, str | None) for each in criteria.values()
        ):
            return criteria
    hint = ""
    if isinstance(node, yaml.CollectionNode):
        hint = "; quote each key and value that reads as a number or a boolean"
    raise slot.problem(f"data did not match any variant of untagged enum Criteria{hint}")


_NODE = record(
    "NodeDef",
    {
        "type": one_of("choice", "score", "noul", "rule", "batch"),
        "instructions": text,
        "when": optional(text),
        "criteria": optional(_criteria),
        "threshold": optional(number),
        "backend": optional(text),
        "model": optional(text),
        "min_confidence": optional(number),
        "questions": map_of(read_node),
        "route": list_of(record("RouteDef", {"when": text, "to": text}, required=("when", "to"))),
        "else": optional(text),
        "signals": list_of(text),
        "out": map_of(text),
    },
    required=("type",),
)

read_flow = record(
    "FlowDef",
    {
        "description": text,
        "defaults": record(
            "Defaults", {"backend": optional(text), "model": optional(text), "min_confidence": optional(number)}
        ),
        "start": text,
        "nodes": map_of(read_node),
        "outputs": map_of(record("OutputDef", {"outcome": text, "data": free}, required=("outcome",))),
    },
    required=("start", "nodes", "outputs"),
)
