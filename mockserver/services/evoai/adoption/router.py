"""Routes paths that end a parameter with a verb, as in `/messages/{id}:stop`."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.contract import Contract, Match, Operation

VERB_AFTER_PARAMETER = re.compile(r"\}(:[\w-]+)$")

_ANY_ID = "ffffffff-ffff-ffff-ffff-ffffffffffff"


class VendorContract(Contract):
    """Inside the router, such a verb is a segment of its own."""

    def __init__(self, document: dict[str, Any]) -> None:
        self._verbs: set[str] = set()
        super().__init__(document)

    def _add(self, operation: Operation) -> None:
        path = operation.path
        if verb := VERB_AFTER_PARAMETER.search(path):
            self._verbs.add(verb[1])
            operation.path = self._parted(path)
        super()._add(operation)
        operation.path = path

    def match(self, path: str) -> Match:
        plain = super().match(path)
        if not self._verbs:
            return plain
        if path.rpartition("/")[2] in self._verbs:  # our own spelling, which is no path of the vendor's
            return None, {}
        parted = super().match(self._parted(path))
        return parted if parted[0] else plain

    def find(self, target: str) -> tuple[Operation, Mapping[str, str]]:
        method, _, path = target.strip().partition(" ")
        if not (path and self._verbs):
            return super().find(target)
        route, values = self.match(re.sub(r"\{[^{}/]*\}", _ANY_ID, path.strip()))
        if route is None or method.upper() not in route.operations:
            hint = did_you_mean(target, (operation.label for operation in self.operations.values()))
            raise MockServerError(f'unknown operation "{target}"{hint}')
        return route.operations[method.upper()], {
            name: unquote(value) for name, value in values.items() if value != _ANY_ID
        }

    def _parted(self, path: str) -> str:
        head, colon, verb = path.rpartition(":")
        return f"{head}/:{verb}" if colon + verb in self._verbs else path
