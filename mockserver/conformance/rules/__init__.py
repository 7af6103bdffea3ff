"""Every behaviour rule, by service. `mockserver conform` and the project's tests both run these."""

from types import ModuleType

from mockserver.conformance.rules import evoai_access, evoai_lists, evoai_requests, jevalan_events, jevalan_requests
from mockserver.conformance.rules.rule import Rule


def _collect(*modules: ModuleType) -> list[Rule]:
    rules = [each for module in modules for each in vars(module).values() if isinstance(each, Rule)]
    return sorted(rules, key=lambda rule: (len(rule.code), rule.code))


RULES = {
    "evoai": _collect(evoai_access, evoai_requests, evoai_lists),
    "jevalan": _collect(jevalan_requests, jevalan_events),
}
