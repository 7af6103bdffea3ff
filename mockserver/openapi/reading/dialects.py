"""Parameters, bodies and responses, as OpenAPI 3 and Swagger 2.0 each write them."""

from contextlib import suppress
from typing import Any

from mockserver.errors import MockServerError
from mockserver.openapi.contract import EVENT_STREAM, FORM, JSON, URLENCODED, is_json
from mockserver.openapi.inputs import AS_JSON
from mockserver.openapi.reading.declarations import Content, Parameter, Response, Style, bare, by_media
from mockserver.openapi.reading.graph import RuleGraph
from mockserver.openapi.reading.source import ContractFile, expect
from mockserver.openapi.rules import SchemaRule
from mockserver.openapi.schemas import Node

_PLACES = ("path", "query", "header", "cookie", "body", "formData")
_STYLES_BY_FORMAT = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}


class OpenApi:
    def __init__(self, source: ContractFile, graph: RuleGraph) -> None:
        self._source = source
        self._graph = graph

    def parameters_of(self, owner: Node) -> dict[tuple[str, str], Node]:
        """The parameters of a path or an operation, by place and name."""
        given = {}
        for written in expect(owner.get("parameters") or [], list, "parameters"):
            raw = self._source.resolved(written, "a parameter")
            if not {"name", "in"} <= raw.keys():
                raise MockServerError('a parameter needs "name" and "in"')
            if raw["in"] not in _PLACES:
                raise MockServerError(f'a parameter is in "{raw["in"]!s:.40}"; expected one of: {", ".join(_PLACES)}')
            given[raw["in"], str(raw["name"]).lower() if raw["in"] == "header" else str(raw["name"])] = raw
        return given

    def parameter(self, raw: Node) -> Parameter:
        notes = {key: raw[key] for key in ("description", "example") if raw.get(key) is not None}
        rule, style = self._rule_and_style(raw)
        is_required, may_be_empty, may_be_unescaped = (
            raw.get(key) is True for key in ("required", "allowEmptyValue", "allowReserved")
        )
        return Parameter(str(raw["name"]), raw["in"], is_required, rule, style, notes, may_be_empty, may_be_unescaped)

    def bodies(self, operation: Node, parameters: list[Node]) -> tuple[dict[str, Content], bool]:
        """The request's bodies by media type, and whether one is required."""
        body = self._source.resolved(operation.get("requestBody") or {}, '"requestBody"')
        content = self._content(body)
        return content, bool(content) and body.get("required") is True

    def answer(self, operation: Node, response: Node) -> Response:
        return Response(str(response.get("description") or ""), self._content(response), self._headers(response))

    def security_schemes(self) -> Node:
        top = self._source.data
        components = top["components"] if isinstance(top.get("components"), dict) else {}
        written = components.get("securitySchemes") or top.get("securityDefinitions")
        schemes = {}
        for name, scheme in written.items() if isinstance(written, dict) else ():
            with suppress(MockServerError):
                schemes[name] = self._source.resolved(scheme, "a security scheme")
        return schemes

    def _rule_and_style(self, raw: Node) -> tuple[SchemaRule, Style]:
        for media, content in self._content(raw).items():
            return content.rule or SchemaRule(), Style(AS_JSON if is_json(media) else "simple", False)
        schema = raw.get("schema", raw | {"required": False})
        return self._graph.rule(schema), _style(raw, "form" if raw["in"] in ("query", "cookie") else "simple")

    def _content(self, owner: Node) -> dict[str, Content]:
        content = []
        for media, written in expect(owner.get("content") or {}, dict, '"content"').items():
            part = self._source.resolved(written or {}, "a media type")
            schema = part.get("itemSchema", part.get("schema"))
            rule = None if schema is None else self._graph.rule(schema)
            encodings = _encodings(part)
            content.append((media, Content(rule, self._examples(part), _field_styles(encodings), encodings)))
        if "x-messages" in owner:  # what a WebSocket sends
            content.append((JSON, Content(self._graph.rule(owner["x-messages"]), {}, {})))
        return by_media(content)

    def _examples(self, part: Node) -> dict[str, Any]:
        """A broken example is left out, because no request or reply depends on it."""
        examples = {"example": part["example"]} if "example" in part else {}
        for name, written in part["examples"].items() if isinstance(part.get("examples"), dict) else ():
            with suppress(MockServerError):
                example = self._source.resolved(written, "an example")
                if example.keys() & {"value", "dataValue"}:
                    examples[name] = example.get("value", example.get("dataValue"))
        return examples

    def _headers(self, response: Node) -> dict[str, Parameter]:
        headers = {}
        for name, written in response["headers"].items() if isinstance(response.get("headers"), dict) else ():
            with suppress(MockServerError):  # the operation can be served without it
                raw = self._source.resolved(written, "a header")
                headers[name.lower()] = self.parameter(raw | {"name": name, "in": "header"})
        return headers


class Swagger(OpenApi):
    def bodies(self, operation: Node, parameters: list[Node]) -> tuple[dict[str, Content], bool]:
        consumes = self._media(operation, "consumes")
        forms = [bare(media) for media in consumes if bare(media) in (FORM, URLENCODED)]
        if body := next((each for each in parameters if each["in"] == "body"), None):
            content = Content(self._graph.rule(body.get("schema")), {}, {})
            others = [media for media in consumes if bare(media) not in forms]
            return by_media((media, content) for media in others or [JSON]), body.get("required") is True
        written = [each for each in parameters if each["in"] == "formData"]
        return self._form(written, forms) if written else ({}, False)

    def _form(self, written: list[Node], forms: list[str]) -> tuple[dict[str, Content], bool]:
        """The body that an operation's `formData` parameters make up, and whether it is required."""
        fields = [self.parameter(each) for each in written]
        required = [each.name for each in fields if each.required]
        schemas = {each.name: _as_schema(raw) for each, raw in zip(fields, written, strict=True)}
        rule = self._graph.rule({"properties": schemas, "required": required})
        if any(each.get("type") == "file" for each in written):
            forms = [FORM]
        content = Content(rule, {}, {each.name: each.style for each in fields})
        return by_media((media, content) for media in forms or [URLENCODED]), bool(required)

    def answer(self, operation: Node, response: Node) -> Response:
        produces = self._media(operation, "produces") or [JSON]
        rule = self._graph.rule(response["schema"]) if response.get("schema") is not None else None
        examples = response["examples"] if isinstance(response.get("examples"), dict) else {}
        examples = {bare(media): value for media, value in examples.items()}
        content = {}
        for written in produces:
            media = bare(written)
            example = {"example": examples[media]} if media in examples else {}
            # Swagger has one schema for all media types, and beside JSON it is not the stream's.
            is_described = media != EVENT_STREAM or not any(is_json(bare(each)) for each in produces)
            if rule or example or media == EVENT_STREAM:
                content[written] = Content(rule if is_described else None, example, {})
        return Response(str(response.get("description") or ""), by_media(content.items()), self._headers(response))

    def _rule_and_style(self, raw: Node) -> tuple[SchemaRule, Style]:
        written = str(raw.get("collectionFormat", "csv"))
        plain = "simple" if raw["in"] in ("path", "header") else "form"
        return self._graph.rule(_as_schema(raw)), Style(_STYLES_BY_FORMAT.get(written, plain), written == "multi")

    def _media(self, operation: Node, key: str) -> list[str]:
        return [str(each) for each in expect(operation.get(key, self._source.data.get(key)) or [], list, f'"{key}"')]


def _as_schema(parameter: Node) -> Any:
    return parameter.get("schema", parameter | {"required": False})


def _style(raw: Node, usual: str) -> Style:
    name = str(raw.get("style") or usual)
    return Style(name, raw.get("explode", name == "form") is True)


def _encodings(part: Node) -> dict[str, Node]:
    written = part["encoding"] if isinstance(part.get("encoding"), dict) else {}
    return {name: encoding for name, encoding in written.items() if isinstance(encoding, dict)}


def _field_styles(encodings: dict[str, Node]) -> dict[str, Style]:
    styles = {}
    for name, encoding in encodings.items():
        if encoding.keys() & {"style", "explode"}:
            styles[name] = _style(encoding, "form")
        elif is_json(bare(encoding.get("contentType"))):
            styles[name] = Style(AS_JSON, False)
    return styles
