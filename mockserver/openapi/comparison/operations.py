"""Compares the old and the new version of one operation: its keys, parameters, bodies and replies."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mockserver.openapi.comparison.changes import Change, Root
from mockserver.openapi.comparison.values import Pair, Travel, Values
from mockserver.openapi.contract import EVENT_STREAM, FORM, JSON, URLENCODED, is_json, media_ranges, status_keys
from mockserver.openapi.inputs import AS_JSON, style_marks
from mockserver.openapi.reader import event_rules
from mockserver.openapi.reading.declarations import Content, Declaration, Parameter, Response, Style, bare, spread
from mockserver.openapi.rules import ANYTHING, Rules, SchemaRule, Side, merge
from mockserver.openapi.schemas import Node

PLACES = ("path", "query", "header", "cookie")


@dataclass(frozen=True)
class Traffic:
    """One call of an operation, read by the old contract."""

    parameters: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by place; headers in lower case
    media: str = ""  # of the request's body, if it had one
    body: Any = None
    status: int = 0
    reply_media: str = ""
    reply_headers: Mapping[str, str] = field(default_factory=dict)
    replies: Sequence[Any] = ()  # its JSON, or that of each event


class _Note(NamedTuple):
    change: Change
    touches: Callable[[Traffic], bool]


class OperationComparison:
    def __init__(self, old: Declaration, requests: Values, replies: Values) -> None:
        self.notes: list[_Note] = []  # the changes that lie in no schema
        self.roots: list[tuple[Root, Callable[[Traffic], Sequence[Any]]]] = []  # each with its values in a call
        self._old = old
        self._requests = requests
        self._replies = replies

    def note(
        self,
        part: str,
        text: str,
        breaks: bool | None,
        touches: Callable[[Traffic], bool] = lambda _: True,
        place: str = "",
    ) -> None:
        self.notes.append(_Note(Change((self._old.label,), part, place, text, breaks), touches))

    def _add_root(self, part: str, pair: Pair, values_in: Callable[[Traffic], Sequence[Any]]) -> None:
        if pair.has_changed:
            self.roots.append((Root(self._old.label, part, pair), values_in))

    def compare_with(self, new: Declaration) -> None:
        old = self._old
        if new.deprecated and not old.deprecated:
            self.note("", "is deprecated", False)
        for place in PLACES:
            self._parameters(place, new)
        for name in [each for each in old.strays if each in new.strays]:
            was, now = (_as_object({name: each.strays[name]}) for each in (old, new))
            self._add_root("path", self._requests.pair((was,), (now,), Travel.FIELDS), lambda _: ())
        self._request(new)
        if old.status != new.status and str(old.status) not in new.answers:
            was_exact = str(old.status) in old.answers and "2XX" not in new.answers
            self.note("", f"answers {new.status}; it answered {old.status}", was_exact)
        for status in dict.fromkeys([*old.answers, *new.answers]):
            self._reply(status, new)

    def _parameters(self, place: str, new: Declaration) -> None:
        before, after = _by_name(self._old, place), _by_name(new, place)
        if place == "path":  # a client sends no name, only a position
            after = dict(zip(before, after.values(), strict=True)) if len(before) == len(after) else before

        def sent(traffic: Traffic) -> list[Any]:
            return [traffic.parameters.get(place, {})]

        pair = self._requests.pair((_as_object(before),), (_as_object(after),), Travel.FIELDS)
        self._add_root(place, pair, sent)
        for name in [each for each in before if each in after]:
            was, now = before[name], after[name]
            self._style(place, name, (was.rule,), (was.style, now.style), sent)
            if was.may_be_empty and not now.may_be_empty and place == "query":
                self.note(place, "may no longer be empty", True, _has_field(sent, name), name)
            if was.may_be_unescaped and not now.may_be_unescaped:
                self.note(place, "must now be percent-encoded", True, _has_field(sent, name), name)

    def _style(
        self, part: str, name: str, rules: Rules, styles: tuple[Style, Style], sent: Callable[[Traffic], Sequence[Any]]
    ) -> None:
        own = merge(rules, Side.REQUEST).own if styles[0] != styles[1] else {}
        if style_marks(own, *styles[0]) != style_marks(own, *styles[1]):
            text = f"its style is now {_shown(styles[1])}; it was {_shown(styles[0])}"
            self.note(part, text, True, _has_field(sent, name), name)

    def _request(self, new: Declaration) -> None:
        old = self._old
        if new.body_required and not old.body_required:
            self.note("request", "a body is now required", True, lambda traffic: not traffic.media)
        if old.bodies and not new.bodies:
            self.note("request", "no longer takes a body", True, lambda traffic: bool(traffic.media))
        for media in _versions(old.bodies) if new.bodies else ():
            self._body(media, _versions(old.bodies), _versions(new.bodies))

    def _body(self, media: str, old: dict[str, Content], new: dict[str, Content]) -> None:
        before, after = old[media], new.get(_covering(media, new) or "")

        def sent(traffic: Traffic) -> list[Any]:
            is_this = traffic.media and _is_of_type(traffic.media, media, old)
            return [traffic.body] if is_this else []

        if after is None and "*" in media and _covering(JSON, new):
            return  # generators write a range where they mean JSON, which is compared under its own name
        if after is None:
            text = f"no longer takes {media}; it takes {', '.join(new)}"
            self.note("request", text, True, lambda traffic: bool(sent(traffic)))
            if len(old) > 1:
                return
            after = next(iter(new.values()))
        elif ";" in (key := _covering(media, new) or "") and key != media:
            self.note("request", f"takes {media} only as {key}", None, lambda traffic: bool(sent(traffic)))
        is_form = bare(media) in (FORM, URLENCODED)
        pair = self._requests.pair(_rules(before), _rules(after), Travel.FIELDS if is_form else Travel.JSON)
        self._add_root("request", pair, sent)
        for name, rules in merge(_rules(before), Side.REQUEST).properties.items() if is_form else ():
            styles = before.styles.get(name, Style()), after.styles.get(name, Style())
            if AS_JSON not in (styles[0].name, styles[1].name):
                self._style("request", name, rules, styles, sent)
            for text, breaks in _part_changes(rules, before.encodings.get(name, {}), after.encodings.get(name, {})):
                self.note("request", text, breaks, _has_field(sent, name), name)

    def _reply(self, status: str, new: Declaration) -> None:
        old, part = self._old, f"reply {status}"
        before, after = _answer_for(status, old, new), _answer_for(status, new, old)

        def was_received(traffic: Traffic) -> bool:
            keys = (key for key in status_keys(traffic.status) if key in old.answers or key in new.answers)
            return next(keys, None) == status

        if before is None:
            self.note(part, "is new", False, was_received)
        elif after is None:
            self.note(part, "is no longer declared", status[0] in "123", was_received)
        elif status in old.answers or status != new.success_key:  # else it was compared under its old status
            self._reply_headers(part, before, after, was_received)
            is_success = status[0] in "123" or (status == "default" and old.default_is_success)
            for media in _versions(before.content) if after.content or is_success else ():
                self._reply_body(part, media, _versions(before.content), _versions(after.content), was_received)

    def _reply_headers(
        self, part: str, before: Response, after: Response, was_received: Callable[[Traffic], bool]
    ) -> None:
        pair = self._replies.pair((_as_object(before.headers),), (_as_object(after.headers),), Travel.FIELDS)

        def received(traffic: Traffic) -> list[Any]:
            return [dict(traffic.reply_headers)] if was_received(traffic) else []

        self._add_root(f"{part} header", pair, received)

    def _reply_body(
        self,
        part: str,
        media: str,
        before: dict[str, Content],
        after: dict[str, Content],
        was_received: Callable[[Traffic], bool],
    ) -> None:
        def is_this(traffic: Traffic) -> bool:
            return was_received(traffic) and _is_of_type(traffic.reply_media or JSON, media, before)

        content = after.get(_covering(media, after) or "")
        if content is None and "*" in media and after:
            return  # a range promised no type, and JSON is compared under its own name
        if content is None:
            self.note(part, f"is no longer {media}; it is {', '.join(after) or 'empty'}", True, is_this)
            content = next((each for key, each in after.items() if is_json(bare(key)) and is_json(bare(media))), None)
        elif ";" in media and media not in after:
            self.note(part, f"is no longer said to be {media}", None, is_this)
        if content is not None:
            old, new = _rules(before[media]), _rules(content)
            if bare(media) == EVENT_STREAM:
                part, old, new = f"{part} event", tuple(event_rules(*old)), tuple(event_rules(*new))
            self._add_root(
                part, self._replies.pair(old, new), lambda traffic: traffic.replies if is_this(traffic) else ()
            )


def _answer_for(status: str, operation: Declaration, other: Declaration) -> Response | None:
    """The answer that covers a status of either version. A success that changed its status is still the success."""
    if status in operation.answers:
        return operation.answers[status]
    if status == other.success_key and operation.success_key:
        return operation.answers[operation.success_key] if operation.success_key not in other.answers else None
    keys = [f"{status[0]}XX", *(["default"] if status[0] in "45" and not operation.default_is_success else [])]
    return next((operation.answers[key] for key in keys if key in operation.answers), None)


def _by_name(operation: Declaration, place: str) -> dict[str, Parameter]:
    here = [each for whole in operation.parameters if whole.place == place for each in spread(whole)]
    return {each.name.lower() if place == "header" else each.name: each for each in here}


def _as_object(parameters: Mapping[str, Parameter]) -> SchemaRule:
    own = {"type": "object", "required": [name for name, each in parameters.items() if each.required]}
    return SchemaRule(own, properties={name: each.rule for name, each in parameters.items()})


def _has_field(sent: Callable[[Traffic], Sequence[Any]], name: str) -> Callable[[Traffic], bool]:
    return lambda traffic: any(name in (each or ()) for each in sent(traffic))


def _versions(content: Mapping[str, Content]) -> dict[str, Content]:
    """Gives the content by its media type and that type's parameters."""
    versions: dict[str, Content] = {}
    for media, each in content.items():
        own = {key: version for key, version in each.versions.items() if bare(key) == media}
        versions |= own or {media: each}
    return versions


def _covering(media: str, keys: Collection[str]) -> str | None:
    """Finds the key that covers a media type. Two types differ by their parameters only if both have some."""
    versions = [key for key in keys if bare(key) == media]
    return next((key for key in (media, *versions, *media_ranges(bare(media))) if key in keys), None)


def _is_of_type(sent: str, media: str, keys: Collection[str]) -> bool:
    return bare(_covering(sent, keys)) == bare(media)


def _part_changes(rules: Rules, old: Node, new: Node) -> Iterator[tuple[str, bool | None]]:
    """Compares how one field of a multipart form is encoded."""
    usual = _usual_part_type(rules)
    sent = [bare(each) for each in str(old.get("contentType", usual)).split(",")]
    taken = [bare(each) for each in str(new.get("contentType", JSON if usual == JSON else "*/*")).split(",")]
    if lost := [each for each in sent if not _covering(each, taken)]:
        yield f"no longer takes {', '.join(lost)}; it takes {', '.join(taken)}", True
    if new.get("headers") and new["headers"] != old.get("headers"):
        yield "its part has other headers", None


def _usual_part_type(rules: Rules) -> str:
    merged = merge(rules, Side.REQUEST)
    own = merge(merged.items, Side.REQUEST).own if merged.items else merged.own
    if own.get("type") == "object":
        return JSON
    is_file = "type" not in own or own.get("format") == "binary" or "contentMediaType" in own
    return str(own.get("contentMediaType", "application/octet-stream")) if is_file else "text/plain"


def _rules(content: Content) -> Rules:
    return (content.rule or ANYTHING,)


def _shown(style: Style) -> str:
    return f"{style.name} with explode {str(style.explodes).lower()}"
