"""Checks on what fixtures and tests say about backends and providers, so that a slip cannot pass unnoticed."""

from collections.abc import Iterator, Mapping

from mockserver.errors import MockServerError, did_you_mean
from mockserver.services.jevalan.backends.scripts import AnswerRule, TargetReplyRule
from mockserver.services.jevalan.configuration.config import Config

_MEANINGLESS = {"backend": ("exit_code", "stderr"), "http": ("exit_code", "stderr"), "exec": ("status", "cut")}


class Targets:
    """The backends and providers of one daemon. Each check raises `MockServerError`."""

    def __init__(self, config: Config, specialists: Mapping[str, str]) -> None:
        self._config = config
        self._kinds = {**specialists, **dict.fromkeys(config.backends, "backend")}

    def __contains__(self, target: object) -> bool:
        return target in self._kinds

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._kinds))

    def kind_of(self, target: str) -> str:
        """Gives `backend`, `http` or `exec`."""
        if target in self._kinds:
            return self._kinds[target]
        self._refuse_route(target)
        raise MockServerError(f'"{target}" is not a backend, or an http or exec provider{did_you_mean(target, self)}')

    def check_backend(self, name: str) -> None:
        self._refuse_route(name)
        if name not in self._config.backends:
            raise MockServerError(f'"{name}" is not a backend{did_you_mean(name, self._config.backends)}')

    def check_answer(self, rule: AnswerRule) -> None:
        if "backend" in rule:
            self.check_backend(rule["backend"])

    def check_reply(self, rule: TargetReplyRule) -> None:
        kind = self.kind_of(rule["target"])
        if "body" in rule and "text" in rule:
            raise MockServerError("a reply has a body or a text, not both")
        for key in _MEANINGLESS[kind]:
            if key in rule:
                what = "a backend" if kind == "backend" else f"an {kind} provider"
                raise MockServerError(f'"{rule["target"]}" is {what}, whose reply has no {key}')

    def _refuse_route(self, name: str) -> None:
        if members := self._config.routes.get(name):
            raise MockServerError(f'"{name}" is a route; name a member: {", ".join(each.backend for each in members)}')
