"""`--mockserver-coverage`: the operations and documented errors that a suite has met."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import pytest

Rows = list[dict[str, Any]]

_SUCCESS = "success"


class CoverageReport:
    def __init__(self, own_rows: Callable[[], Rows]) -> None:
        self._own_rows = own_rows
        self._rows: Rows = []

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._rows += self._own_rows()
        if hasattr(session.config, "workeroutput"):  # an xdist worker, which reports to its controller
            session.config.workeroutput["mockserver_coverage"] = self._rows

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._rows += getattr(node, "workeroutput", {}).get("mockserver_coverage", [])

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.section("mockserver coverage")
        services: defaultdict[str, defaultdict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        for row in self._rows:
            services[row["service"]][row["label"]].update({_SUCCESS: row["successes"], **row["errors"]})
        lines = [line for name, operations in services.items() for line in _service_lines(name, operations)]
        for line in lines or ["no test used the fake"]:
            terminalreporter.line(line)


def _service_lines(service: str, operations: dict[str, Counter[str]]) -> list[str]:
    called = {label: outcomes for label, outcomes in operations.items() if outcomes.total()}
    errors = [count for outcomes in operations.values() for name, count in outcomes.items() if name != _SUCCESS]
    lines = [
        f"{service}: {len(called)} of {len(operations)} operations, "
        f"{sum(map(bool, errors))} of {len(errors)} documented errors"
    ]
    for label, outcomes in called.items():
        lines += [f"  {label}", f"    met:   {', '.join(+outcomes)}"]
        if never := [name for name, count in outcomes.items() if not count]:
            lines.append(f"    never: {', '.join(never)}")
    if called and (rest := [label for label in operations if label not in called]):
        lines += ["  never called:", *(f"    {label}" for label in rest)]
    return lines
