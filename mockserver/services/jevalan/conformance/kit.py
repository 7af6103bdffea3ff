"""Jevalan's kit for `mockserver conform`."""

from collections.abc import Mapping

from mockserver.conformance.dialect import Dialect
from mockserver.conformance.kit import Kit
from mockserver.conformance.rules import rules_of
from mockserver.conformance.target import Target
from mockserver.services.jevalan.configuration.secret import TOKEN_VARIABLE
from mockserver.services.jevalan.conformance import event_rules, request_rules
from mockserver.services.jevalan.conformance.guard import JevalanGuard
from mockserver.services.jevalan.conformance.guide import JevalanGuide
from mockserver.services.jevalan.conformance.seeds import JevalanSeeds
from mockserver.services.jevalan.definition import DEFINITION
from mockserver.services.jevalan.handle import Jevalan


class JevalanKit(Kit):
    guard = JevalanGuard
    seeds = JevalanSeeds
    guide = JevalanGuide
    lists = ("listFlows",)
    key_of_scheme: Mapping[str, str] = {"bearer": TOKEN_VARIABLE}
    keys_are_optional = True
    permissions: Mapping[str, str] = {"models": "make Jevalan call its model backends and providers"}

    def arrange(self, handle: Jevalan, dialect: Dialect) -> Target:
        keys, settings = {TOKEN_VARIABLE: "conform-token"}, {"unreachable_backend": "typesafe"}
        handle.require_token(keys[TOKEN_VARIABLE])
        handle.take_down(settings["unreachable_backend"], optional=True)
        return self.target(handle.url, dialect, keys, settings=settings, disposable=True)

    def is_error(self, body: object) -> bool:
        return isinstance(body, dict) and "error" in body


KIT = JevalanKit(DEFINITION, rules_of(request_rules, event_rules))
