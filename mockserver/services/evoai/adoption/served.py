"""The contract that is served: the vendor's as OpenAPI 3.1, with the platform's rules and our annotations."""

import re
from collections import Counter
from hashlib import sha256
from typing import Any

import orjson

from mockserver.documents.schema import types_of
from mockserver.openapi.contract import EVENT_STREAM, JSON, Contract
from mockserver.services.evoai.adoption import ours
from mockserver.services.evoai.adoption.adoption import Adoption
from mockserver.services.evoai.adoption.openapi import WITH_FILE
from mockserver.services.evoai.adoption.operations import Binding
from mockserver.services.evoai.adoption.refusals import Refusals
from mockserver.services.evoai.adoption.router import VendorContract
from mockserver.services.evoai.adoption.schemas import Node
from mockserver.services.evoai.handlers import checks

KNOWLEDGE_KEY = "knowledgeKey"

_CHECKED_BY_HANDLERS = ("inputs", "file_ids", "file", "chunking.overlap")


def served_contract(adoption: Adoption) -> Contract:
    paths: dict[str, Node] = {}
    for binding, name in _operation_ids(adoption.bindings).items():
        item = paths.setdefault(binding.endpoint.path, {})
        spec: Node = _spec(binding, adoption) | {"operationId": name}
        if first := item.get(binding.endpoint.method.lower()):  # its other media type
            first["requestBody"]["content"] |= spec["requestBody"]["content"]
            first["responses"] = spec["responses"] | first["responses"]
            for check, entry in spec.get("x-check-exceptions", {}).items():
                known = first.setdefault("x-check-exceptions", {}).setdefault(check, entry)
                known["reply"] += "" if known is entry else f"|{entry['reply']}"
        else:
            item[binding.endpoint.method.lower()] = spec
    bound = [each for each in adoption.bindings if each.target]
    links = [[each.endpoint.label, each.target and each.target.operation.id, _pairs(each.links)] for each in bound]
    shown = [_pairs(shape.links) for shapes in adoption.shapes.by_kind.values() for shape in shapes]
    info = {
        "title": adoption.description.title,
        "version": "1",
        "x-base-path": adoption.description.base_path,
        "x-fingerprint": sha256(orjson.dumps([paths, links, shown], option=orjson.OPT_SORT_KEYS)).hexdigest()[:16],
    }
    schemes = ours.contract().document["components"]["securitySchemes"]
    return VendorContract(
        {"openapi": "3.1.0", "info": info, "paths": paths, "components": {"securitySchemes": schemes}}
    )


def _spec(binding: Binding, adoption: Adoption) -> Node:
    endpoint, target = binding.endpoint, binding.target
    success: Node = {} if endpoint.reply is None else {JSON: {"schema": endpoint.reply}}
    if endpoint.streams or binding.leaf_for("response_mode"):
        success[EVENT_STREAM] = {}
    responses: Node = {str(endpoint.status): {"description": "Success."} | ({"content": success} if success else {})}
    refusals = Refusals(binding)
    for code, status in sorted(refusals.statuses.items(), key=lambda pair: pair[1]):
        failure = refusals.failure(status)
        schema = failure.schema if failure and "error" in (failure.schema or {}).get("properties", ()) else {}
        empty = {"description": "Refused.", "x-errors": [], "content": {JSON: {"schema": schema}}}
        responses.setdefault(str(status), empty)["x-errors"].append(code)
    spec: Node = {
        "summary": endpoint.summary,
        "security": [{checks.AGENT_KEY if side else KNOWLEDGE_KEY: []} for side in sides(binding, adoption)],
        "parameters": [each | _style(each["schema"]) for each in endpoint.parameters],
        "responses": responses,
        **({"x-bound-to": target.operation.id} if target else {"x-unbound": True}),
    }
    if endpoint.media:
        spec["requestBody"] = {
            "required": endpoint.body_required,
            "content": {endpoint.media: {"schema": endpoint.body}},
        }
    if pattern := _refused_beyond_the_schema(binding, refusals):
        reason = "The agent's settings, a file's name or the model's own needs refuse some of what the schema allows."
        spec["x-check-exceptions"] = {"positive_data_acceptance": {"reason": reason, "reply": pattern}}
    if binding.leaf_for("tags"):
        excuse = {"reason": "A generated tag id names nothing, though the base exists.", "reply": "^404 "}
        spec.setdefault("x-check-exceptions", {})["ensure_resource_availability"] = excuse
    return spec


def _refused_beyond_the_schema(binding: Binding, refusals: Refusals) -> str:
    """A pattern for the replies, as status and body, that a valid request may get."""
    patterns = []
    for name, field in binding.target.inputs.items() if binding.target else ():
        leaf = binding.leaf_for(name)
        is_assured = leaf is not None and leaf.required and "null" not in types_of(leaf.schema)
        if leaf and (name in _CHECKED_BY_HANDLERS or (field.required and not is_assured)):
            patterns.append(f'^400 .*"{re.escape(".".join(leaf.path))}[".]')
    if binding.leaf_for("file"):
        patterns += [
            f'^{status} .*"{re.escape(code)}"' for code, status in refusals.statuses.items() if status in (413, 415)
        ]
    return "|".join(patterns)


def sides(binding: Binding, adoption: Adoption) -> list[bool]:
    """Whose keys open it: True for an agent's. An unbound one goes by the bound ones with its scheme, or its path."""
    if binding.target:
        return [binding.target.as_agent]
    endpoint, depth = binding.endpoint, adoption.description.base_path.count("/") + 2
    bound = [(each.endpoint, each.target.as_agent) for each in adoption.bindings if each.target]
    for found in (
        {side for other, side in bound if other.scheme == endpoint.scheme != ""},
        {side for other, side in bound if other.path.split("/")[:depth] == endpoint.path.split("/")[:depth]},
    ):
        if len(found) == 1:
            return list(found)
    return [True, False]


def _operation_ids(bindings: list[Binding]) -> dict[Binding, str]:
    """The vendor's own, or else ours, or else the method and path: the first that no other operation has."""
    wanted = {
        each: each.endpoint.operation_id or (each.target.operation.id if each.target else "") for each in bindings
    }
    counts = Counter(name for each, name in wanted.items() if not each.endpoint.label.endswith(WITH_FILE))
    return {each: name if name and counts[name] == 1 else each.endpoint.label for each, name in wanted.items()}


def _style(schema: Node) -> Node:
    styles = {",": "form", " ": "spaceDelimited", "|": "pipeDelimited"}
    return {"style": styles[schema["x-separator"]], "explode": False} if schema.get("x-separator") in styles else {}


def _pairs(links: dict[str, Any]) -> Node:
    return {key: [link.field, dict(link.values)] for key, link in links.items() if link.field}
