"""The checks that come before a handler. `service.py` has their order."""

from collections.abc import Mapping
from typing import Any

from mockserver.documents.schema import Problem, Schema
from mockserver.errors import did_you_mean
from mockserver.openapi.contract import FORM, JSON, URLENCODED, Contract, Operation, is_json
from mockserver.openapi.inputs import Unreadable, check_fields, outline_form, read_form, read_json, read_query
from mockserver.runtime.exchange import Exchange
from mockserver.services.evoai.errors import ApiError, invalid
from mockserver.services.evoai.handlers.call import Call
from mockserver.services.evoai.handlers.mistakes import blame_wrong_kinds
from mockserver.services.evoai.model import MAX_FILE_BYTES, MEGABYTE, Key
from mockserver.services.evoai.state import State

MAX_BODY_BYTES = MAX_FILE_BYTES + MEGABYTE
AGENT_KEY = "agentKey"

NO_FIELDS = Schema({"type": "object", "properties": {}, "additionalProperties": False})


def unrouted(contract: Contract, exchange: Exchange) -> ApiError:
    if exchange.route is not None:
        return ApiError("method_not_allowed", f"this path takes {', '.join(exchange.route.operations)}")
    path = exchange.path
    if contract.match(f"/v1{path}")[0]:
        return ApiError("not_found", "the path lacks /v1; the base URL must end in /v1")
    if path.startswith("/v1/v1/"):
        return ApiError("not_found", "the path has /v1 twice; the base URL already ends in /v1")
    if path.endswith("/") and contract.match(path.rstrip("/"))[0]:
        return ApiError("not_found", "no such path; leave out the trailing slash")
    if name := contract.malformed_id(path):
        return ApiError("not_found", f"{name} in the path is not a UUID")
    paths = dict.fromkeys(operation.path for operation in contract.operations.values())
    return ApiError("not_found", f"no such path{did_you_mean(path, paths, or_list=False)}")


def key_of(state: State, exchange: Exchange) -> Key | None:
    return state.keys().by_id.get(exchange.headers.get(b"authorization", b"")[7:].decode("latin-1"))


def authenticate(state: State, exchange: Exchange, path: Mapping[str, str], *, as_agent: bool) -> Call:
    if path:
        blame_wrong_kinds(state, exchange, path)
    if not exchange.headers.get(b"authorization", b"").startswith(b"Bearer "):
        raise ApiError("invalid_api_key", 'send the header "Authorization: Bearer <key>"')
    key = key_of(state, exchange)
    if key is None:
        raise ApiError("invalid_api_key", "the fixtures have no such key")
    if (key.agent_id is not None) != as_agent:
        needed, sent = ("an agent", "a knowledge") if as_agent else ("a knowledge", "an agent")
        raise ApiError("invalid_api_key", f"this route needs {needed} key, but {sent} key was sent")
    call = Call(state, state.workspaces().by_id[key.workspace_id], path, exchange)
    if key.agent_id is not None:
        call.agent = state.agents().by_id[key.agent_id]
        if not call.agent.api_enabled and state.heeds_switches:
            raise ApiError("api_disabled", f'the agent "{call.agent.name}" has its API switched off')
    elif "knowledge_base_id" in path:
        base = state.bases(key.workspace_id).by_id.get(path["knowledge_base_id"])
        if base and not base.api_enabled and state.heeds_switches:
            raise ApiError("api_disabled", f'the knowledge base "{base.name}" has its API switched off')
    return call


def check_query(operation: Operation, query: bytes) -> tuple[dict[str, Any], list[Problem]]:
    """The query's values, with the contract's defaults, and its problems."""
    if is_previous_version(operation):
        return {}, []
    try:
        values, problems = check_fields(read_query(query), operation.query)
    except Unreadable as error:
        return {}, [Problem((), "", str(error))]
    defaults = {name: part["default"] for name, part in operation.query.properties.items() if "default" in part}
    return defaults | values, problems


def check_body(operation: Operation, exchange: Exchange) -> tuple[Any, list[Problem]]:
    schema, media = operation.body or NO_FIELDS, operation.media or JSON
    if exchange.oversized:
        files = tuple(name for name, part in schema.properties.items() if part.get("format") == "binary")
        raise invalid([Problem(files[:1], "fileSize", f"the body is larger than {MAX_BODY_BYTES} bytes")])
    if not exchange.body and not operation.body_required:
        # Generators often forget to mark a body as required; its required fields still are.
        return {}, schema.problems({}) if schema.definition.get("required") else []
    try:
        if media == FORM:
            fields = read_form(exchange.headers.get(b"content-type", b""), exchange.body)
            exchange.form = outline_form(fields)  # the journal may not keep so large a body
            return check_fields(fields, schema)
        if exchange.body and media_of(exchange) != media and "*" not in media:
            if operation.body is None:
                advice = "".join(f'; the key "{name}" belongs in the query' for name in operation.query.properties)
                raise Unreadable(f"this operation takes no body{advice}")
            raise Unreadable(f'send the header "Content-Type: {media}"')
        if is_json(media):
            values = read_json(exchange.body)
            return values, schema.problems(values)
        return check_fields(read_query(exchange.body), schema) if media == URLENCODED else ({}, [])
    except Unreadable as error:
        raise ApiError("invalid_request", str(error)) from None


def media_of(exchange: Exchange) -> str:
    return exchange.headers.get(b"content-type", b"").decode("latin-1").partition(";")[0].strip().lower()


def is_previous_version(operation: Operation) -> bool:
    return "x-previous-version" in operation.spec
