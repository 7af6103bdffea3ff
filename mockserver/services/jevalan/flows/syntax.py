"""The shape of flow and signal files. The order of the keys is the one that error messages list."""

from typing import Any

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

Fields = dict[str, Any]


def read_node(slot: Slot) -> Fields:
    fields: Fields = _NODE(slot)
    return fields


def _criteria(slot: Slot) -> list[str] | dict[str, str | None]:
    """A list of strings, or a map from strings to strings or null. Here, unlike elsewhere, keys are typed too."""
    node, criteria = slot.node, free(slot)
    if isinstance(criteria, list) and all(isinstance(level, str) for level in criteria):
        return criteria
    if (
        isinstance(criteria, dict)
        and all(isinstance(scalar(slot._replace(node=key)), str) for key, _ in node.value)
        and all(meaning is None or isinstance(meaning, str) for meaning in criteria.values())
    ):
        return criteria
    hint = (
        "; quote each key and value that reads as a number or a boolean"
        if isinstance(node, yaml.CollectionNode)
        else ""
    )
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
