"""A behaviour that no schema can express, and how one is checked."""

from collections.abc import Callable
from typing import NamedTuple

from mockserver.conformance.client import TROUBLE, Client, Mismatch
from mockserver.conformance.dialect import NotInContract, Unprovokable
from mockserver.conformance.results import Finding, Result

Check = Callable[[Client], None]


class Rule(NamedTuple):
    name: str
    basis: str
    check: Check

    @property
    def code(self) -> str:
        return self.name.partition("-")[0]

    @property
    def title(self) -> str:
        return str(self.check.__doc__)


def rule(code: str, basis: str = "documented") -> Callable[[Check], Rule]:
    """The function's docstring is the rule's title in reports."""
    return lambda check: Rule(f"{code}-{check.__name__.replace('_', '-')}", basis, check)


def check_rule(client: Client, rule: Rule) -> Result:
    target = client.target
    result = Result(target.service, "rule", rule.name, rule.title, rule.basis, required=target.disposable)
    before, client.latest = client.sent, None
    try:
        rule.check(client)
    except Unprovokable as reason:
        result.unchecked = str(reason)
        result.required &= not isinstance(reason, NotInContract)
    except TROUBLE as error:
        if isinstance(error, Mismatch) and _was_throttled(client) and rule.code not in ("E12", "E13"):
            result.unchecked = "the server answered 429; try a lower --rate"
        else:
            result.findings.append(explain(client, rule.name, error))
    result.requests = client.sent - before
    return result


def explain(client: Client, check: str, error: Exception) -> Finding:
    if isinstance(error, OSError):
        return client.gate.finding(check, f"no whole reply came: {error}", getattr(error, "request", None))
    is_worded = isinstance(error, (Mismatch, Unprovokable))
    message = str(error) if is_worded else f"the reply has an unexpected shape: {error!r}"
    if (reply := client.latest) is None:
        return client.gate.finding(check, message, None)
    return client.gate.finding(check, message, reply.request, reply.status_code, reply.content)


def _was_throttled(client: Client) -> bool:
    return client.latest is not None and client.latest.status_code == 429
