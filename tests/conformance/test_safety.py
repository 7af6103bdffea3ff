"""The fake stands in for a server that holds someone's data, and its journal says what reached it."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import requests

from mockserver.conformance.run import Options, conform
from mockserver.conformance.wire import GATE_URL
from tests.conformance.support import (
    PROFILES,
    Reply,
    client_of,
    failures,
    run,
    someones_evoai,
    with_defect,
)

pytestmark = pytest.mark.mockserver(strict=False)  # a conformance run errs on purpose


def test_what_cannot_be_deleted_is_named_and_fails_the_run(evoai, kb):
    evoai.fail(500, on="deleteKnowledgeBase")
    report = run(someones_evoai(evoai, writes=True), "E6-null")
    left = kb.get("/knowledge-bases", keyword="conform-1")["items"][0]["id"]
    assert failures(report) == {("clean-up", f"left behind {left}")}


def test_an_interrupted_run_cleans_up(evoai, kb):
    def interrupt(line):
        if "phase" in line:
            raise KeyboardInterrupt

    before = kb.get("/knowledge-bases")["total"]
    with pytest.raises(KeyboardInterrupt):
        conform(PROFILES, [someones_evoai(evoai, writes=True)], Options(1, 2, ["E6", "listTags"], interrupt))
    evoai.assert_called("createKnowledgeBase", times=2)
    assert kb.get("/knowledge-bases")["total"] == before


def test_a_redirect_is_not_followed(evoai):
    redirect = Reply(307, b"", {"location": f"{evoai.url}/tags"})
    with with_defect(someones_evoai(evoai), lambda *_: redirect) as target, client_of(target) as client:
        assert client.call("listTags", key="EVOAI_KB_KEY").status == 307
    evoai.assert_not_called("listTags")


def test_a_request_that_misses_the_gate_goes_nowhere():
    with pytest.raises(requests.exceptions.InvalidSchema):
        requests.get(f"{GATE_URL}/v1/tags")


def test_requests_keep_to_the_rate(evoai, monkeypatch):
    pauses = []
    clock = SimpleNamespace(monotonic=lambda: 1000 + sum(pauses), sleep=pauses.append)
    monkeypatch.setattr("mockserver.conformance.gate.time", clock)
    with client_of(replace(someones_evoai(evoai), rate=4)) as client:
        for _ in range(3):
            client.get("listTags")
    assert pauses == [0, 0.25, 0.25]
