"""A user's contract as operations to serve, in the OpenAPI 3.1 that our own contracts are written in."""

import re
from pathlib import Path
from typing import NamedTuple

from mockserver.documents import collection_paused
from mockserver.documents.schema import Schema, type_of
from mockserver.openapi.composed import ComposedSchema
from mockserver.openapi.contract import EVENT_STREAM, FORM, PATH_PARAMETER, URLENCODED, Checks, Operation, is_json
from mockserver.openapi.inputs import AS_JSON, EMPTY, style_marks
from mockserver.openapi.reading.declarations import Content, Declaration, Parameter, Response, Style, spread
from mockserver.openapi.reading.operations import Declarations, Precheck, read_declarations
from mockserver.openapi.rules import ANYTHING, NOTHING, SchemaRule, Side, merge
from mockserver.openapi.schemas import Node
from mockserver.openapi.views import Views

OTHER_MEDIA = "x-other-media"  # on a success that is neither JSON nor a stream: its media types

_ROUTABLE_SEGMENT = re.compile(r"(?:\{[^{}/]+\})?[^{}?#]*")
_OPENAPI_STYLES = ("simple", "label", "matrix", "form", "spaceDelimited", "pipeDelimited", "deepObject")


class Description(NamedTuple):
    title: str
    base_path: str  # what clients' base URLs end in
    operations: list[Operation]  # one that could not be read has a `problem`
    skipped: list[str]  # paths that the router cannot hold
    unreadable: list[str]  # the problem of each path whose operations are not known


@collection_paused()
def describe(
    path: Path, default_base_path: str = "", *, strict: bool = False, vet: Precheck | None = None
) -> Description:
    """Reads a contract. `default_base_path` comes before the paths of a file that names no server.

    With `strict`, a request has no fields but those that the file names, and its integers fit their formats.
    """
    return description_of(read_declarations(path, default_base_path, vet), strict=strict)


def description_of(declared: Declarations, *, strict: bool = False) -> Description:
    routable = [each.disabled() if each.problem else each for each in declared.operations if _is_routable(each.path)]
    skipped = {each.written_path: None for each in declared.operations if not _is_routable(each.path)}
    builder = _Builder(Views([rule for each in routable for rule in _viewed(each)], strict=strict), strict)
    operations = [builder.operation(each) for each in routable]
    return Description(declared.title, declared.base_path, operations, list(skipped), declared.unreadable)


def _is_routable(path: str) -> bool:
    return all(map(_ROUTABLE_SEGMENT.fullmatch, path.split("/")))


def _viewed(declared: Declaration) -> list[SchemaRule]:
    contents = [*declared.bodies.values(), *declared.success.values()]
    return [*{each.rule for each in contents if each.rule}, *(each.rule for each in declared.parameters)]


class _Builder:
    def __init__(self, views: Views, strict: bool) -> None:
        self._views = views
        self._strict = strict
        self._failures: dict[SchemaRule, Schema] = {}  # most operations share theirs

    def operation(self, declared: Declaration) -> Operation:
        checks = Checks()
        spec: Node = {
            "operationId": declared.id,
            "summary": declared.summary,
            "tags": declared.tags,
            "deprecated": declared.deprecated,
            **declared.bases,
            "security": declared.security,
            "parameters": self._parameters(declared, checks),
            "responses": {str(declared.status): self._success(declared, checks)},
        }
        for status, answer in declared.answers.items():
            if status[0] in "45" or (status == "default" and not declared.default_is_success):
                spec["responses"][status] = self._failure(status, answer, checks)
        if declared.bodies:
            spec["requestBody"] = {"required": declared.body_required, "content": self._bodies(declared, checks)}
        operation = Operation(declared.method, declared.path, spec, checks)
        operation.problem, operation.written_path = declared.problem, declared.written_path
        return operation

    def _schema(self, rule: SchemaRule, side: Side, view: Node | None = None) -> Schema:
        return ComposedSchema(self._views.view(rule, side) if view is None else view, rule, side, strict=self._strict)

    def _parameters(self, declared: Declaration, checks: Checks) -> list[Node]:
        parameters = [each for whole in declared.parameters for each in spread(whole)]
        if declared.problem:
            names = dict.fromkeys(PATH_PARAMETER.findall(declared.path))
            parameters = [Parameter(name, "path", True, ANYTHING, Style("simple", False), {}) for name in names]
        specs = [self._parameter(each) for each in parameters]
        for place in ("path", "query", "header", "cookie"):
            here = [each for each in parameters if each.place == place]
            own = {"required": [each.name for each in here if each.required]}
            rule = SchemaRule(own, properties={each.name: each.rule for each in here})
            rule.singles["additionalProperties"] = NOTHING
            views = {each["name"]: each["schema"] for each in specs if each["in"] == place}
            view = own | {"properties": views, "additionalProperties": False}
            checks.parameters[place] = self._schema(rule, Side.REQUEST, view)
        return specs

    def _parameter(self, parameter: Parameter) -> Node:
        view = parameter.notes | self._views.view(parameter.rule, Side.REQUEST)
        view |= style_marks(view, *parameter.style) | ({EMPTY: True} if parameter.may_be_empty else {})
        spec = {"name": parameter.name, "in": parameter.place, "required": parameter.required, "schema": view}
        name, explodes = parameter.style
        is_plain = type_of(view) not in ("array", "object") and name not in ("label", "matrix")
        return spec if is_plain or name not in _OPENAPI_STYLES else spec | {"style": name, "explode": explodes}

    def _bodies(self, declared: Declaration, checks: Checks) -> dict[str, Node]:
        """Shows the first JSON and the multipart form, or else the body that is easiest to read. All are checked."""
        media = [*[each for each in declared.bodies if is_json(each)][:1], *declared.bodies.keys() & {FORM}]
        media = media or [URLENCODED if URLENCODED in declared.bodies else next(iter(declared.bodies))]
        alike: dict[SchemaRule | None, Schema] = {}
        for each, content in declared.bodies.items():
            if each in (FORM, URLENCODED):
                checks.bodies[each] = self._form(content, has_files=each == FORM)
            else:
                alike[content.rule] = alike.get(content.rule) or self._schema(content.rule or ANYTHING, Side.REQUEST)
                checks.bodies[each] = alike[content.rule]
        return {each: _shown_body(checks.bodies[each], declared.bodies[each]) for each in media}

    def _form(self, content: Content, *, has_files: bool) -> Schema:
        rule = content.rule or ANYTHING
        view = self._views.view(rule, Side.REQUEST)
        for name, part in view.get("properties", {}).items():
            style = content.styles.get(name)
            file = part.get("items", part)
            if has_files and _is_file(file) and not (style and style.name == AS_JSON):
                file |= {"type": file.get("type", "string"), "format": "binary"}
            elif style:
                part |= style_marks(part, *style)
        return self._schema(rule, Side.REQUEST, view)

    def _success(self, declared: Declaration, checks: Checks) -> Node:
        content, described = declared.success, Node()
        checks.replies[str(declared.status)] = None
        if media := next(filter(is_json, content), None):
            schema = checks.replies[str(declared.status)] = self._schema(content[media].rule or ANYTHING, Side.REPLY)
            described[media] = {"schema": schema.definition} | _examples(content[media])
        if stream := content.get(EVENT_STREAM):
            described[EVENT_STREAM] = _examples(stream)
            if stream.rule:
                checks.event = self._schema(SchemaRule(all_of=event_rules(stream.rule)), Side.REPLY)
                described[EVENT_STREAM]["itemSchema"] = checks.event.definition
        return {"content": described} | ({OTHER_MEDIA: list(content)} if content and not described else {})

    def _failure(self, status: str, answer: Response, checks: Checks) -> Node:
        """The examples join the description, because error codes are named in both."""
        media, described = answer.json_media, {}
        checks.replies[status] = None
        if media and (rule := answer.content[media].rule):
            self._failures[rule] = checks.replies[status] = self._failures.get(rule) or self._schema(rule, Side.REPLY)
            described[media] = {"schema": self._failures[rule].definition}
        examples = answer.content[media].examples if media else {}
        return {"description": f"{answer.description} {examples or ''}"[:5000], "content": described}


def event_rules(stream: SchemaRule) -> list[SchemaRule]:
    """A file describes a stream as a list of events, as one event, or as its lines with JSON in `data`."""
    event = merge((stream,), Side.REPLY).items or (stream,)
    data = merge(event, Side.REPLY).properties.get("data", ())
    return [each.singles["contentSchema"] for each in data if "contentSchema" in each.singles] or list(event)


def _shown_body(schema: Schema, content: Content) -> Node:
    styles = {name: style for name, style in content.styles.items() if style.name in _OPENAPI_STYLES}
    lists = [name for name in styles if type_of(schema.properties.get(name)) in ("array", "object")]
    encoding = {name: {"style": styles[name].name, "explode": styles[name].explodes} for name in lists}
    return {"schema": schema.definition} | _examples(content) | ({"encoding": encoding} if encoding else {})


def _is_file(part: Node) -> bool:
    """OpenAPI 3.1 writes a file as a schema with a media type, or with nothing at all."""
    is_raw = "contentMediaType" in part and "contentEncoding" not in part and not is_json(part["contentMediaType"])
    return is_raw or part.keys() <= {"description"}


def _examples(content: Content) -> Node:
    return (
        {"examples": {name: {"value": value} for name, value in content.examples.items()}} if content.examples else {}
    )
