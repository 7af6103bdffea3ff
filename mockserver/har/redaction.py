"""Masks credentials, for recordings, the dashboard and the journal.

It masks the value of a field whose whole name is a credential's, and a key of eight or more characters that it has
seen used as a credential. All other text stays as it was, down to its spaces and escapes.
"""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar, cast
from urllib.parse import quote, unquote, unquote_plus

import orjson

from mockserver.har.model import HarEntry, HarMessage, HarReply, HarRequest, placeholder
from mockserver.openapi.contract import Operation

MASK = "***"
SHORTEST_KEY = 8  # a shorter one, such as "secret", may be an innocent word or part of one
MAX_KEYS = 100  # of one request, and of those around it, since each costs a pass over every text
_LONGEST_ENCODED_KEY = 4096

MASKED_INPUT = "a credential in its input was masked, so the answer could differ"
# A recording holds only these headers, and those that the contract declares.
_REQUEST_HEADERS = ("accept", "authorization", "content-type")
_REPLY_HEADERS = ("allow", "content-type", "retry-after")

M = TypeVar("M", bound=HarMessage)

# Names are compared as lower-case words: `X-Api-Key`, `apiKey` and `inputs[api_key]` all end in "api key".
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CREDENTIAL = (
    r"pass ?(?:words?|wd|phrase|code)|api keys|pwd|jwt|sig|authorization|cookie|credentials?"
    r"|(?:(?:client|app|api) ?)?secret|(?:(?:access|refresh|auth|api|id|session|bearer|csrf|xsrf) ?)?token"
    r"|(?:api|access|private|secret|subscription|auth|app|master|license|signing|encryption) ?key"
)
_PLAIN_NAME = re.compile(_CREDENTIAL)
_NAME = re.compile(rf"(?:^| )(?:{_CREDENTIAL})(?: confirm| confirmation)?$|^(?:user |db )?pass$")
# In a body these are data, such as a mapping's key or a letter's signature.
_NAME_IN_HEAD = re.compile(r"^(?:x )?key$|(?:^| )(?:auth|authentication|signature|session ?id)$")
_ABOUT_SOMETHING_ELSE = re.compile(
    r"^(?:is|has|no|contains|needs|requires?|use|show|forgot|trade|top) |(?:^| )per "
    r"|(?:^| )(?:page|paging|pagination|next|prev|cursor|continuation|sync|idempotency|max|first|last|stop|eos) token$"
)

_DOCUMENT_FIELDS = ("text", "content", "query", "answer")  # JSON in these is what somebody wrote, and not a request's

_SCHEME = re.compile(r"(?:bearer|basic|token|api-?key)(?: +|$)", re.IGNORECASE)
_ROLE = re.compile(r"<[A-Z_]+>")  # a recording that is redacted again keeps its placeholders
_JSON_START = re.compile(r"[\s\ufeff]*[{\[]")
_JSON_NAME = re.compile(r'("[^"]*+")\s*+:')
_JSON_TOKEN = re.compile(r'(?P<text>"(?:[^"\\]++|\\.?)*+"?)(?P<colon>\s*+:)?|[{}\[\]]|[^\s"{}\[\],:]++')
_WHOLE_NUMBER = re.compile(r"-?[0-9]+")
_BOUNDARY = re.compile(r'multipart/.*?boundary="?([^";]+)', re.IGNORECASE)
_PART_NAME = re.compile(r'[; ]name="?([^";\r\n]*)', re.IGNORECASE)
_PART = re.compile(r"(.*?\r?\n\r?\n)(.*?)(\r?\n|)", re.DOTALL)
# An escaped backslash is matched so that a "u" after it is left alone.
_ESCAPES = re.compile(r'\\(?:[\\/"]|u[0-9a-fA-F]{4}(?:\\u[0-9a-fA-F]{4})*)')


def is_credential(name: str, *, in_head: bool = False) -> bool:
    """Whether a field's whole name is a credential's. `in_head` is for a header or a query's parameter."""
    words = _words(name[-100:])
    is_named = _NAME.search(words) or (in_head and _NAME_IN_HEAD.search(words))
    return bool(is_named) and not _ABOUT_SOMETHING_ELSE.search(words)


def _is_plain_credential(name: str) -> bool:
    """Under `password` everything is masked. Under `leaks_password` an object is more likely a flow's question."""
    return _PLAIN_NAME.fullmatch(_words(name[-100:])) is not None


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower()


def split_scheme(value: str) -> tuple[str, str]:
    """Parts `Bearer KEY` into its start and its key."""
    scheme = _SCHEME.match(value)
    return (scheme[0], value[scheme.end() :]) if scheme else ("", value)


def keys_in(headers: Iterable[tuple[str, str]], query: str, body: bytes, content_type: str) -> tuple[str, ...]:
    """Gives the keys that a request uses as credentials, which other text may repeat."""
    redactor = Redactor()
    for name, value in headers:
        redactor.header(name, value)
    redactor.query(query)
    redactor.body(body, content_type)
    keys = (key for key in dict.fromkeys(redactor.masked_values) if len(key) >= SHORTEST_KEY)
    return tuple(key for key in keys if not _PLAIN_NAME.fullmatch(key.replace("_", " ").lower()))[:MAX_KEYS]


class Redactor:
    def __init__(self, keys: Iterable[str] = (), stand_ins: Mapping[str, str] | None = None) -> None:
        """`keys` were seen used as credentials. `stand_ins` gives what a known key becomes, in place of the mask."""
        self.masked_values: list[str] = []  # of the fields that were masked by name
        self._stand_ins = stand_ins or {}
        hidden = {key for key in (*keys, *self._stand_ins) if len(key) >= SHORTEST_KEY and self._stand_in(key) != key}
        self._keys = sorted(hidden, key=lambda key: (-len(key), key))  # one may be a part of another

    def text(self, text: str) -> str:
        """Masks the keys alone, however they are encoded."""
        for key in self._keys:
            text = text.replace(key, self._stand_in(key))
        if self._keys and ("%" in text or "\\" in text):
            plain = decoded(text)
            for key in self._keys:
                if key in plain and len(key) <= _LONGEST_ENCODED_KEY:
                    text = re.sub("".join(map(_spellings, key)), self._stand_in(key), text)
        return text

    def header(self, name: str, value: str) -> str:
        if name in ("referer", "location"):
            address, mark, query = value.partition("?")
            return self.text(address) + mark + self.query(query)
        if name == "cookie":  # only some cookies hold keys, but all are masked
            cookies = (each.strip().partition("=") for each in value.split(";"))
            self.masked_values += [key for cookie, _, key in cookies if is_credential(cookie, in_head=True)]
            return value and MASK
        if name == "sec-websocket-protocol":  # a browser's way to send a token, among names that are no secret
            return value and MASK
        return self._masked(value) if is_credential(name, in_head=True) else self.text(value)

    def query(self, query: str) -> str:
        return self.text(self._urlencoded(query, in_head=True))

    def body(self, body: bytes, content_type: str) -> bytes:
        text = body.decode(errors="surrogateescape")
        if _JSON_START.match(text) or "event-stream" in content_type:  # curl sends JSON under a form's type
            text = self._json(text)
        elif boundary := _BOUNDARY.match(content_type):
            text = f"--{boundary[1]}".join(map(self._part, text.split(f"--{boundary[1]}")))
        elif "urlencoded" in content_type.lower() or not content_type:
            text = self._urlencoded(text, in_head=False)
        return self.text(text).encode(errors="surrogateescape")

    def form_field(self, name: str, value: str, *, in_head: bool = False) -> str:
        """Masks by name alone. A form's field may hold a JSON document."""
        if is_credential(name, in_head=in_head):
            return self._masked(value)
        return self._json(value) if _JSON_START.match(value) else value

    def data(self, data: object) -> object:
        """Gives a masked copy of anything that can be written as JSON."""
        return self._with_keys_masked(orjson.loads(self._json(orjson.dumps(data).decode())))

    def _with_keys_masked(self, data: object) -> object:
        if not self._keys:
            return data
        if isinstance(data, dict):
            return {self.text(name): self._with_keys_masked(each) for name, each in data.items()}
        if isinstance(data, list):
            return [self._with_keys_masked(each) for each in data]
        return self.text(data) if isinstance(data, str) else data

    def _stand_in(self, key: str) -> str:
        return key if _ROLE.fullmatch(key) else self._stand_ins.get(key, MASK)

    def _masked(self, value: str) -> str:
        scheme, key = split_scheme(value)
        self.masked_values.append(key.strip())
        return scheme + (key and self._stand_in(key))

    def _urlencoded(self, text: str, *, in_head: bool) -> str:
        parts = []
        for name, equals, sent in (part.partition("=") for part in text.split("&")):
            # A known key is tried as it was sent, since a service may compare it without decoding.
            value = sent if sent in self._stand_ins else unquote_plus(sent, errors="surrogateescape")
            masked = value and self.form_field(unquote_plus(name), value, in_head=in_head)
            if masked != value and masked == MASK:
                self.masked_values += [sent, unquote(sent)]
            written = sent if masked == value else quote(masked, safe="*<>", errors="surrogateescape")
            parts.append(name + equals + written)
        return "&".join(parts)

    def _part(self, part: str) -> str:
        """Masks one part of a multipart form. An uploaded file is a document, whose fields are not read."""
        pieces = _PART.fullmatch(part)
        name = pieces and _PART_NAME.search(pieces[1])
        if not pieces or not name or ("filename" in pieces[1] and not is_credential(name[1])):
            return part
        head, value, end = pieces.groups()
        return head + self.form_field(name[1], value) + end

    def _json(self, text: str, *, is_in_string: bool = False) -> str:
        """Works on the text, which keeps the rest of it as it was sent, and takes JSON that is broken or cut short."""
        if '\\":' not in text and not any(is_credential(_unquoted(name)) for name in set(_JSON_NAME.findall(text))):
            return text  # after a quick first look
        name = ""  # of the field whose value comes next
        depth = 0  # of the lists and objects that are open under a credential's name

        def masked(token: re.Match[str]) -> str:
            nonlocal name, depth
            field, name = name, ""
            if token["colon"]:
                name = _unquoted(token["text"])
            elif token[0] in "{[":
                depth += bool(depth or _is_plain_credential(field))
            elif token[0] in "}]":
                depth -= bool(depth)
            elif (depth or (field and is_credential(field))) and (token["text"] or _WHOLE_NUMBER.fullmatch(token[0])):
                value = _unquoted(token[0]) if token["text"] else token[0]
                is_key = is_credential(field) if field else depth == 1  # and not, say, the user of some credentials
                hidden = self._masked(value) if is_key else value and self._stand_in(value)
                return token[0] if hidden == value else json.dumps(hidden)
            elif token[0].startswith(('"{', '"[')) and field not in _DOCUMENT_FIELDS and not is_in_string:
                value = _unquoted(token[0])
                hidden = self._json(value, is_in_string=True)
                return token[0] if hidden == value else json.dumps(hidden)
            return token[0]

        return _JSON_TOKEN.sub(masked, text)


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


def decoded(text: str) -> str:
    """Turns percent-encoding and JSON's escapes back into the letters that a person would type."""
    return unquote(_ESCAPES.sub(lambda escapes: _unquoted(f'"{escapes[0]}"'), text))


def _unquoted(literal: str) -> str:
    try:
        text: str = json.loads(literal) if "\\" in literal else literal.strip('"')
    except ValueError:
        return literal.strip('"')
    return text.encode(errors="replace").decode()  # half of a surrogate pair is no letter


def _spellings(letter: str) -> str:
    """A pattern for a letter as it is, percent-encoded, or escaped as in JSON."""
    percent = "".join(f"%{byte:02x}" for byte in letter.encode(errors="replace"))
    units = letter.encode("utf-16-be", errors="replace").hex(" ", 2).split()
    escaped = "".join(rf"\\u{unit}" for unit in units)
    backslash = r"\\?" if letter in '/"\\' else ""
    return f"(?:{backslash}{re.escape(letter)}|(?i:{percent}|{escaped}))"
