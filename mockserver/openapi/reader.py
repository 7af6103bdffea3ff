"""Reads a Swagger 2.0 or OpenAPI 3.x file into operations, in the OpenAPI 3.1 that our own contracts are written in."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mockserver.documents.schema import type_of
from mockserver.errors import MockServerError
from mockserver.openapi.contract import (
    EVENT_STREAM,
    FORM,
    JSON,
    METHODS,
    PATH_PARAMETER,
    URLENCODED,
    Operation,
    is_json,
)
from mockserver.openapi.references import TooLarge
from mockserver.openapi.schemas import Node, Schemas, Tighten, expect
from mockserver.openapi.source import ContractFile

MAX_OPERATIONS = 1000
RECURSION_LEVELS = (5, 2, 1)  # the first that fits is used

_PLACES = ("path", "query", "header", "cookie", "body", "formData")
_SEPARATORS = {"csv": ",", "ssv": " ", "tsv": "\t", "pipes": "|", "spaceDelimited": " ", "pipeDelimited": "|"}
_STYLES = {",": "form", " ": "spaceDelimited", "|": "pipeDelimited"}
_ROOT = re.compile(r"(/(?:api|public|open|rest|external))*/v[0-9][^/{]*(?=/)")
_VERB_AFTER_PARAMETER = re.compile(r"\}:[\w-]+$")


class Description(NamedTuple):
    title: str
    base_path: str  # what clients' base URLs end in
    operations: list[Operation]
    skipped: list[str]  # paths that the router cannot hold


def describe(path: Path, default_base_path: str = "", tighten: Tighten = lambda schema, _: schema) -> Description:
    """Reads a contract. `default_base_path` comes before the paths of a file that names none."""
    source = ContractFile(path)
    for levels in RECURSION_LEVELS[:-1] if source.references.recursive else ():
        with suppress(TooLarge):
            return _Reader(source, default_base_path, tighten).read(levels)
    try:
        return _Reader(source, default_base_path, tighten).read(RECURSION_LEVELS[-1])
    except TooLarge as error:
        raise MockServerError(f"{path}: {error}") from None


class _Reader:
    def __init__(self, source: ContractFile, default_base_path: str, tighten: Tighten) -> None:
        self._source = source
        self._top = source.data
        self._schemas = Schemas(tighten)
        self._prefix, self._base_path = _prefix_and_base_path(source.data, default_base_path)
        self._templates: dict[str, str] = {}

    def read(self, levels: int) -> Description:
        operations: dict[str, Operation] = {}
        skipped = []
        for path, item in self._source.references.inline(self._top["paths"], levels).items():
            if path.startswith("x-"):
                continue
            parts = _VERB_AFTER_PARAMETER.sub("}", self._prefix + path).split("/")
            if any(set(part) & set("{}?#") and not PATH_PARAMETER.fullmatch(part) for part in parts):
                skipped.append(path)
                continue
            for method in [each for each in METHODS if isinstance(item, dict) and each in item]:
                try:
                    operation = self._operation(method, path, item)
                    if operations.setdefault(operation.label, operation) is not operation:
                        raise MockServerError(f"the same operation as {operation.label}; keep one")
                except TooLarge:
                    raise
                except MockServerError as error:
                    self._source.document.report(("paths", path, method), str(error))
            if len(operations) > MAX_OPERATIONS:
                raise MockServerError(f"{self._source.document.name}: more than {MAX_OPERATIONS} operations")
        self._source.document.raise_problems()
        info = self._top.get("info")
        title = str(info.get("title") or "") if isinstance(info, dict) else ""
        return Description(title, self._base_path, list(operations.values()), skipped)

    def _operation(self, method: str, path: str, item: Node) -> Operation:
        raw = expect(item[method], dict, "an operation")
        names = PATH_PARAMETER.findall(self._prefix + path)
        if not path.startswith("/") or len(set(names)) < len(names):
            raise MockServerError("a path must start with a slash, and name each parameter once")
        # Paths that differ only in their parameters' names are one route, under the first one's names.
        whole = self._templates.setdefault(PATH_PARAMETER.sub("{}", self._prefix + path), self._prefix + path)
        given = _parameters_of(item) | _parameters_of(raw)
        parameters = []
        for old, new in zip(names, PATH_PARAMETER.findall(whole), strict=True):
            declared = given.get(("path", old), {"in": "path", "type": "string"})
            parameters.append(self._parameter(declared | {"name": new, "required": True}))
        for (place, name), each in given.items():
            is_header = place == "header" and name.lower() not in ("authorization", "content-type", "accept")
            parameters += self._spread(each) if place == "query" or is_header else []
        ways = raw.get("security", self._top.get("security"))
        spec = {
            "operationId": str(raw.get("operationId") or ""),
            "summary": str(raw.get("summary") or ""),
            "tags": raw.get("tags") or [],
            "deprecated": raw.get("deprecated") is True,
            "security": [way for way in ways if isinstance(way, dict)] if isinstance(ways, list) else [],
            "parameters": [each | _style(each["schema"]) for each in parameters],
            "responses": self._responses(method, raw),
        }
        content, is_required = self._request_content(raw, list(given.values()))
        if content:
            spec["requestBody"] = {"required": is_required, "content": self._bodies(content)}
        return Operation(method, whole, spec)

    def _bodies(self, content: dict[str, Node]) -> dict[str, Node]:
        """The first JSON and the multipart form, or else the one that is easiest to read."""
        usable = [media for media in content if is_json(media)][:1] + [media for media in content if media == FORM]
        bodies = {
            media: {"schema": self._schemas.for_request(content[media].get("schema"))}
            for media in usable or [URLENCODED if URLENCODED in content else next(iter(content))]
        }
        if FORM in bodies:
            for part in bodies[FORM]["schema"].get("properties", {}).values():
                if "contentMediaType" in part or not part:  # how OpenAPI 3.1 writes a file
                    part |= {"type": "string", "format": "binary"}
        return bodies

    def _spread(self, raw: Node) -> list[Node]:
        """An object in the query is a parameter for each of its fields, unless it travels as JSON."""
        whole = self._parameter(raw)
        fields, style = whole["schema"].get("properties"), raw.get("style", "form")
        if not fields or raw["in"] != "query" or "content" in raw or (style == "form" and raw.get("explode") is False):
            return [whole]
        required = whole["schema"]["required"] if whole["required"] else ()
        return [
            whole
            | {"name": f"{whole['name']}[{name}]" if style == "deepObject" else name}
            | {"schema": part, "required": name in required}
            for name, part in fields.items()
        ]

    def _parameter(self, raw: Node) -> Node:
        described = {key: raw[key] for key in ("description", "example") if key in raw}
        inner = next(iter(_content(raw).values()), raw)
        schema = (
            expect(inner["schema"], dict, "a parameter's schema") if "schema" in inner else raw | {"required": False}
        )
        parameter = {"name": str(raw["name"]), "in": raw["in"], "required": raw.get("required") is True}
        parameter["schema"] = self._schemas.for_request(described | schema)
        if type_of(parameter["schema"]) == "array":
            if self._source.is_swagger:
                separator = _SEPARATORS.get(str(raw.get("collectionFormat", "csv")))
            else:
                explodes = raw.get("explode", raw["in"] == "query" and raw.get("style", "form") == "form")
                separator = None if explodes else _SEPARATORS.get(str(raw.get("style")), ",")
            parameter["schema"] |= {"x-separator": separator} if separator else {}
        return parameter

    def _request_content(self, spec: Node, parameters: list[Node]) -> tuple[dict[str, Node], bool]:
        if not self._source.is_swagger:
            body = expect(spec.get("requestBody") or {}, dict, '"requestBody"')
            return _content(body), body.get("required") is True
        consumes = self._media(spec, "consumes")
        if body := next((each for each in parameters if each["in"] == "body"), None):
            media = JSON if JSON in consumes else next(filter(is_json, consumes), JSON)
            return {media: body}, body.get("required") is True
        fields = [self._parameter(each) for each in parameters if each["in"] == "formData"]
        if not fields:
            return {}, False
        required = [each["name"] for each in fields if each["required"]]
        schema = {"properties": {each["name"]: each["schema"] for each in fields}, "required": required}
        has_file = any(each["schema"].get("format") == "binary" for each in fields)
        return {FORM if has_file or FORM in consumes else URLENCODED: {"schema": schema}}, bool(required)

    def _responses(self, method: str, spec: Node) -> dict[str, Node]:
        """The first success, and all the failures."""
        successes, failures = {}, {}
        for status, response in expect(spec.get("responses") or {}, dict, '"responses"').items():
            if not re.fullmatch(r"[245](?:[0-9]{2}|XX)|DEFAULT", status := status.upper()):
                continue
            content = _content(response := expect(response or {}, dict, "a response"))
            if self._source.is_swagger:
                produces = self._media(spec, "produces") or [JSON]
                content = {media: response for media in produces if "schema" in response or media == EVENT_STREAM}
            if status.startswith("2"):
                successes[int(status.replace("X", "0"))] = content
            else:
                failures["default" if status == "DEFAULT" else status] = self._failure(response, content)
        first = min(successes, default=204 if method == "delete" else 200)
        return {str(first): self._success({} if first == 204 else successes.get(first, {})), **failures}

    def _failure(self, response: Node, content: dict[str, Node]) -> Node:
        """The examples join the description, because error codes are named in both."""
        media = next(filter(is_json, content), JSON)
        part = content.get(media, {})
        examples = [owner.get(key) for owner in (response, part) for key in ("example", "examples")]
        described = {media: {"schema": self._schemas.for_reply(part["schema"])}} if "schema" in part else {}
        return {"description": f"{response.get('description', '')} {examples}"[:5000], "content": described}

    def _success(self, content: dict[str, Node]) -> Node:
        described: dict[str, Node] = {}
        if media := next(filter(is_json, content), None):
            described[media] = {"schema": self._schemas.for_reply(content[media].get("schema"))}
        if (stream := content.get(EVENT_STREAM)) is not None:
            described[EVENT_STREAM] = {}
            if not media or stream is not content[media]:  # Swagger has one schema for both, and it is the JSON's
                event = self._schemas.for_reply(stream.get("itemSchema", stream.get("schema")))
                described[EVENT_STREAM] = {"itemSchema": event.get("items", event)}
        return {"content": described}

    def _media(self, spec: Node, key: str) -> list[str]:
        return [_bare(each) for each in expect(spec.get(key, self._top.get(key)) or [], list, f'"{key}"')]


def _prefix_and_base_path(top: Node, default: str) -> tuple[str, str]:
    """What comes before the file's paths, and what clients' base URLs end in."""
    url = str(top.get("basePath") or "")
    if isinstance(servers := top.get("servers"), list) and servers and isinstance(servers[0], dict):
        url = str(servers[0].get("url", ""))
        if isinstance(variables := servers[0].get("variables"), dict):
            for name, variable in variables.items():
                url = url.replace(f"{{{name}}}", str(variable.get("default", "")) if isinstance(variable, dict) else "")
        url = re.sub(r"^(?:[^/]*//[^/]*|[^/]*)", "", url[:2000])
    prefix = f"/{url.strip('/')}".rstrip("/")
    paths = [path for path in top["paths"] if not path.startswith("x-")]
    roots = [root[0] for path in paths if (root := _ROOT.match(path))]
    if 2 * len(roots) > len(paths):
        return prefix, prefix + max(dict.fromkeys(roots), key=roots.count)
    return prefix or default, prefix or default


def _parameters_of(owner: Node) -> dict[tuple[str, str], Node]:
    """The parameters of a path or an operation, by place and name."""
    given = {}
    for each in expect(owner.get("parameters") or [], list, "parameters"):
        if not {"name", "in"} <= expect(each, dict, "a parameter").keys():
            raise MockServerError('a parameter needs "name" and "in"')
        if each["in"] not in _PLACES:
            raise MockServerError(f'a parameter is in "{each["in"]!s:.40}"; expected one of: {", ".join(_PLACES)}')
        given[str(each["in"]), str(each["name"])] = each
    return given


def _style(schema: Node) -> Node:
    return {"style": _STYLES[schema["x-separator"]], "explode": False} if schema.get("x-separator") in _STYLES else {}


def _content(owner: Node) -> dict[str, Node]:
    parts = expect(owner.get("content") or {}, dict, '"content"').items()
    content = {_bare(media): expect(part or {}, dict, "a media type") for media, part in parts}
    return {JSON: content[JSON]} | content if JSON in content else content


def _bare(media: Any) -> str:
    name = str(media).partition(";")[0].strip().lower()
    return JSON if name == "*/*" else name
