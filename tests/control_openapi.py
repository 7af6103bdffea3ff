"""Makes the whole control API into one file from which a generator gives usable types."""

import json
import re
import textwrap

import yaml

from mockserver.bundled import CONTRACTS
from mockserver.control.contract import control_contract
from mockserver.control.matching.matcher import UNROUTED_ERRORS
from mockserver.openapi.references import bundled_contract
from mockserver.runtime.faults.spec import NAMED_FAULTS
from mockserver.server import create_services
from mockserver.services import DEFINITIONS
from tests.support import ROOT

DOCUMENT = ROOT / "contracts" / "control.openapi.yaml"
HELPER_TYPES = ROOT / "examples" / "node" / "sandbox.d.mts"

_HEADING = (
    "# The whole control API, for code generators. scripts/control-openapi writes it from the other files here.\n"
)
_DATA = ("example", "examples", "const", "enum")  # keywords whose values are not schemas


def files():
    """Gives what each generated file should hold."""
    names = _names()
    text = yaml.safe_dump(_document(names), sort_keys=False, default_flow_style=None, allow_unicode=True, width=160)
    types = HELPER_TYPES.read_text(encoding="utf-8")
    for kind, values in names.items():
        line = f"export type {kind} = {' | '.join(map(json.dumps, values))};"
        types = re.sub(rf"export type {kind} = [^;]*;", textwrap.fill(line, 120, subsequent_indent="  "), types)
    return {DOCUMENT: _HEADING + text, HELPER_TYPES: types}


def _names():
    services = create_services({}, {}).values()
    errors = {
        error for each in services for operation in each.contract.operations.values() for error in operation.errors
    }
    return {
        "Fault": sorted(errors | {kind.name for kind in NAMED_FAULTS}),
        "Variation": sorted({variation.name for each in services for variation in each.variability.variations}),
        "Refusal": sorted(errors.union(UNROUTED_ERRORS)),
    }


def _document(names):
    whole = json.loads(json.dumps(control_contract(DEFINITIONS.values()).document))
    components = whole["components"]
    schemas = components["schemas"]
    for service, definition in DEFINITIONS.items():
        fixtures = bundled_contract(CONTRACTS / f"{service}-fixtures.yaml")
        own = {"Fixtures": fixtures, **bundled_contract(f"control-{service}.yaml")["components"]["schemas"]}
        schemas |= {definition.title + name: schema for name, schema in own.items()}
    references = {
        json.dumps(part): f"#/components/{section}/{name}"
        for section in ("responses", "parameters", "schemas")
        for name, part in components[section].items()
        if section != "schemas" or "properties" in part
    }
    document = _rewritten(whole, references, depth=0)

    # The server checks these names itself, so that it can suggest the right one.
    schemas = document["components"]["schemas"]
    for schema, field, kind in [("NewFault", "error", "Fault"), ("ExpectedRefusal", "refusal", "Refusal")]:
        by_name = {"type": "string", "enum": names[kind]}
        schemas[schema]["properties"][field] = {"anyOf": [by_name, {"type": "integer", "description": "A status."}]}
    schemas["NewVariation"]["properties"]["variation"] = {"type": "string", "enum": names["Variation"]}
    return document


def _rewritten(node, references, depth):
    """Names the shared parts again, and spells out what generators read otherwise than validators do."""
    if isinstance(node, list):
        return [_rewritten(each, references, depth + 1) for each in node]
    if not isinstance(node, dict):
        return node
    if depth > 3 and (reference := references.get(json.dumps(node))):  # the components themselves are at 3
        return {"$ref": reference}
    result = {}
    for key, value in node.items():
        if key == "properties":
            result[key] = {name: _rewritten(each, references, depth + 2) for name, each in value.items()}
        elif key == "default":  # a generator would take the field to be required
            result["x-default"] = value
        elif not key.startswith(("x-", "$")):
            result[key] = value if key in _DATA else _rewritten(value, references, depth + 1)
    if {"if", "then", "else"} <= result.keys():
        del result["if"]
        result["anyOf"] = [result.pop("then"), result.pop("else")]
    if "object" in result.get("type", ()) and not result.keys() & {"properties", "additionalProperties"}:
        result["additionalProperties"] = True
    return result


if __name__ == "__main__":
    for path, content in files().items():
        path.write_text(content, encoding="utf-8")
