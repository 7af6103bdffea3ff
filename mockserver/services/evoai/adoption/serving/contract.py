"""The contract that is served: the vendor's operations, with the platform's keys, errors and unwritten rules."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from hashlib import sha256

import orjson

from mockserver.documents.schema import type_of, types_of
from mockserver.openapi.contract import EVENT_STREAM, JSON, UUID, Contract, Operation, is_json
from mockserver.openapi.schemas import NO_BOUND, Node, allowing_null
from mockserver.services.evoai.adoption.adoption import Adoption
from mockserver.services.evoai.adoption.matching import ours, values
from mockserver.services.evoai.adoption.matching.fields import Links, fields_in, sure
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.ours import Field, OurOperation
from mockserver.services.evoai.adoption.matching.shapes import Shape
from mockserver.services.evoai.adoption.matching.theirs import Leaf
from mockserver.services.evoai.adoption.matching.words import split
from mockserver.services.evoai.adoption.serving.actions import NOBODY
from mockserver.services.evoai.adoption.serving.refusals import Refusals
from mockserver.services.evoai.handlers import checks
from mockserver.wire.reply import Headers

KNOWLEDGE_KEY = "knowledgeKey"

_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)  # it goes into a header, so no wildcard and no other text
_SIGNS_OF_MORE = {"has_more", "next_cursor", "next_page", "next_offset", "pages", "total"}
_CHECKED_BY_HANDLERS = ("inputs", "file_ids", "file", "chunking.overlap")

_EMPTY = re.compile(r"empty|blank|пуст|\"\"", re.IGNORECASE)
_MAX_CURSOR_LIMIT = 100


def served_contract(adoption: Adoption) -> Contract:
    operations = adoption.description.operations
    bindings: defaultdict[tuple[str, str], list[Binding]] = defaultdict(list)
    for binding in adoption.bindings:
        bindings[binding.endpoint.method, binding.endpoint.path].append(binding)
    # An id is the vendor's own, or else ours, or else the method and path: the first that no other operation has.
    for operation in operations:
        if target := bindings[operation.method, operation.path][0].target:
            operation.id = operation.id or target.operation.id
    counts = Counter(operation.id for operation in operations)
    paths: dict[str, Node] = {}
    for operation in operations:
        if not operation.id or counts[operation.id] > 1:
            operation.id = operation.label
        _annotate(operation, bindings[operation.method, operation.path], adoption)
        paths.setdefault(operation.path, {})[operation.method.lower()] = operation.spec
    info = {
        "title": adoption.description.title,
        "version": "1",
        "x-base-path": adoption.description.base_path,
        "x-fingerprint": _fingerprint(paths, adoption),
    }
    for operation in operations:  # only now, as the wording of a reason is no part of the fingerprint
        first = bindings[operation.method, operation.path][0]
        if first.remark:
            operation.spec["x-unbound"] = first.remark
        if first.remark and first.reading:
            operation.spec["x-undecided"] = first.reading.operation.id
    own = {each.endpoint.label: each.served_by for each in adoption.bindings if each.served_by}
    for operation in own.values():
        paths[operation.path][operation.method.lower()] = operation.spec
    schemes = ours.CONTRACT.document["components"]["securitySchemes"]
    document = {"openapi": "3.1.0", "info": info, "paths": paths, "components": {"securitySchemes": schemes}}
    return Contract(document, [own.get(each.label, each) for each in operations])


def _fingerprint(paths: dict[str, Node], adoption: Adoption) -> str:
    """Two servers have the same one if they serve the same contract with the same bindings."""
    bound = [each for each in adoption.bindings if each.target]
    links = [[each.endpoint.label, each.target and each.target.operation.id, _pairs(each.links)] for each in bound]
    shown = [_pairs(shape.links) for each in bound for shape in adoption.replies[each].shapes()]
    served = orjson.dumps([paths, links, shown, adoption.corrections.pasted], option=orjson.OPT_SORT_KEYS)
    return sha256(served).hexdigest()[:16]


def _annotate(operation: Operation, bindings: list[Binding], adoption: Adoption) -> None:
    """The first of the operation's endpoints speaks for it, and the other adds its refusals."""
    first = bindings[0]
    operation.own_id = operation.id
    if first.target:
        operation.bind_to(first.target.operation)
    operation.schemes = [checks.AGENT_KEY if side else KNOWLEDGE_KEY for side in sides(first, adoption)]
    operation.scheme = operation.schemes[0]
    operation.streams |= first.leaf_for("response_mode") is not None
    content: Node = {}
    if first.endpoint.reply is not None:
        content[media_of(first.endpoint, operation.status)] = {"schema": first.endpoint.reply}
    content |= {EVENT_STREAM: {}} if operation.streams else {}
    responses = {str(operation.status): {"description": "Success."} | ({"content": content} if content else {})}
    for binding in reversed(bindings):
        responses |= _failures(binding)
    operation.spec = {key: part for key, part in operation.spec.items() if key not in ("tags", "deprecated")} | {
        "operationId": operation.id,
        "security": [{scheme: []} for scheme in operation.schemes],
        "responses": responses,
        **({"x-bound-to": first.target.operation.id} if first.target else {"x-unbound": True}),
    }
    limit, page = first.leaf_for("limit"), adoption.replies[first].whole
    if first.target and limit and limit.place == "query" and page and fields_in(page.links) & _SIGNS_OF_MORE:
        operation.spec["x-page-size"] = limit.path[0]
    _excuse_checks(operation, bindings)


def _excuse_checks(operation: Operation, bindings: list[Binding]) -> None:
    """Names the generated checks that a right answer can fail, with the reasons."""
    if pattern := "|".join(filter(None, map(_refused_beyond_the_schema, bindings))):
        reason = "The agent's settings, a file's name or the model's own needs refuse some of what the schema allows."
        operation.spec["x-check-exceptions"] = {"positive_data_acceptance": {"reason": reason, "reply": pattern}}
    if any(binding.leaf_for("tags") for binding in bindings):
        excuse = {"reason": "A generated tag id names nothing, though the base exists.", "reply": "^404 "}
        operation.spec.setdefault("x-check-exceptions", {})["ensure_resource_availability"] = excuse


def _failures(binding: Binding) -> Node:
    responses: Node = {}
    for code, status in sorted(Refusals(binding).statuses.items(), key=lambda pair: pair[1]):
        failure = binding.endpoint.response(status)
        schema = failure.schema if failure and "error" in (failure.schema or {}).get("properties", ()) else {}
        empty = {
            "description": "Refused.",
            "x-errors": [],
            "content": {media_of(binding.endpoint, status): {"schema": schema}},
        }
        responses.setdefault(str(status), empty)["x-errors"].append(code)
    return responses


def _refused_beyond_the_schema(binding: Binding) -> str:
    """A pattern for the replies, as status and body, that a valid request may get."""
    patterns = []
    for name, field in binding.target.inputs.items() if binding.target else ():
        leaf = binding.leaf_for(name)
        is_assured = leaf is not None and leaf.required and "null" not in types_of(leaf.schema)
        if leaf and (name in _CHECKED_BY_HANDLERS or (field.required and not is_assured)):
            patterns.append(f'^400 .*"{re.escape(".".join(leaf.path))}[".]')
    if binding.leaf_for("file"):
        statuses = Refusals(binding).statuses.items()
        patterns += [f'^{status} .*"{re.escape(code)}"' for code, status in statuses if status in (413, 415)]
    return "|".join(patterns)


def media_of(endpoint: Operation, status: int) -> str:
    """The kind of JSON that the file declares for one of an endpoint's replies."""
    response = endpoint.response(status)
    declared = filter(is_json, response.content if response else ())
    return next(filter(_MEDIA_TYPE.fullmatch, declared), JSON)


def content_type(endpoint: Operation, status: int) -> Headers:
    return ((b"content-type", media_of(endpoint, status).encode()),)


def certain_ids(binding: Binding, adoption: Adoption) -> dict[str, str]:
    """Our name for each parameter of a path that follows one of our nouns."""
    links = sure(adoption.proposer.path_ids(binding.endpoint))
    return {key[1:-1]: link.field for key, link in links.items() if link.field}


def sides(binding: Binding, adoption: Adoption) -> list[bool]:
    """Whose keys open it: True for an agent's. An unbound one goes by the bound ones with its scheme, or its path."""
    if binding.target:
        return [binding.target.as_agent]
    if binding.reading:
        return [True, False]
    endpoint, depth = binding.endpoint, adoption.description.base_path.count("/") + 2
    bound = [(each.endpoint, each.target.as_agent) for each in adoption.bindings if each.target]
    for found in (
        {side for other, side in bound if endpoint.schemes and other.schemes == endpoint.schemes},
        {side for other, side in bound if other.path.split("/")[:depth] == endpoint.path.split("/")[:depth]},
    ):
        if len(found) == 1:
            return list(found)
    return [True, False]


def _pairs(links: Links) -> Node:
    return {key: [link.field, dict(link.values)] for key, link in links.items() if link.field or link.is_ignored}


def apply_rules(binding: Binding, reply: Shape | None, path_ids: Collection[str]) -> None:
    if binding.reading is None:
        for name, schema in binding.endpoint.path_schemas.items():
            if _is_an_id_of_ours(name, schema, path_ids):
                _make_uuid(schema)
    if target := binding.target:
        for leaf in binding.inputs:
            if (link := binding.links.get(leaf.key)) and link.field:
                _apply_to(leaf, target.inputs[link.field], target, binding)
    if reply:
        _allow_a_last_page(reply)


def _is_an_id_of_ours(name: str, schema: Node, path_ids: Collection[str]) -> bool:
    """Whether a parameter of a path is called an id, and nothing shows it to be other than a UUID."""
    words = set(split(name))
    is_id = name in path_ids or (not words.isdisjoint(("id", "uuid")) and "user" not in words)
    is_free_text = type_of(schema) in ("string", None) and not {"enum", "pattern"} & schema.keys()
    return is_id and is_free_text and UUID.fullmatch(str(schema.get("example", NOBODY))) is not None


def _allow_a_last_page(reply: Shape) -> None:
    """The last page has no next one, which a required field can say only by null or by an empty text."""
    for leaf in reply.fields.values():
        is_plain_text = type_of(leaf.schema) == "string" and not {"format", "minLength", "pattern"} & leaf.schema.keys()
        if leaf.required and (reply.source(leaf) or "").startswith("next_") and not is_plain_text:
            leaf.schema.update(allowing_null(leaf.schema))


def _apply_to(leaf: Leaf, field: Field, target: OurOperation, binding: Binding) -> None:
    schema = leaf.schema
    if "type" not in schema and "enum" not in schema and leaf.place == "body":
        schema["type"] = field.schema["type"]
    if field.schema.get("format") == "uuid":
        if _may_be_empty(leaf):
            schema.setdefault("pattern", f"^(?:{UUID.pattern.replace('a-f', 'a-fA-F')})?$")
        elif "anyOf" not in schema:
            _make_uuid(schema)
    elif field.name == "file_ids":
        item, key = schema.get("items", schema), values.id_key(schema)
        _make_uuid(item["properties"][key] if key else item)
    elif field.name == "tags" and "id" in split(leaf.key):
        _make_uuid(schema.setdefault("items", {}))
    elif field.name in ("page", "limit", "offset"):
        _bound_paging(schema, field.name, has_cursor=binding.leaf_for("cursor") is not None)
    if target.action == "update" and leaf.place == "body":
        if field.name == "description":
            schema.update(allowing_null(schema))
        elif _cannot_be_cleared(field, target):
            _refuse_null(schema)


def _bound_paging(schema: Node, name: str, *, has_cursor: bool) -> None:
    if type_of(schema) in (None, "number"):  # JavaScript's generators know no other number
        schema["type"] = "integer"
    if "exclusiveMinimum" not in schema and schema.get("minimum", -NO_BOUND) <= -NO_BOUND:
        schema["minimum"] = 0 if name == "offset" or schema.get("default") == 0 else 1
    is_unbounded = "exclusiveMaximum" not in schema and schema.get("maximum", NO_BOUND) >= NO_BOUND
    if name == "limit" and has_cursor and is_unbounded:
        schema["maximum"] = _MAX_CURSOR_LIMIT


def _may_be_empty(leaf: Leaf) -> bool:
    """Whether the file shows or says that an id may be sent empty, which is the same as leaving it out."""
    is_shown = "" in (leaf.schema.get("default"), *leaf.examples)
    is_said = not leaf.required and _EMPTY.search(leaf.schema.get("description", ""))
    return leaf.place != "path" and "format" not in leaf.schema and bool(is_shown or is_said)


def _cannot_be_cleared(field: Field, target: OurOperation) -> bool:
    is_optional_text = target.kind == "Conversation" and field.name == "name"
    return not is_optional_text and ("minLength" in field.schema or type_of(field.schema) == "boolean")


def _refuse_null(schema: Node) -> None:
    if isinstance(schema.get("type"), list) and (types := [each for each in schema["type"] if each != "null"]):
        schema["type"] = types


def _make_uuid(schema: Node) -> None:
    schema.setdefault("type", "string")
    schema["format"] = "uuid"
