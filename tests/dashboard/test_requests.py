"""What the list of requests shows."""

import json
import re
from contextlib import suppress

import httpx2
from selenium.webdriver.common.keys import Keys

from tests.support import http

GATE = """
start: listed
nodes:
  risky: {type: noul, instructions: "Is it risky?", threshold: 0.8, out: {"true": refuse, "false": pass}}
  listed: {type: rule, when: 'input == "ls"', out: {"true": pass, "false": risky}}
defaults: {backend: ollama, model: nimble}
outputs:
  pass: {outcome: allow}
  refuse: {outcome: deny}
"""


def test_requests_appear_live_with_reasons_and_go_on_reset(visit, mockserver, evoai, kb):
    page = visit(mockserver)
    page.shows(".footer", "No requests")
    kb.request("POST", "/knowledge-bases", json={"nmae": "a"})
    page.shows(".failed summary", "#1", "POST /v1/knowledge-bases", "invalid_request mistake 400", 'mean "name"?')
    evoai.expect_refusal(400)
    page.shows(".outcome", "invalid_request expected 400")
    mockserver.reset()
    kb.get("/tags")
    page.until(lambda: page.texts(".target") == ["/v1/tags"])


def test_an_opened_request_has_its_reply(visit, mockserver, evoai, agent):
    evoai.reply("Три дня")
    agent.chat()
    page = visit(mockserver)
    page.click(".request summary")
    page.shows(".sent", "sendMessage", "Bearer evo_agent_test", '"user": "anna"')
    page.shows(".reply", "Reply 200", "content-type application/json", '"answer": "Три дня"')


def test_a_streams_frames_appear_as_they_are_sent(visit, mockserver, evoai, agent):
    evoai.reply("Три дня, три дня")
    stall = evoai.fail("stream_stall", on="POST /v1/chat", after_frames=1, times=1)
    with agent.stream() as frames:
        page = visit(mockserver)
        page.shows(".request summary", "open 200", "fault: stream_stall")
        page.click(".request summary")
        page.until(lambda: len(page.texts(".frames li")) == 1)
        stall.release()
        sent = list(frames)
    page.until(lambda: page.texts(".outcome") == ["200"])
    page.until(lambda: len(page.texts(".frames li")) == len(sent))
    assert [json.loads(text) for text in page.texts(".frames li")] == sent
    assert page.texts(".joined") == ["Три дня, три дня"]
    assert re.fullmatch(r"[\d.]+ m?s [\d.]+ k?B", " ".join(page.texts(".cost")))


def test_a_decision_is_drawn_with_its_path_and_reasons(visit, mockserver, jevalan):
    jevalan.add_flow("gate", GATE)
    jevalan.answer("risky", 0.97)
    for state in ("ls", "rm"):
        http().post(f"{jevalan.url}/v1/decide/gate", json={"state": state})
    page = visit(mockserver)
    page.until(lambda: page.texts(".decision") == ["deny: refuse", "allow: pass"])
    page.click(".request summary")
    page.shows(".node.taken", "risky", "Is it risky?", "2 risky: 0.97 ≥ 0.8, true")
    assert page.texts(".node .name") == ["listed rule", "risky noul"]
    assert page.texts(".ports .taken") == ["false → risky", "true → refuse"]
    assert page.texts(".output.taken") == ["refuse deny"]
    count = "return document.querySelectorAll(arguments[0]).length"
    page.until(lambda: (page.run(count, ".flow path"), page.run(count, ".flow path.taken")) == (4, 2))


def test_the_filters_reach_the_whole_journal(visit, mockserver, evoai, kb):
    evoai.expect_refusal(404)
    kb.request("GET", "/oldest", headers={"X-Rare": "1"})
    evoai.fail("truncated_body", times=1)
    with suppress(httpx2.TransportError):
        kb.get("/tags")
    for _ in range(101):
        kb.get("/tags")
    page = visit(mockserver)
    page.shows(".footer", "Showing 100 of 103 requests")
    page.click("[type=checkbox]")
    page.lists(2, 1)
    assert page.texts(".outcome")[0] == "truncated 200"
    assert page.texts(".outcome .good") == []
    page.click("[type=checkbox]")
    page.find(".tools [type=search]").send_keys("get x-rare")
    page.lists(1)
    page.find(".tools [type=search]").send_keys(Keys.ESCAPE)
    page.click(".footer button")
    page.lists(*range(103, 0, -1))
    assert page.texts(".footer button") == []


def test_text_is_readable_whole_and_never_markup(visit, mockserver, evoai, kb):
    evoai.expect_refusal(404)
    markup = "<i class=planted>a</i>"
    body = f'{{"a":"\\u0421\\u043f\\\\u0421","a":12345678901234567890,"{markup}":"{"x" * 30_000} the end"}}'
    kb.request("POST", "/база%2F%FF", params={"q": markup}, content=body, headers={"X-Note": markup})
    page = visit(mockserver)
    page.shows(".target", "/v1/", "база", "%2F%FF")
    page.click(".request summary")
    page.shows(".sent pre", '"a": "Сп\\\\u0421", "a": 12345678901234567890', markup, "x the end")
    assert {f"x-note {markup}", f"q {markup}"} <= set(page.texts(".pairs div"))
    assert page.run("return document.querySelector('.planted')") is None
    page.click(".sent .copy")
    assert page.run("return copied") == body


def test_jevalans_token_can_be_copied_and_is_never_shown(visit, mockserver, jevalan):
    jevalan.require_token("hunter2")
    http().get(f"{jevalan.url}/v1/flows?token=hunter2", headers={"Authorization": "Bearer hunter2"})
    page = visit(mockserver)
    page.click(".request summary")
    page.shows(".sent", "/v1/flows?token=***", "Bearer ***")
    page.click("[aria-label='Copy token']")
    assert page.run("return copied") == "hunter2"
    assert "hunter2" not in page.driver.page_source
    page.click(".sent a")
    page.shows(".curl", "Bearer ***")
    page.click(".operation .copy")
    assert "Bearer hunter2" in page.run("return copied")
    assert "hunter2" not in page.driver.page_source
