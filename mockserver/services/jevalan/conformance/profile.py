"""Jevalan's profile for `mockserver conform`."""

from collections.abc import Mapping

from mockserver.conformance.profile import Profile, rules_of
from mockserver.conformance.target import Dialect, Target
from mockserver.services.jevalan.config import TOKEN_VARIABLE
from mockserver.services.jevalan.conformance import rules
from mockserver.services.jevalan.conformance.guard import JevalanGuard
from mockserver.services.jevalan.conformance.replay import JevalanReplay
from mockserver.services.jevalan.conformance.rules import JevalanSeeds
from mockserver.services.jevalan.definition import DEFINITION
from mockserver.services.jevalan.handle import Jevalan


class JevalanProfile(Profile):
    guard = JevalanGuard
    seeds = JevalanSeeds
    replay = JevalanReplay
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


PROFILE = JevalanProfile(DEFINITION, rules_of(rules))
