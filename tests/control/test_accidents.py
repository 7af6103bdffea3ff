"""Accidents that a client's fallback or a harmless reply would hide, each beside its correct twin."""

import re

import httpx2
import pytest

from tests.services.jevalan.support import QUESTION, YES_NO, Api, flow, manifest, rule
from tests.support import NOBODY, Caller, http


@pytest.fixture
def api(jevalan):
    return Api(jevalan.url)


def problems(sandbox):
    return "\n".join(each.text for each in sandbox.problems())


def follow_the_advice(sandbox):
    """Runs the line that the failure suggests, which must then pass."""
    [line] = re.findall(r"on purpose, add (.*)", problems(sandbox))
    eval(line, vars(sandbox).copy())
    assert problems(sandbox) == ""
    return line


WITH_ERROR_PORT = YES_NO | {"error": "n"}


@pytest.mark.parametrize(
    ("when", "out", "state", "reason"),
    [
        ("input.priority > 2", YES_NO, {"priority": 3}, None),
        ("input.priority > 2", YES_NO, {"prio": 3}, 'failed the run, .* no key "priority"; it has "prio"'),
        ("input.priority > 2", YES_NO, {}, 'no key "priority"; add it'),
        ("input.priority > 2", YES_NO, "plain text", 'no key "priority"'),
        ("input['priority'] > 2", YES_NO, {}, 'no key "priority"'),
        ("has(input.priority) && input.priority > 2", YES_NO, {}, None),
        ("input.priority > 2", WITH_ERROR_PORT, {"title": "a", "property": 1}, None),
        ("input.priority > 2", WITH_ERROR_PORT, {"prio": 3}, 'took its error port, .* it has "prio"'),
        ("input.priority > 2", WITH_ERROR_PORT, {"Priority": 3}, 'it has "Priority"'),
        ("input.user_name == 'a'", WITH_ERROR_PORT, {"userName": "a"}, 'it has "userName"'),
        ("input.file_path == 'a'", WITH_ERROR_PORT, {"path": "a"}, 'it has "path"'),
        ("input.user_id == 'a'", WITH_ERROR_PORT, {"userid": "a"}, 'it has "userid"'),
        ("input.file_name == 'a'", WITH_ERROR_PORT, {"file_nm": "a"}, 'it has "file_nm"'),
        ("input.priority > 2", WITH_ERROR_PORT, {"state": {"priority": 3}}, 'it has "state.priority"'),
        ("input.name == 'a'", WITH_ERROR_PORT, {"id": 1, "author": {"name": "a"}}, None),
        ("input.delivery_state == 'a'", WITH_ERROR_PORT, {"date": "a"}, None),
        ("input.max_priority > 2", WITH_ERROR_PORT, {"min_priority": 1}, None),
        ("input.address2 == 'a'", WITH_ERROR_PORT, {"address1": "a"}, None),
        ("input.text == 'a'", WITH_ERROR_PORT, {"context": "a"}, None),
        ("input.tool == 'a' && input.tool_name == 'b'", WITH_ERROR_PORT, {"tool": "a"}, None),
        ("input.job.name == 'a'", WITH_ERROR_PORT, {"job": {"nmae": "a"}}, 'it has "nmae"'),
        ("input.name == 'a'", WITH_ERROR_PORT, {"unread": {"names": "a"}}, None),
        ("input.jobs.all(j, j.command == 'a')", WITH_ERROR_PORT, {"jobs": [{"cmd": "a"}]}, 'it has "cmd"'),
        ("input.a == 1 && answers.b > 0.5", YES_NO, {"a": 1}, None),
        ("{'low': true}[input.level]", YES_NO, {"level": "high"}, None),
    ],
)
def test_a_key_that_the_flow_misses(mockserver, jevalan, api, when, out, state, reason):
    jevalan.add_flow("triage", flow(rule(when, out=out)))
    status = api.post("/v1/decide/triage", {"state": state}).status_code
    if reason is None:
        assert problems(mockserver) == ""
    else:
        assert re.search(reason, problems(mockserver))
        assert follow_the_advice(mockserver).startswith(f"jevalan.expect_refusal({status}")


@pytest.mark.parametrize("behind_a_fault", [False, True])
def test_a_key_that_a_capabilitys_flow_misses(mockserver, jevalan, api, behind_a_fault):
    jevalan.add_flow("triage", flow(rule("input.priority > 2")))
    jevalan.add_capability("ticket.triage", manifest({"flow": "triage"}))
    if behind_a_fault:
        jevalan.fail("provider_failed")
    api.hub("ticket.triage", {"prio": 3})
    assert 'it has "prio"' in problems(mockserver)
    follow_the_advice(mockserver)


@pytest.mark.parametrize(
    ("question", "options", "reason"),
    [
        ("destructive", {}, None),
        ("desk", {}, None),
        ("destrutive", {}, 'no flow has that question; did you mean "destructive"?'),
        ("harmful", {}, 'no flow has that question; "destructive" got the answer of the fixtures'),
        ("harmful", {"optional": True}, None),
    ],
)
def test_a_default_for_a_question_that_no_flow_has(mockserver, jevalan, api, question, options, reason):
    jevalan.answer(question, 0.9, **options)
    mockserver.save_starting_point("module")
    mockserver.start_from("module")
    api.decide("command-guard", {"command": "ls"})
    assert reason in problems(mockserver) if reason else problems(mockserver) == ""


def test_a_default_may_answer_a_question_that_the_client_asks_itself(mockserver, jevalan, api):
    for question in ("q", "q1"):
        jevalan.answer(question, 0.9)
    mockserver.save_starting_point("module")
    mockserver.start_from("module")
    assert api.post("/v1/systemone", QUESTION).is_success
    assert problems(mockserver) == ""


@pytest.fixture
def stored(evoai, agent, kb):
    base, other = evoai.add_knowledge_base("One"), evoai.add_knowledge_base("Other")
    document = evoai.add_document(base, "a.md", "Some text.")
    chunk = kb.get(f"/knowledge-bases/{base}/documents/{document}/chunks")["items"][0]["id"]
    message = agent.chat(user="anna")
    ids = {"base": base, "other": other, "document": document, "chunk": chunk, "nobody": NOBODY}
    return ids | {"message": message["id"], "conversation": message["conversation_id"]}


DOCUMENT = "/knowledge-bases/{base}/documents/{document}"


@pytest.mark.parametrize("behind_a_fault", [False, True])
@pytest.mark.parametrize(
    "path",
    [
        "/conversations/{conversation}?user=boris",
        "/messages/{message}/feedback?user=boris",
        "/knowledge-bases/{other}/documents/{document}",
        "/knowledge-bases/{nobody}/documents/{document}",
        "/knowledge-bases/{other}/documents/{document}/chunks/{chunk}",
    ],
)
def test_a_delete_that_misses_an_object_which_exists(mockserver, evoai, agent, kb, stored, path, behind_a_fault):
    caller = agent if "user" in path else kb
    if behind_a_fault:
        evoai.fail(503, times=1)
    assert caller.request("DELETE", path.format(**stored)).status_code == (503 if behind_a_fault else 204)
    assert "it deleted nothing" in problems(mockserver)
    assert follow_the_advice(mockserver).startswith("evoai.expect_refusal(204")


def test_a_delete_with_another_workspaces_key(mockserver, evoai, stored):
    Caller(evoai.url, evoai.add_workspace("Other").key).delete(f"/knowledge-bases/{stored['base']}")
    assert "exists, but not in the workspace of that key" in problems(mockserver)


def test_deleting_what_is_gone_is_no_mistake(mockserver, agent, kb, stored):
    for path in 2 * ["/knowledge-bases/{base}", DOCUMENT, DOCUMENT + "/chunks/{chunk}", "/knowledge-bases/{nobody}"]:
        kb.delete(path.format(**stored))
    for path in 2 * ["/conversations/{conversation}", "/messages/{message}/feedback"]:
        agent.delete(path.format(**stored), user="anna")
    assert problems(mockserver) == ""


def upload_exe(agent, **form):
    return agent.request("POST", "/files", data=form, files={"file": ("setup.exe", b"MZ")}).status_code


@pytest.mark.parametrize("behind_a_fault", [False, True])
def test_a_refusal_for_the_expected_field(mockserver, evoai, agent, behind_a_fault):
    evoai.expect_refusal(400, field="file")
    if behind_a_fault:
        evoai.fail(503)
    upload_exe(agent, user="anna")
    assert problems(mockserver) == ""


def test_a_refusal_for_another_field(mockserver, evoai, agent):
    evoai.expect_refusal(400, field="file")
    assert upload_exe(agent, user_id="anna") == 400
    assert 'add evoai.expect_refusal(400, on="POST /v1/files", field="user_id")' in problems(mockserver)
    assert "the expected refusal 400 of evoai for file never happened" in problems(mockserver)


@pytest.mark.parametrize(
    ("body", "field", "is_excused"),
    [
        ({"title": "a"}, "title", True),
        ({"title": "a"}, "name", True),
        ({"name": "a", "retrieval": {"top_k": -1}}, "retrieval", True),
        ({"name": "a", "retrieval": {"top_k": -1}}, "retrieval.top_k", True),
        ({"name": "a", "retrieval": {"top_k": -1}}, "retr", False),
        ({"name": 7, "descr": "a"}, "name", False),
        ({"name": 7, "descr": "a"}, ["name", "descr"], True),
        ({"name": 7}, ["name", "description"], False),
    ],
)
def test_every_field_at_fault_must_be_named(mockserver, evoai, kb, body, field, is_excused):
    kb.request("POST", "/knowledge-bases", json=body)
    evoai.expect_refusal(400, field=field)
    assert ("a mistake in" not in problems(mockserver)) == is_excused


@pytest.mark.parametrize(
    ("method", "path", "body", "arguments"),
    [
        ("POST", "/tags", {"name": 7, 'a"b': 1}, '400, on="POST /v1/tags", field=['),
        ("GET", "/knowledge-bases/{base}/documents/None", None, 'on="GET /v1/knowledge-bases/{id}/documents/None")'),
        ("GET", "/knowledge-bases/None/documents/{document}", None, 'on="GET /v1/knowledge-bases/None/documents/{id}"'),
        ("PUT", "/knowledge-bases/{base}", None, '405, on="PUT /v1/knowledge-bases/{id}")'),
    ],
)
def test_the_suggested_line_works_and_holds_no_generated_id(mockserver, kb, stored, method, path, body, arguments):
    kb.request(method, path.format(**stored), json=body)
    assert arguments in follow_the_advice(mockserver)


def test_jevalan_names_the_field_too(mockserver, api):
    api.post("/v1/decide/command-guard", {"input": "ls"})
    assert follow_the_advice(mockserver).endswith('field="state")')


@pytest.mark.parametrize(
    ("sent", "field", "is_excused"),
    [
        ({"command": 7}, "command", True),
        ({"command": 7}, "input", True),
        ({}, "input.command", True),
        ("ls", "command", False),
        ({"command": "ls", "cwd_": "/"}, "command", False),
    ],
)
def test_a_hub_calls_refusal_is_for_a_field_of_its_input(mockserver, jevalan, api, sent, field, is_excused):
    jevalan.expect_refusal("invalid_input", field=field)
    api.hub("command.risk", sent)
    assert (problems(mockserver) == "") == is_excused


@pytest.mark.parametrize(("service", "path"), [("evoai", "/chat"), ("jevalan", "/v1/hub")])
def test_a_browsers_preflight_is_called_what_it_is(mockserver, service, path):
    headers = {"Origin": "http://shop.example", "Access-Control-Request-Method": "POST"}
    http().options(getattr(mockserver, service).url + path, headers=headers)
    assert problems(mockserver).endswith("allows calls from a page; make the call from your backend")


@pytest.mark.parametrize(
    ("method", "path", "options", "reason"),
    [
        ("DELETE", f"/conversations/{NOBODY}", {"json": {"user": "a"}}, "belongs in the query, not in the body"),
        ("POST", "/chat?user=a", {"json": {"query": "a"}}, "belongs in the body, not in the query"),
    ],
)
def test_a_key_in_the_wrong_part_of_a_request(mockserver, agent, method, path, options, reason):
    assert agent.refusal(method, path, **options) == (400, "invalid_request", "user")
    assert f'invalid_request: the key "user" {reason}\n' in problems(mockserver)


def test_a_form_where_no_body_is_taken(mockserver, agent):
    agent.request("DELETE", f"/conversations/{NOBODY}", data={"user": "a"})
    assert 'takes no body; the key "user" belongs in the query\n' in problems(mockserver)


def test_an_earlier_tests_transport_does_not_accuse_a_client_on_a_socket(mockserver):
    with mockserver.new_sandbox(own_ports=True) as earlier:
        earlier.transport(httpx2)
    with mockserver.new_sandbox(own_ports=True) as later:
        later.jevalan.fail("connection_refused")
        with pytest.raises(httpx2.ConnectError):
            http().get(later.jevalan.url)
