"""A behaviour that no schema can express, and how one is checked."""

from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

from mockserver.conformance.client import TROUBLE, Client, Mismatch
from mockserver.conformance.dialect import NotInContract, Unprovokable
from mockserver.conformance.reports.results import Finding, Result

Check = Callable[[Client], None]


class Rule(NamedTuple):
    code: str  # several rules may share one
    name: str
    basis: str
    check: Check
    expects_429: bool  # otherwise a 429 means only that the run was too fast


def rule(code: str, basis: str = "documented", *, expects_429: bool = False) -> Callable[[Check], Rule]:
    """Makes a rule of a function, whose docstring is the rule's title in reports."""
    return lambda check: Rule(code, f"{code}-{check.__name__.replace('_', '-')}", basis, check, expects_429)


def rules_of(*modules: ModuleType) -> list[Rule]:
    rules = [each for module in modules for each in vars(module).values() if isinstance(each, Rule)]
    return sorted(rules, key=lambda rule: (len(rule.code), rule.code))


def check_rule(client: Client, rule: Rule) -> Result:
    target, title = client.target, rule.check.__doc__ or rule.name
    result = Result(target.service, "rule", rule.name, title, rule.basis, required=target.disposable)
    before, client.latest = client.sent, None
    try:
        rule.check(client)
    except Unprovokable as reason:
        result.unchecked = str(reason)
        result.required &= not isinstance(reason, NotInContract)
    except TROUBLE as error:
        was_throttled = client.latest is not None and client.latest.status_code == 429
        if isinstance(error, Mismatch) and was_throttled and not rule.expects_429:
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
