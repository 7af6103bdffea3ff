"""The fake stands in for a server that holds someone's data, and its journal says what reached it."""

import re
from dataclasses import replace
from types import SimpleNamespace

import pytest
import requests

from mockserver.conformance.client import Mismatch
from mockserver.conformance.reports import as_json, as_junit, conform_lines
from mockserver.conformance.run import Options, conform
from mockserver.conformance.wire import GATE_URL
from tests.conformance.support import (
    PROFILES,
    Reply,
    account_data,
    client_of,
    cut_short,
    failures,
    on_reply,
    run,
    someones_evoai,
    with_defect,
)

pytestmark = pytest.mark.mockserver(strict=False)  # a conformance run errs on purpose


def test_what_cannot_be_deleted_is_named_and_fails_the_run(evoai, kb):
    evoai.fail(500, on="deleteKnowledgeBase")
    report = run(someones_evoai(evoai, writes=True), "E6-null")
    left = kb.get("/knowledge-bases", keyword="conform-1")["items"][0]["id"]
    assert failures(report) == {("clean-up", "left behind")}
    assert f'the knowledge base "conform-1-1" ({left})' in report.results[-1].findings[0].message


def test_an_interrupted_run_cleans_up(evoai, kb):
    def interrupt(line):
        if "phase" in line:
            raise KeyboardInterrupt

    before = kb.get("/knowledge-bases")["total"]
    report = conform(PROFILES, [someones_evoai(evoai, writes=True)], Options(1, 2, ["E6", "listTags"], interrupt))
    assert (report.passed, [each.status for each in report.results[:2]]) == (False, ["passed", "passed"])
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
    for module in ("gate", "interrupts"):
        monkeypatch.setattr(f"mockserver.conformance.{module}.time", clock)
    with client_of(replace(someones_evoai(evoai), rate=4)) as client:
        for _ in range(3):
            client.get("listTags")
    assert sum(pauses) == pytest.approx(0.5)


def test_calls_whose_replies_are_cut_count_as_paid_and_are_cleaned_up(mockserver, evoai):
    before, someones = account_data(mockserver), someones_evoai(evoai, writes=True, chat=True)
    cut = on_reply("POST .* 20.", lambda reply: cut_short(reply, 0))
    with with_defect(replace(someones, max_paid_calls=2), cut) as target:
        run(target, "E4", "E8", "E9", "E10", "chat", "createTag")
    evoai.assert_called("sendMessage", times=2)
    assert account_data(mockserver) == before


PRIVATE = "Ivanova +7 912 345-67-89"
LEAKS = {
    "type": (rb'"name":("[^"]*")', b'"name":["%s"]', "items[].name breaks type: string; it is [string]"),
    "format": (rb'"created_at":"[^"]*"', b'"created_at":"%s"', 'a string like "aaaaaaa +0 000 000-00-00"'),
    "missing": (rb'"name":("[^"]*")', b'"%s":1', "items[] lacks name"),
    "no-json": (rb"^.*$", b"<p>%s", "bytes that are not JSON"),
    "no-utf-8": (rb"^.*$", b'{"a": "%s\xff"}', "bytes that are not JSON"),
}


@pytest.mark.parametrize(("old", "new", "told"), LEAKS.values(), ids=LEAKS)
def test_a_report_on_someones_server_has_shapes_and_none_of_its_text(evoai, old, new, told):
    leak = on_reply(" 200$", lambda reply: replace(reply, body=re.sub(old, new % PRIVATE.encode(), reply.body)))
    with with_defect(someones_evoai(evoai), leak) as target:
        report = run(target, "E3", "E9-bases", "listTags")
    shown = "\n".join(conform_lines(report))
    assert told in shown
    for text in (shown, as_json(report), as_junit(report)):
        assert [each for each in ("Ivanova", "345-67", "FAQ", "Поддержка") if each in text] == []


def test_a_curl_line_has_no_text_that_a_request_took_from_a_reply(evoai, agent):
    agent.put(f"/messages/{agent.chat('Hi', user=PRIVATE)['id']}/feedback", user=PRIVATE, rating="like")
    with client_of(someones_evoai(evoai)) as client:
        assert PRIVATE in [each["user"] for each in client.get("listFeedback", {"limit": 100})["items"]]
        for user, shown in ((PRIVATE, "user=***&limit=5"), ("demo-2", "user=demo-2&limit=5")):
            client.get("listConversations", {"user": user, "limit": 5})
            assert shown in client.explain("check", Mismatch()).curl
