"""What a recording may hold of requests and their replies: few headers, and no credential."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar, cast

from mockserver.har.model import HarEntry, HarMessage, HarReply, HarRequest, placeholder
from mockserver.har.redaction import MAX_KEYS, Redactor, is_credential, keys_in
from mockserver.openapi.contract import Operation

MASKED_INPUT = "a credential in its input was masked, so the answer could differ"
_REQUEST_HEADERS = ("accept", "authorization", "content-type")
_REPLY_HEADERS = ("allow", "content-type", "retry-after")

M = TypeVar("M", bound=HarMessage)


def redacted_entries(
    calls: Sequence[tuple[HarEntry, Operation | None]], roles: Mapping[str, str] | None = None
) -> list[HarEntry]:
    """A key that one of the requests uses is masked in all. `roles` gives the variable that stands for a known key."""
    stand_ins = {key: placeholder(role) for key, role in (roles or {}).items()}
    used = [_keys_of(entry.request) for entry, _ in calls]
    shared = list(dict.fromkeys(key for keys in used for key in keys))[:MAX_KEYS]
    return [
        _redacted(entry, operation, Redactor([*shared, *own], stand_ins))
        for (entry, operation), own in zip(calls, used, strict=True)
    ]


def redacted_reply(reply: HarReply, redactor: Redactor | None = None) -> HarReply:
    redactor = redactor or Redactor()
    messages = [redactor.body(each.encode(errors="replace"), "text/plain").decode() for each in reply.messages]
    return replace(_message(reply, _REPLY_HEADERS, redactor), messages=messages)


def _keys_of(request: HarRequest) -> tuple[str, ...]:
    return keys_in(request.headers.items(), request.query, request.body, request.headers.get("content-type", ""))


def _redacted(entry: HarEntry, operation: Operation | None, redactor: Redactor) -> HarEntry:
    declared = [each["name"].lower() for each in operation.parameters] if operation else []
    allowed = [*_REQUEST_HEADERS, *(name for name in declared if not is_credential(name, in_head=True))]
    request = _message(entry.request, allowed, redactor)
    setting = entry.setting and _fields(entry.setting, redactor)
    # What is paid for runs a flow or a model on its body, and a set-up scripts what they say.
    is_input_masked = setting != entry.setting or (
        operation and operation.is_paid and request.body != entry.request.body
    )
    return replace(
        entry,
        request=replace(request, path=redactor.text(request.path), query=redactor.query(request.query)),
        reply=redacted_reply(entry.reply, redactor),
        needs=[replace(need, fields=_fields(need.fields, redactor)) for need in entry.needs],
        setting=setting,
        obstacle=entry.obstacle or (MASKED_INPUT if is_input_masked else ""),
    )


def _message(message: M, allowed: Collection[str], redactor: Redactor) -> M:
    headers = {name: redactor.header(name, value) for name, value in message.headers.items() if name in allowed}
    return replace(message, headers=headers, body=redactor.body(message.body, message.headers.get("content-type", "")))


def _fields(fields: Mapping[str, object], redactor: Redactor) -> Mapping[str, object]:
    return cast(Mapping[str, object], redactor.data(fields))
