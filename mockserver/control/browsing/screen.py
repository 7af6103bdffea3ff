"""Masks credentials for a screen, which more people see than a test's output."""

import re
from collections.abc import Collection, Iterator, Mapping
from urllib.parse import unquote

import orjson

from mockserver.control.browsing.decoding import decoded
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.report import MASK, SHORTEST_SECRET_IN_TEXT, JournalEntry, describe, masked, outline
from mockserver.runtime.world import World

_SHORTEST_ALONE = 4
# In a body, only a name's end tells: "api_key" holds a credential, and "secret_exposure" does not.
_FIELD_NAME = re.compile("(token|secret|password|key|authorization|cookie)$", re.IGNORECASE)
_JSON_FIELD = re.compile(r'("([\w-]{1,60}+)"\s*+:\s*+")((?:[^"\\]++|\\.)*+)')
_FORM_FIELD = re.compile(r'((?:^|[&?])([\w-]{1,60}+)=)([^&\s"]*)', re.MULTILINE)
_JSON_SIGN = re.compile(r'"(?<=(?i:ken|ret|ord|key|ion|kie)")\s*+:\s*+"')  # quick, and rules out most texts


class ScreenEntry(JournalEntry):
    unanswered: list[str]  # the answers that nobody gave


class Screen:
    """What may be shown of one sandbox. The services' test keys are shown, and all other credentials are masked."""

    def __init__(self, world: World, services: Collection[str]) -> None:
        states = [world.states[name] for name in services]
        self.private = frozenset(each for state in states for each in state.private_credentials())
        self._public = {each for state in states for each in state.public_credentials()} - self.private

    def entry(self, exchange: Exchange) -> object:
        """Gives the journal's entry, with credentials masked wherever they stand."""
        return self.value(self.masked_by_name(exchange), self.credentials_in(exchange))

    def masked_by_name(self, exchange: Exchange) -> ScreenEntry:
        """Gives the journal's entry, with only the headers and parameters that are named as credentials masked."""
        entry: ScreenEntry = {**describe(exchange, self._public), "unanswered": list(exchange.flags)}
        if response := entry["response"]:
            response["headers"] = {name: masked(name, value, ()) for name, value in response["headers"].items()}
        return entry

    def outline(self, exchange: Exchange) -> dict[str, object]:
        """Gives the journal's entry without headers or bodies, and with the credentials in its query masked."""
        return {**outline(exchange, self._public), "unanswered": list(exchange.flags)}

    def credentials_in(self, exchange: Exchange) -> Collection[str]:
        """Gives the credentials that a request carries, which its body or its reply may repeat."""
        values = (value for name, value in _named_values(exchange) if masked(name, value, self._public) != value)
        last_words = {word for value in values for word in value.split()[-1:]}
        return {word for word in last_words - self._public if len(word) >= SHORTEST_SECRET_IN_TEXT}

    def value(self, value: object, carried: Collection[str] = ()) -> object:
        """Copies JSON data, and masks the credentials in the copy."""
        if isinstance(value, str):
            return self.text(value, carried)
        if isinstance(value, Mapping):
            return {
                self.text(name, carried): self.value(self._field(name, each), carried) for name, each in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.value(each, carried) for each in value]
        if value is None or isinstance(value, int | float):
            return value
        return self.value(orjson.loads(orjson.dumps(value)), carried)  # such as a dataclass

    def text(self, text: str, carried: Collection[str]) -> str:
        if _JSON_SIGN.search(text):
            text = _JSON_FIELD.sub(self._masked_field, text)
        if "=" in text:
            text = _FORM_FIELD.sub(self._masked_field, text)
        for credential in sorted((*self.private, *carried), key=len, reverse=True):
            text = _without(credential, text)
            plain = decoded(text)
            if credential in plain and (cleaned := _without(credential, plain)) != plain:
                text = cleaned
        return text

    def _field(self, name: str, value: object) -> object:
        if isinstance(value, str) and _FIELD_NAME.search(name) and name != "key":  # a bare "key" is data
            return masked(name, value, self._public)
        return value

    def _masked_field(self, field: re.Match[str]) -> str:
        start, name, value = field.groups()
        return f"{start}{self._field(name, value)}"


def _named_values(exchange: Exchange) -> Iterator[tuple[str, str]]:
    for key, sent in exchange.all_headers or exchange.headers.items():
        yield key.decode("latin-1"), sent.decode(errors="replace")
    for part in exchange.query.decode(errors="replace").split("&"):
        name, _, value = part.partition("=")
        yield unquote(name), unquote(value)


def _without(credential: str, text: str) -> str:
    if len(credential) >= SHORTEST_SECRET_IN_TEXT:
        return text.replace(credential, MASK)
    if len(credential) >= _SHORTEST_ALONE and credential in text:
        return re.sub(rf"(?<!\w){re.escape(credential)}(?!\w)", MASK, text)
    return text
