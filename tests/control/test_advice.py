"""A verdict that is read over HTTP advises HTTP calls, which work as they stand. Python's handles get Python."""

import json
import re

import pytest

from mockserver import CheckFailed, connect
from tests.support import Caller, http

_CALL = re.compile(r"(POST|PATCH) (/sandboxes/\S+) (\{.*\})$", re.MULTILINE)
_PYTHON = re.compile(r"=True|(evoai|jevalan)\.\w+\(")


@pytest.fixture
def sandbox(mockserver):
    sandbox = connect(mockserver.control_url).new_sandbox()
    yield sandbox
    sandbox.remove()


def over_http(sandbox, method="GET", path="/verify"):
    return http().request(method, f"{sandbox.control_url}/sandboxes/{sandbox.name}{path}")


def send_a_wrong_field(sandbox):
    Caller(sandbox.evoai.url, "evo_agent_test").request("POST", "/chat", json={"user": "a", "query": "b", "qury": 1})


def ask_a_new_question(sandbox):
    questions = {"is_new": {"type": "noul", "instructions": "Is it new?"}}
    http().post(f"{sandbox.jevalan.url}/v1/systemone", json={"model": "m", "state": "x", "questions": questions})


@pytest.mark.parametrize(
    ("act", "in_python"),
    [
        (send_a_wrong_field, 'evoai.expect_refusal(400, on="POST /v1/chat", field="qury")'),
        (ask_a_new_question, 'jevalan.answer("is_new", '),
    ],
)
def test_the_advised_call_mends_the_problem(sandbox, act, in_python):
    act(sandbox)
    with pytest.raises(CheckFailed, match=re.escape(in_python)):
        sandbox.verify()
    advice = over_http(sandbox).json()["mockserver_error"]["message"]
    assert not _PYTHON.search(advice)
    method, path, body = _CALL.search(advice).groups()
    over_http(sandbox, "POST", "/reset")
    assert http().request(method, sandbox.control_url + path, json=json.loads(body)).is_success
    act(sandbox)
    assert over_http(sandbox).status_code == 200


@pytest.mark.parametrize(
    ("method", "path"), [("GET", "/verify"), ("GET", "/problems"), ("POST", "/reset"), ("POST", "/reset?verify=true")]
)
def test_no_way_to_read_problems_gives_python(sandbox, method, path):
    sandbox.answers_for_new_sandboxes = True
    child = sandbox.new_sandbox()
    send_a_wrong_field(child)
    child.remove()
    sandbox.evoai.fail(503)
    sandbox.evoai.vary("short_pages")
    sandbox.evoai.disconnect()
    sandbox.reset()
    assert sum("optional=True" in each.text for each in sandbox.problems()) == 3
    text = over_http(sandbox, method, path).text
    assert not _PYTHON.search(text)
    assert text.count('optional\\": true') >= 3
    assert f"POST /sandboxes/{child.name}/expected-refusals" in text
