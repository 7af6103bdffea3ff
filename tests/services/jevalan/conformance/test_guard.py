"""The fake stands in for a server that holds someone's data, and its journal says what reached it."""

from contextlib import nullcontext

import pytest

from mockserver.conformance.reports import conform_lines
from mockserver.conformance.target import CannotCheck
from tests.conformance.support import (
    client_of,
    run,
    someones_jevalan,
)

pytestmark = pytest.mark.mockserver(strict=False)  # a conformance run errs on purpose


def test_no_backend_or_provider_is_called_without_the_flag(jevalan):
    report = run(someones_jevalan(jevalan))
    assert report.passed, "\n".join(conform_lines(report))
    assert [jevalan.received(name) for name in ("ollama", "typesafe", "detector")] == [[], [], []]
    unchecked = {each.name: each.unchecked for each in report.results if each.status == "not checked"}
    assert unchecked == dict.fromkeys(("passthroughDefault", "passthrough", "askHub"), "needs --allow-models")


@pytest.mark.parametrize("allowed", [False, True])
def test_a_flow_that_asks_a_model_runs_only_with_the_flag(jevalan, allowed):
    with client_of(someones_jevalan(jevalan, models=allowed)) as client:
        client.get("listFlows")
        with nullcontext() if allowed else pytest.raises(CannotCheck, match="--allow-models"):
            client.call("decide", {"flow": "command-guard", "state": "ls"})
    assert len(jevalan.received("ollama")) == allowed
