"""Compares the old and the new version of one operation: its keys, parameters, bodies and replies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mockserver.openapi.comparison.values import Pair, Values, all_differences, differences_touching
from mockserver.openapi.contract import EVENT_STREAM, FORM, JSON, URLENCODED, is_json, media_ranges, status_keys
from mockserver.openapi.inputs import AS_JSON, style_marks
from mockserver.openapi.reading.declarations import Content, Declaration, Parameter, Response, Style, spread
from mockserver.openapi.rules import ANYTHING, Rules, SchemaRule, Side, merge

PLACES = ("path", "query", "header", "cookie")


class Change(NamedTuple):
    operation: str  # its method and path in the old contract, or in the new one if it was added
    part: str  # such as `query`, `request` or `reply 200`; empty for the operation itself
    place: str  # within that part, such as `data[].name`
    text: str
    breaks: bool  # a client that was written for the old contract may fail

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.part, self.place, self.text)))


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


class _Fact(NamedTuple):
    change: Change
    touches: Callable[[Traffic], bool]


class _Compared(NamedTuple):
    part: str
    pair: Pair
    values_in: Callable[[Traffic], Sequence[Any]]


class OperationComparison:
    def __init__(self, old: Declaration, requests: Values, replies: Values) -> None:
        self._old = old
        self._requests = requests
        self._replies = replies
        self._facts: list[_Fact] = []
        self._compared: list[_Compared] = []

    def changes(self, traffic: Traffic | None = None) -> list[Change]:
        """All of them, or those that touch one call."""
        changes = [fact.change for fact in self._facts if traffic is None or fact.touches(traffic)]
        for part, pair, values_in in self._compared:
            if traffic is None:
                found = list(all_differences(pair))
            else:
                found = [each for value in values_in(traffic) for each in differences_touching(pair, value)]
            changes += [Change(self._old.label, part, place, each.text, each.breaks) for place, each in found]
        return list(dict.fromkeys(changes))

    def note(
        self, part: str, text: str, breaks: bool, touches: Callable[[Traffic], bool] = lambda _: True, place: str = ""
    ) -> None:
        self._facts.append(_Fact(Change(self._old.label, part, place, text, breaks), touches))

    def compare_with(self, new: Declaration) -> None:
        old = self._old
        if new.deprecated and not old.deprecated:
            self.note("", "is deprecated", False)
        for place in PLACES:
            self._parameters(place, new)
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

        pair = self._requests.pair((_as_object(before),), (_as_object(after),), is_text=True)
        self._compared.append(_Compared(place, pair, sent))
        for name in [each for each in before if each in after]:
            self._style(place, name, (before[name].rule,), (before[name].style, after[name].style), sent)

    def _style(
        self, part: str, name: str, rules: Rules, styles: tuple[Style, Style], sent: Callable[[Traffic], Sequence[Any]]
    ) -> None:
        own = merge(rules, Side.REQUEST).own if styles[0] != styles[1] else {}
        if style_marks(own, *styles[0]) != style_marks(own, *styles[1]):
            text = f"its style is now {_shown(styles[1])}; it was {_shown(styles[0])}"
            self.note(part, text, True, lambda traffic: any(name in (each or ()) for each in sent(traffic)), name)

    def _request(self, new: Declaration) -> None:
        old = self._old
        if new.body_required and not old.body_required:
            self.note("request", "a body is now required", True, lambda traffic: not traffic.media)
        if old.bodies and not new.bodies:
            self.note("request", "no longer takes a body", True, lambda traffic: bool(traffic.media))
        for media in old.bodies if new.bodies else ():
            self._body(media, new)

    def _body(self, media: str, new: Declaration) -> None:
        before, after = self._old.bodies[media], new.bodies.get(_covering(media, new.bodies) or "")

        def sent(traffic: Traffic) -> list[Any]:
            is_this = traffic.media and _covering(traffic.media, self._old.bodies) == media
            return [traffic.body] if is_this else []

        if after is None and "*" in media and _covering(JSON, new.bodies):
            return  # generators write a range where they mean JSON, which is compared under its own name
        if after is None:
            text = f"no longer takes {media}; it takes {', '.join(new.bodies)}"
            self.note("request", text, True, lambda traffic: bool(sent(traffic)))
            if len(self._old.bodies) > 1:
                return
            after = next(iter(new.bodies.values()))
        is_form = media in (FORM, URLENCODED)
        pair = self._requests.pair(_rules(before), _rules(after), is_text=is_form)
        self._compared.append(_Compared("request", pair, sent))
        for name, rules in merge(_rules(before), Side.REQUEST).properties.items() if is_form else ():
            styles = before.styles.get(name, Style()), after.styles.get(name, Style())
            if AS_JSON not in (styles[0].name, styles[1].name):
                self._style("request", name, rules, styles, sent)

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
            for media in before.content if after.content or is_success else ():
                self._reply_body(part, media, before, after, was_received)

    def _reply_headers(
        self, part: str, before: Response, after: Response, was_received: Callable[[Traffic], bool]
    ) -> None:
        pair = self._replies.pair((_as_object(before.headers),), (_as_object(after.headers),), is_text=True)

        def received(traffic: Traffic) -> list[Any]:
            return [dict(traffic.reply_headers)] if was_received(traffic) else []

        self._compared.append(_Compared(f"{part} header", pair, received))

    def _reply_body(
        self,
        part: str,
        media: str,
        before: Response,
        after: Response,
        was_received: Callable[[Traffic], bool],
    ) -> None:
        def is_this(traffic: Traffic) -> bool:
            return was_received(traffic) and _covering(traffic.reply_media, before.content) == media

        content = after.content.get(_covering(media, after.content) or "")
        if content is None and "*" in media and after.content:
            return  # a range promised no type, and JSON is compared under its own name
        if content is None:
            self.note(part, f"is no longer {media}; it is {', '.join(after.content) or 'empty'}", True, is_this)
            content = after.content[after.json_media] if is_json(media) and after.json_media else None
        if content is not None:
            read = _event_rules if media == EVENT_STREAM else _rules
            pair = self._replies.pair(read(before.content[media]), read(content))
            name = f"{part} event" if media == EVENT_STREAM else part
            self._compared.append(_Compared(name, pair, lambda traffic: traffic.replies if is_this(traffic) else ()))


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


def _covering(media: str, content: Mapping[str, Content]) -> str | None:
    """The key of the content that covers a media type."""
    return next((each for each in media_ranges(media) if each in content), None)


def _rules(content: Content) -> Rules:
    return (content.rule or ANYTHING,)


def _event_rules(content: Content) -> Rules:
    """A file describes a stream as a list of events, as one event, or as its lines with JSON in `data`."""
    event = merge(_rules(content), Side.REPLY).items or _rules(content)
    data = merge(event, Side.REPLY).properties.get("data", ())
    return tuple(each.singles["contentSchema"] for each in data if "contentSchema" in each.singles) or event


def _shown(style: Style) -> str:
    return f"{style.name} with explode {str(style.explodes).lower()}"
