"""What a recording may hold of a request and its reply: few headers, and no credential."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from urllib.parse import unquote

import orjson

from mockserver.har.model import HarReply, HarRequest, placeholder
from mockserver.openapi.contract import Operation
from mockserver.runtime.report import MASK, SHORTEST_SECRET_IN_TEXT, masked

_REQUEST_HEADERS = ("accept", "authorization", "content-type")
_REPLY_HEADERS = ("allow", "content-type", "retry-after")
_ROLE = re.compile(r"<[A-Z_]+>")  # a recording that is cleaned again keeps its roles


class Censor:
    """Puts a known key's role in its place, and masks any other credential that the request carries."""

    def __init__(self, request: HarRequest, operation: Operation | None, roles: Mapping[str, str]) -> None:
        """`roles` gives the variable that stands for each known key."""
        self._request = request
        self._declared = _declared_names(operation)
        self._stand_ins = {each: each if _ROLE.fullmatch(unquote(each)) else MASK for each in self._credentials()}
        self._stand_ins |= {key: placeholder(role) for key, role in roles.items()}

    def request(self) -> HarRequest:
        request = self._request
        headers = {
            name: self._authorization(value) if name == "authorization" else self._text(value)
            for name, value in request.headers.items()
            if name in _REQUEST_HEADERS or (name in self._declared and not _is_secret(name))
        }
        query = "&".join(self._query_part(part) for part in request.query.split("&"))
        return replace(
            request, path=self._text(request.path), query=query, headers=headers, body=self._bytes(request.body)
        )

    def reply(self, reply: HarReply) -> HarReply:
        headers = {name: self._text(value) for name, value in reply.headers.items() if name in _REPLY_HEADERS}
        messages = [self._text(each) for each in reply.messages]
        return replace(reply, headers=headers, body=self._bytes(reply.body), messages=messages)

    def _credentials(self) -> Iterator[str]:
        for name, value in self._request.headers.items():
            if _is_secret(name) and value.strip():
                yield value.split()[-1]
        for name, _, value in (part.partition("=") for part in self._request.query.split("&")):
            if self._holds_credential(unquote(name)) and value:
                yield from (value, unquote(value))
        try:
            fields = orjson.loads(self._request.body)
        except orjson.JSONDecodeError:
            return
        if isinstance(fields, dict):
            yield from (text for name, text in fields.items() if isinstance(text, str) and self._holds_credential(name))

    def _holds_credential(self, name: str) -> bool:
        """A parameter that the contract declares, such as `page_token`, is data."""
        return _is_secret(name) and name.lower() not in self._declared

    def _authorization(self, value: str) -> str:
        scheme, space, credential = value.partition(" ")
        if scheme.lower() in ("bearer", "basic", "token"):
            return scheme + space + (credential and self._stand_ins.get(credential, MASK))
        return value and self._stand_ins.get(value, MASK)

    def _query_part(self, part: str) -> str:
        name, equals, value = part.partition("=")
        if value and self._holds_credential(unquote(name)):
            return name + equals + self._stand_ins[value]
        return self._text(part)

    def _text(self, text: str) -> str:
        return self._bytes(text.encode()).decode(errors="replace")

    def _bytes(self, content: bytes) -> bytes:
        for credential in sorted(self._stand_ins, key=len, reverse=True):
            if len(credential) >= SHORTEST_SECRET_IN_TEXT:
                content = content.replace(credential.encode(), self._stand_ins[credential].encode())
        return content


def _declared_names(operation: Operation | None) -> set[str]:
    if operation is None:
        return set()
    in_body = operation.body.properties if operation.body else ()
    names = {name.lower() for name in (*(each["name"] for each in operation.parameters), *in_body)}
    return names - {"token", "api_key", "apikey", "access_token", "key", "password"}


def _is_secret(name: str) -> bool:
    return masked(name, "value", ()) == MASK
