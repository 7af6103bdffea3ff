"""Swagger 2.0 and OpenAPI 3.x operations, in one form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from mockserver.errors import MockServerError
from mockserver.openapi.contract import EVENT_STREAM, FORM, JSON, METHODS
from mockserver.services.evoai.adoption.router import VERB_AFTER_PARAMETER
from mockserver.services.evoai.adoption.schemas import Node, Schemas, expect, type_of
from mockserver.services.evoai.adoption.source import ContractFile, TooLarge

MAX_OPERATIONS = 1000
RECURSION_LEVELS = (5, 2, 1)  # the first that fits is used
URLENCODED = "application/x-www-form-urlencoded"
WITH_FILE = " (multipart)"  # ends the label of the second of two endpoints

_TEXT = re.compile("text|content|body", re.IGNORECASE)
_PLACES = ("path", "query", "header", "cookie", "body", "formData")
_SEPARATORS = {"csv": ",", "ssv": " ", "tsv": "\t", "pipes": "|", "spaceDelimited": " ", "pipeDelimited": "|"}
_ROOT = re.compile(r"(/(?:api|public|open|rest|external))*/v[0-9][^/{]*(?=/)")
_PARAMETER = re.compile(r"\{([^{}/]+)\}")


class Failure(NamedTuple):
    text: str  # its description and examples, where error codes are named
    schema: Node | None


@dataclass(eq=False)
class Endpoint:
    """One operation of the vendor's. One that takes either a text or a file is two endpoints."""

    method: str
    path: str
    label: str
    operation_id: str
    summary: str
    prose: str  # all that names its subject: the summary, the tags and the operationId
    scheme: str
    parameters: list[Node]
    is_deprecated: bool = False
    status: int = 200
    reply: Node | None = None
    frame: Node | None = None
    streams: bool = False
    only_streams: bool = False
    failures: dict[str, Failure] = field(default_factory=dict)
    media: str | None = None
    body: Node | None = None
    body_required: bool = False

    @property
    def path_names(self) -> list[str]:
        return _PARAMETER.findall(self.path)


class Description(NamedTuple):
    title: str
    base_path: str
    endpoints: list[Endpoint]
    skipped: list[str]  # paths that the router cannot hold


def describe(path: Path) -> Description:
    source = ContractFile(path)
    for levels in RECURSION_LEVELS[:-1] if source.recursive else ():
        try:
            return _Reader(source).read(levels)
        except TooLarge:
            continue
    return _Reader(source).read(RECURSION_LEVELS[-1])


def is_json(media: str | None) -> bool:
    return media is not None and (media == JSON or media.endswith("+json"))


class _Reader:
    def __init__(self, source: ContractFile) -> None:
        self._source = source
        self._top = source.data
        self._schemas = Schemas()
        self._templates: dict[str, str] = {}

    def read(self, levels: int) -> Description:
        paths = {path: item for path, item in self._source.paths(levels).items() if not path.startswith("x-")}
        prefix, base_path = self._prefix(list(paths))
        endpoints: dict[str, Endpoint] = {}
        skipped = []
        for path, item in paths.items():
            parts = VERB_AFTER_PARAMETER.sub("}", prefix + path).split("/")
            if any(set(part) & set("{}?#") and not _PARAMETER.fullmatch(part) for part in parts):
                skipped.append(path)
                continue
            for method in METHODS if isinstance(item, dict) else ():
                try:
                    for endpoint in self._endpoints(method, prefix, path, item) if method in item else ():
                        if endpoints.setdefault(endpoint.label, endpoint) is not endpoint:
                            raise MockServerError(f"the same operation as {endpoint.label}; keep one")
                except TooLarge as error:
                    raise TooLarge(f"{self._source.document.name}: {error}") from None
                except MockServerError as error:
                    self._source.document.report(("paths", path, method), str(error))
            if len(endpoints) > MAX_OPERATIONS:
                raise MockServerError(f"{self._source.document.name}: more than {MAX_OPERATIONS} operations")
        self._source.document.raise_problems()
        info = self._top.get("info")
        title = str(info.get("title") or "") if isinstance(info, dict) else ""
        return Description(title, base_path, list(endpoints.values()), skipped)

    def _prefix(self, paths: list[str]) -> tuple[str, str]:
        """What comes before the file's paths, and what clients' base URLs end in."""
        url = str(self._top.get("basePath") or "")
        if isinstance(servers := self._top.get("servers"), list) and servers and isinstance(servers[0], dict):
            url, variables = str(servers[0].get("url", "")), servers[0].get("variables")
            for name, variable in variables.items() if isinstance(variables, dict) else ():
                url = url.replace(f"{{{name}}}", str(variable.get("default", "")) if isinstance(variable, dict) else "")
            url = re.sub(r"^(?:[^/]*//[^/]*|[^/]*)", "", url[:2000])
        prefix = f"/{url.strip('/')}".rstrip("/")
        roots = [root[0] for path in paths if (root := _ROOT.match(path))]
        if 2 * len(roots) > len(paths):
            return prefix, prefix + max(dict.fromkeys(roots), key=roots.count)
        return (prefix or "/v1",) * 2  # the platform's documented base URL

    def _endpoints(self, method: str, prefix: str, path: str, item: Node) -> Iterator[Endpoint]:
        spec = expect(item[method], dict, "an operation")
        names = _PARAMETER.findall(prefix + path)
        if not path.startswith("/") or len(set(names)) < len(names):
            raise MockServerError("a path must start with a slash, and name each parameter once")
        # Paths that differ only in their parameters' names are one route, under the first one's names.
        whole = self._templates.setdefault(_PARAMETER.sub("{}", prefix + path), prefix + path)
        given = {}
        for each in (
            each for owner in (item, spec) for each in expect(owner.get("parameters") or [], list, "parameters")
        ):
            if not {"name", "in"} <= expect(each, dict, "a parameter").keys():
                raise MockServerError('a parameter needs "name" and "in"')
            if each["in"] not in _PLACES:
                raise MockServerError(f'a parameter is in "{each["in"]!s:.40}"; expected one of: {", ".join(_PLACES)}')
            given[str(each["in"]), str(each["name"])] = each
        parameters = [
            self._parameter(
                given.get(("path", old), {"in": "path", "type": "string"}) | {"name": new, "required": True}
            )
            for old, new in zip(names, _PARAMETER.findall(whole), strict=True)
        ]
        parameters += [
            spread
            for (place, name), each in given.items()
            if place == "query"
            or (place == "header" and name.lower() not in ("authorization", "content-type", "accept"))
            for spread in self._spread(each)
        ]
        ways = spec.get("security", self._top.get("security"))
        scheme = (
            " ".join(name for way in ways if isinstance(way, dict) for name in way) if isinstance(ways, list) else ""
        )
        operation_id, summary = str(spec.get("operationId") or ""), str(spec.get("summary") or "")
        prose = normalize("NFC", f"{summary} {spec.get('tags') or ''} {operation_id}"[:500])
        label = f"{method.upper()} {whole}"
        endpoint = Endpoint(method.upper(), whole, label, operation_id, summary, prose, scheme, parameters)
        endpoint.is_deprecated = spec.get("deprecated") is True
        self._read_responses(endpoint, spec)
        content, endpoint.body_required = self._request_content(spec, list(given.values()))
        usable = [media for media in content if is_json(media)][:1] + [media for media in content if media == FORM]
        if not content:
            yield endpoint
        for index, media in enumerate(usable or [each for each in content if each == URLENCODED] or list(content)[:1]):
            body = self._schemas.for_request(content[media].get("schema"))
            for part in body.get("properties", {}).values() if media == FORM else ():
                if "contentMediaType" in part or not part:  # how OpenAPI 3.1 writes a file
                    part |= {"type": "string", "format": "binary"}
            textual = self._without_file(body) if usable == [FORM] else None
            if textual:
                yield replace(endpoint, media=media, body=textual)
            yield replace(endpoint, media=media, body=body, label=label + WITH_FILE if index or textual else label)

    def _without_file(self, form: Node) -> Node | None:
        """The rest of a form that takes either a file or a text."""
        parts = form.get("properties", {})
        rest = {name: part for name, part in parts.items() if part.get("format") != "binary"}
        is_optional = len(rest) < len(parts) and rest.keys() >= set(form.get("required", ()))
        if is_optional and any(_TEXT.search(name) for name in rest):
            return self._schemas.for_request(form | {"properties": rest})
        return None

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

    def _read_responses(self, endpoint: Endpoint, spec: Node) -> None:
        successes = {}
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
                part = next((part for media, part in content.items() if is_json(media)), {})
                examples = [owner.get(key) for owner in (response, part) for key in ("example", "examples")]
                schema = self._schemas.for_reply(part["schema"]) if "schema" in part else None
                endpoint.failures[status] = Failure(f"{response.get('description', '')} {examples}"[:5000], schema)
        endpoint.status = min(successes, default=204 if endpoint.method == "DELETE" else 200)
        content = successes.get(endpoint.status, {}) if endpoint.status != 204 else {}
        whole = next((part for media, part in content.items() if is_json(media)), None)
        endpoint.reply = None if whole is None else self._schemas.for_reply(whole.get("schema"))
        endpoint.streams = EVENT_STREAM in content
        endpoint.only_streams = endpoint.streams and whole is None
        if endpoint.streams and content[EVENT_STREAM] is not whole:
            part = content[EVENT_STREAM]
            frame = self._schemas.for_reply(part.get("itemSchema", part.get("schema")))
            frame = frame.get("items", frame)
            is_wrapped = type_of(frame.get("properties", {}).get("data", {})) == "string"  # it describes SSE itself
            endpoint.frame = frame if frame.get("properties") and not is_wrapped else None

    def _media(self, spec: Node, key: str) -> list[str]:
        return [_bare(each) for each in expect(spec.get(key, self._top.get(key)) or [], list, f'"{key}"')]


def _content(owner: Node) -> dict[str, Node]:
    parts = expect(owner.get("content") or {}, dict, '"content"').items()
    content = {_bare(media): expect(part or {}, dict, "a media type") for media, part in parts}
    return {JSON: content[JSON]} | content if JSON in content else content


def _bare(media: Any) -> str:
    name = str(media).partition(";")[0].strip().lower()
    return JSON if name == "*/*" else name
