"""What a contract declares about one operation."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mockserver.openapi.contract import JSON, is_json
from mockserver.openapi.rules import Merged, SchemaRule, Side, merge
from mockserver.openapi.schemas import Node

_USUAL_CHARSETS = ("charset=utf-8", "charset=utf8")


class Style(NamedTuple):
    """How a parameter or a form's field is written, in OpenAPI 3's words."""

    name: str = "form"
    explodes: bool = True


class Parameter(NamedTuple):
    name: str
    place: str  # path, query, header or cookie
    required: bool
    rule: SchemaRule
    style: Style
    notes: Node  # its description and example
    may_be_empty: bool = False
    may_be_unescaped: bool = False


class Content(NamedTuple):
    """A body in one media type."""

    rule: SchemaRule | None
    examples: dict[str, Any]  # values by name
    styles: dict[str, Style]  # of a form's fields
    encodings: Mapping[str, Node] = {}  # of a form's fields, as written
    versions: Mapping[str, "Content"] = {}  # by the media type with its parameters, as in `text/csv; header=present`


class Response(NamedTuple):
    description: str
    content: dict[str, Content]  # by media type
    headers: dict[str, Parameter]  # by name in lower case

    @property
    def json_media(self) -> str | None:
        return next(filter(is_json, self.content), None)


@dataclass
class Declaration:
    method: str
    path: str  # whole
    written_path: str  # as it stands under `paths`
    other_paths: list[str] = field(default_factory=list)  # under the file's other servers
    id: str = ""
    summary: str = ""
    tags: list[Any] = field(default_factory=list)
    deprecated: bool = False
    bases: dict[str, str] = field(default_factory=dict)  # what a copy of our contract says that it rests on
    security: list[dict[str, list[str]]] = field(default_factory=list)  # each way has the scopes of its schemes
    parameters: list[Parameter] = field(default_factory=list)
    strays: dict[str, Parameter] = field(default_factory=dict)  # said to be in the path, which lacks their names
    bodies: dict[str, Content] = field(default_factory=dict)  # by media type, or by a range such as text/*
    body_required: bool = False
    answers: dict[str, Response] = field(default_factory=dict)  # by status, by a range such as 4XX, or as `default`
    problem: str | None = None  # why it could not be read: where, and what
    is_read: bool = True  # at least in outline; one of its schemas may still have a problem

    @property
    def label(self) -> str:
        return f"{self.method} {self.path}"

    def disabled(self) -> "Declaration":
        """Only its name and its problem."""
        return Declaration(self.method, self.path, self.written_path, id=self.id, problem=self.problem, is_read=False)

    def rules(self) -> list[SchemaRule]:
        contents = [
            *self.bodies.values(),
            *(each for answer in self.answers.values() for each in answer.content.values()),
        ]
        return [*(each.rule for each in self.parameters), *(each.rule for each in contents if each.rule)]

    @property
    def default_is_success(self) -> bool:
        return "default" in self.answers and not any(key[0] in "123" for key in self.answers)

    @property
    def status(self) -> int:
        """The status of a plain success. A POST that may answer 201 creates something."""
        listed = sorted(int(key) for key in self.answers if key.isdecimal() and key.startswith("2"))
        if self.method == "POST" and listed[:2] == [200, 201]:
            # Some generators add a bare 201 to every POST.
            return 201 if self.answers["201"].content or not self.answers["200"].content else 200
        if listed:
            return listed[0]
        has_answer = "2XX" in self.answers or (self.default_is_success and self.answers["default"].content)
        return 204 if self.method == "DELETE" and not has_answer else 200

    @property
    def success_key(self) -> str | None:
        """The key of the answer that describes a plain success."""
        keys = (str(self.status), "2XX", *(["default"] if self.default_is_success else []))
        return next((key for key in keys if key in self.answers), None)

    @property
    def success(self) -> dict[str, Content]:
        """The content of a plain success."""
        return self.answers[self.success_key].content if self.success_key and self.status != 204 else {}


def bare(media: object) -> str:
    return str(media).partition(";")[0].strip().lower()


def by_media(written: Iterable[tuple[object, Content]]) -> dict[str, Content]:
    """Gives the first content of each media type, which lists all that differ from it only in their parameters."""
    versions: dict[str, dict[str, Content]] = {}
    for media, content in written:
        parameters = [each.strip().replace('"', "") for each in str(media).lower().split(";")[1:]]
        kept = sorted(each for each in parameters if each and each not in _USUAL_CHARSETS)
        versions.setdefault(bare(media), {}).setdefault("; ".join([bare(media), *kept]), content)
    return _in_order({media: next(iter(each.values()))._replace(versions=each) for media, each in versions.items()})


def _in_order(content: dict[str, Content]) -> dict[str, Content]:
    """Plain JSON first. A range that covers JSON stands for it, unless another kind of JSON is named."""
    ranges = [media for media in ("application/*+json", "application/*", "*/*") if media in content]
    named = {media: each for media, each in content.items() if media not in ranges}
    if JSON in content:
        return {JSON: content[JSON]} | content
    if ranges and not any(map(is_json, named)):
        rule = content[ranges[0]].rule
        if rule is None or rule.own.get("format") != "binary":
            return {JSON: content[ranges[0]]} | content
    return named | content


def spread(whole: Parameter) -> list[Parameter]:
    """A plain object in the query is a parameter for each of its fields, where they travel so."""
    is_deep = whole.style.name == "deepObject"
    if whole.place != "query" or whole.rule.is_leaf or not (is_deep or whole.style == Style()):
        return [whole]
    merged = merge((whole.rule,), Side.REQUEST)
    required = merged.own.get("required", ())
    if not _is_plain_object(merged) or (required and not whole.required):
        return [whole]
    fields = []
    for name, rules in merged.properties.items():
        rule = rules[0] if len(rules) == 1 else SchemaRule(all_of=list(rules))
        is_nested = is_deep and not all(each.is_leaf for each in rules)
        style = whole.style if is_nested else Style()
        name_sent = f"{whole.name}[{name}]" if is_deep else name
        fields.append(Parameter(name_sent, "query", name in required, rule, style, {}))
    return fields


def _is_plain_object(merged: Merged) -> bool:
    """Whether its named fields are all that there is to say about it."""
    has_other_fields = merged.pattern_properties or (merged.others and not merged.is_closed)
    has_more = has_other_fields or merged.forks or merged.conditional
    return merged.own.get("type") == "object" and bool(merged.properties) and not has_more
