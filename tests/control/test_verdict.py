"""What `verify` fails for, each case beside its correct twin."""

import asyncio

import httpx2
import pytest

from mockserver import CheckFailed, MockServer, MockServerError, connect
from tests.support import NOBODY, Caller, http

CREATE = "POST /v1/knowledge-bases"


def problems(sandbox):
    return "\n".join(each.text for each in sandbox.problems())


def send_bad_name(kb):
    return kb.request("POST", "/knowledge-bases", json={"name": 7})


@pytest.mark.parametrize(
    ("method", "path", "options", "reason"),
    [
        ("GET", "/knowledge-base", {}, "no such path"),
        ("PUT", "/tags", {}, "this path takes"),
        ("POST", "/tags", {"json": {"nmae": "a"}}, 'unknown key "nmae"'),
        ("GET", "/tags", {"headers": {"Authorization": "Bearer real"}}, "no such key"),
        ("GET", "/agent", {}, "needs an agent key"),
        ("GET", "/knowledge-bases/None", {}, "not a UUID"),
    ],
)
@pytest.mark.parametrize("behind_a_fault", [False, True])
def test_a_mistake_fails_with_its_request_and_reason(
    mockserver, evoai, kb, method, path, options, reason, behind_a_fault
):
    if behind_a_fault:
        evoai.fail(503)
    assert (kb.request(method, path, **options).status_code == 503) == behind_a_fault
    with pytest.raises(CheckFailed, match=f"#1 evoai   {method} /v1{path} .*{reason}") as failed:
        mockserver.verify()
    assert "real" not in str(failed.value)
    mockserver.strict = False
    mockserver.verify()


def test_refusals_from_state_faults_and_probes_are_no_mistakes(mockserver, evoai, jevalan, kb):
    assert kb.refusal("GET", f"/knowledge-bases/{NOBODY}")[0] == 404
    assert Caller(evoai.url, "evo_agent_disabled").refusal("GET", "/agent")[0] == 403
    for error in ("invalid_request", "invalid_api_key"):
        evoai.fail(error, on="listTags", times=1)
        assert kb.refusal("GET", "/tags")[1] == error
    for url in (evoai.url, f"{evoai.url}/", evoai.url.removesuffix("v1"), f"{jevalan.url}/"):
        assert http().get(url).status_code == http().head(url).status_code == 404
    mockserver.verify()
    http().post(evoai.url)
    assert "POST /v1 -> 404" in problems(mockserver)


@pytest.mark.parametrize("refusal", [400, "invalid_request"])
@pytest.mark.parametrize("said_first", [True, False])
def test_an_expected_refusal_excuses_only_its_like(mockserver, evoai, kb, refusal, said_first):
    steps = [lambda: evoai.expect_refusal(refusal, on=CREATE), lambda: [send_bad_name(kb) for _ in range(2)]]
    for step in steps if said_first else reversed(steps):
        step()
    mockserver.verify()
    kb.request("POST", "/tags", json={})
    assert [each.kind for each in mockserver.problems()] == ["mistake"]
    assert 'add evoai.expect_refusal(400, on="POST /v1/tags", field="name")' in problems(mockserver)


@pytest.mark.parametrize(
    ("on", "path"),
    [("GET /v1/nowhere", "/nowhere"), ("getKnowledgeBase", "/knowledge-bases/None"), (None, "/nowhere")],
)
def test_an_expected_refusal_may_name_what_has_no_route_and_must_happen(mockserver, evoai, kb, on, path):
    evoai.expect_refusal(404, on=on)
    evoai.expect_refusal(401, optional=True)
    assert problems(mockserver) == f"the expected refusal 404 of {on or 'evoai'} never happened"
    kb.request("GET", path)
    mockserver.verify()


def test_a_misspelt_expected_refusal_raises(evoai):
    with pytest.raises(MockServerError, match='did you mean "invalid_request"'):
        evoai.expect_refusal("invalid_reqest")
    with pytest.raises(MockServerError, match='did you mean "listTags"'):
        evoai.expect_refusal(400, on="listTag")


@pytest.mark.parametrize(
    ("match", "excuses"),
    [({"status": 400}, True), ({"status": "4xx"}, True), ({"error": "invalid_request"}, True), ({}, False)],
)
def test_asserting_the_refusal_excuses_it(mockserver, evoai, kb, match, excuses):
    send_bad_name(kb)
    evoai.assert_called(CREATE, **match)
    assert (not mockserver.problems()) == excuses == evoai.calls()[0].excused


def test_knowing_of_a_fault_does_not_excuse_the_mistake_behind_it(mockserver, evoai, kb):
    evoai.fail(503, on=CREATE, times=1)
    evoai.expect_refusal(503)
    send_bad_name(kb)
    evoai.assert_called(CREATE, status=503)
    assert [each.kind for each in mockserver.problems()] == ["mistake"]


def test_a_mistake_whose_reply_was_dropped_says_so(mockserver, evoai, kb):
    evoai.fail("connection_reset")
    with pytest.raises(httpx2.TransportError):
        send_bad_name(kb)
    assert "-> no reply" in problems(mockserver)


def test_a_mistake_outlives_its_journal_entry(mockserver, evoai, kb):
    kb.request("GET", "/nowhere")
    evoai.expect_refusal(400)
    for _ in range(34):
        kb.request("POST", "/tags", content=b"x" * 1_000_000)
    assert evoai.latest(100)[0].number > 1
    assert problems(mockserver).startswith("a mistake in #1 ")


@pytest.mark.parametrize(
    ("arrange", "requests_needed", "problem"),
    [
        (lambda evoai, **more: evoai.fail(500, on="listTags", **more), 1, "never fired"),
        (lambda evoai, **more: evoai.fail(500, on="listTags", times=3, **more), 3, "fired 2 of 3 times"),
        (lambda evoai, **more: evoai.fail(500, on="listTags", rate=0.001, **more), 1, "no request was there"),
        (lambda evoai, **more: evoai.fail(500, skip=2, **more), 3, "skips 2 of the requests, and 2 came"),
        (lambda evoai, **more: evoai.delay(0.001, on="listTags", **more), 1, "never fired"),
    ],
)
def test_what_is_arranged_must_happen_unless_it_is_optional(mockserver, evoai, kb, arrange, requests_needed, problem):
    arrange(evoai)
    for _ in range(requests_needed - 1):
        kb.request("GET", "/tags")
    assert problem in problems(mockserver)
    kb.request("GET", "/tags")
    arrange(evoai, optional=True)
    mockserver.verify()


def test_slow_or_failing_indexing_must_meet_a_document(mockserver, evoai, kb):
    evoai.set_indexing(seconds=5, optional=True)
    mockserver.verify()
    evoai.set_indexing(error="Broken")
    assert "the failing indexing" in problems(mockserver)
    kb.post(f"/knowledge-bases/{evoai.add_knowledge_base('Own')}/documents/text", name="a", text="b")
    evoai.set_indexing()
    mockserver.verify()
    evoai.set_indexing(seconds=5)
    evoai.set_indexing()
    assert "the slow indexing" in problems(mockserver)


def test_an_expected_success_is_met_only_by_the_mistake_that_it_hides(mockserver, evoai, kb):
    evoai.expect_refusal(204)
    kb.delete(f"/tags/{NOBODY}")
    assert "never happened" in problems(mockserver)
    kb.delete(f"/tags/{evoai.add_knowledge_base('Own')}")
    mockserver.verify()


def test_a_hold_that_caught_nothing_fails(mockserver, evoai):
    with evoai.hold(on="listTags"):
        pass
    assert 'the fault "hold" on listTags never fired' in problems(mockserver)


@pytest.mark.parametrize("how", ["reset", "restore", "use_fixtures"])
def test_starting_afresh_in_python_keeps_what_verify_has_not_reported(mockserver, evoai, kb, how):
    arguments = [mockserver.snapshot()] if how == "restore" else []
    evoai.fail(500, on="getAgent")
    evoai.expect_refusal(401)
    send_bad_name(kb)
    for _ in range(2):
        getattr(mockserver, how)(*arguments)
    kb.request("GET", "/agent")
    with pytest.raises(CheckFailed) as failed:
        mockserver.verify()
    assert [text.split()[1] for text in failed.value.problems] == ["mistake", "fault"]
    mockserver.reset()
    mockserver.verify()


def test_going_to_a_starting_point_keeps_all_problems_but_its_own_defaults(mockserver, evoai, kb):
    send_bad_name(kb)
    evoai.fail(500, on="getAgent")
    mockserver.save_starting_point("here")
    evoai.fail(503, on="listTags")
    for _ in range(2):
        mockserver.start_from("here")
    assert [each.kind for each in mockserver.problems()] == ["mistake", "unmet"]
    assert '"503" on listTags' in problems(mockserver)
    mockserver.start_from(keep_problems=False)
    mockserver.verify()


def test_a_mistake_from_before_a_reset_can_still_be_expected(mockserver, evoai, kb):
    send_bad_name(kb)
    mockserver.reset()
    assert "a mistake in #1" in problems(mockserver)
    evoai.expect_refusal(400)
    mockserver.verify()


@pytest.mark.parametrize("errs", [(True, True, True), (True, False, True)])
def test_each_example_that_expects_a_refusal_must_meet_one(mockserver, evoai, kb, monkeypatch, errs):
    monkeypatch.setattr("mockserver.runtime.verdict.MAX_EXPECTED_REFUSALS", 2)
    for does_err in errs:
        mockserver.reset()
        evoai.expect_refusal(400)
        evoai.expect_refusal(401, optional=True)
        if does_err:
            send_bad_name(kb)
    assert problems(mockserver) == ("" if all(errs) else "the expected refusal 400 of evoai never happened")


def test_leaving_a_with_on_the_default_sandbox_verifies_it_and_keeps_it():
    with MockServer(strict=False) as server:
        with connect(server.control_url) as default:
            default.evoai.add_knowledge_base("Kept")
        with pytest.raises(CheckFailed, match="no such path"), connect(server.control_url) as default:
            http().get(f"{default.evoai.url}/nowhere")
        assert server.evoai.documents("Kept") == []


@pytest.mark.parametrize("deleted", ["document", "its base"])
def test_the_id_of_a_deleted_object_is_still_of_its_kind(mockserver, evoai, kb, deleted):
    base = evoai.add_knowledge_base("Own")
    document = evoai.add_document(base, "a.md", "text")
    for _ in range(2):
        kb.delete(f"/knowledge-bases/{base}" + (f"/documents/{document}" if deleted == "document" else ""))
    mockserver.verify()
    kb.delete(f"/knowledge-bases/{document}")
    assert "is the id of a document" in problems(mockserver)


def test_over_http_a_reset_starts_clean_and_lists_what_it_dropped(mockserver, kb):
    home = f"{mockserver.control_url}/sandboxes/{mockserver.name}"
    send_bad_name(kb)
    assert [http().get(f"{home}/verify{query}").status_code for query in ("", "?strict=false")] == [409, 200]
    [dropped] = http().post(f"{home}/reset").json()["problems"]
    assert (dropped["kind"], CREATE in dropped["text"]) == ("mistake", True)
    assert http().post(f"{home}/reset").status_code == 204
    expected = {"service": "evoai", "refusal": 400, "on": CREATE}
    assert http().post(f"{home}/expected-refusals", json=expected).status_code == 204
    send_bad_name(kb)
    assert http().get(f"{home}/verify").status_code == 200


def test_leaving_a_with_verifies_unless_an_exception_says_more(mockserver):
    for enter in (mockserver.new_sandbox, MockServer):
        with pytest.raises(CheckFailed, match="no such path"), enter() as sandbox:
            http().get(f"{sandbox.evoai.url}/nowhere")
        with pytest.raises(KeyError), enter() as sandbox:
            http().get(f"{sandbox.evoai.url}/nowhere").json()["items"]
        with enter(strict=False) as sandbox:
            http().get(f"{sandbox.evoai.url}/nowhere")


@pytest.mark.parametrize("removed", [False, True])
def test_a_sandbox_can_answer_for_those_that_it_makes(mockserver, removed):
    mockserver.answers_for_new_sandboxes = True
    children = [mockserver.new_sandbox(), mockserver.new_sandbox(strict=False)]
    for child in children:
        Caller(child.evoai.url, child.evoai.kb_key).request("GET", "/tags?x=1")
        if removed:
            child.remove()
    with pytest.raises(CheckFailed) as failed:
        mockserver.verify()
    assert [text.partition(":")[0] for text in failed.value.problems] == [f"in the sandbox {children[0].name}"]
    assert sum(row["errors"].get("invalid_request", 0) for row in mockserver.coverage()) == 2
    for child in children:
        child.remove()


def test_a_starting_point_holds_data_time_and_defaults(mockserver, evoai, kb):
    mockserver.clock.freeze("2030-01-01")
    saved = kb.post("/knowledge-bases", name="Saved")
    default = evoai.fail(500, on="listTags", times=1)
    evoai.expect_refusal(400)
    mockserver.save_starting_point("seeded")
    for _ in range(2):
        mockserver.start_from("seeded")
        assert (len(mockserver.journal), mockserver.clock.now().year, mockserver.problems()) == (0, 2030, [])
        assert kb.get(f"/knowledge-bases/{saved['id']}") == saved
        assert kb.post("/knowledge-bases", name="Own")["id"] != saved["id"]
        evoai.fail(503, on="listTags", times=1)
        assert [kb.request("GET", "/tags").status_code for _ in range(3)] == [503, 500, 200]
        assert (default.fired, send_bad_name(kb).status_code, mockserver.problems()) == (1, 400, [])
    with mockserver.new_sandbox(starting_point="seeded") as copy:
        assert Caller(copy.evoai.url, copy.evoai.kb_key).get(f"/knowledge-bases/{saved['id']}") == saved
    mockserver.start_from()
    assert kb.get("/knowledge-bases", keyword="Saved")["total"] == 0
    mockserver.remove_starting_point("seeded")
    with pytest.raises(MockServerError, match='no starting point "seeded"'):
        mockserver.start_from("seeded")


def test_a_damaged_reply_is_no_success_in_coverage(mockserver, evoai, kb):
    evoai.fail("malformed_body", on="listTags", times=1)
    evoai.fail("truncated_body", on="listTags", times=1)
    kb.request("GET", "/tags")
    with pytest.raises(httpx2.TransportError):
        kb.get("/tags")
    kb.get("/tags")
    assert [row["successes"] for row in mockserver.coverage() if row["operation"] == "listTags"] == [1]


def test_asserting_a_403_does_not_excuse_the_bad_body_behind_it(mockserver, evoai):
    disabled = Caller(evoai.url, "evo_agent_disabled")
    evoai.expect_refusal(403)
    disabled.request("POST", "/chat", json={"query": "a", "user": "a"})
    mockserver.verify()
    disabled.request("POST", "/chat", json={"qeury": "a"})
    evoai.assert_called("sendMessage", status=403, times=2)
    assert "add evoai.expect_refusal(400, " in problems(mockserver)
    evoai.expect_refusal(400)
    mockserver.verify()


def test_a_wait_that_is_never_awaited_fails(mockserver, evoai, kb):
    kb.get("/tags")
    asyncio.run(evoai.async_wait_for("listTags"))
    mockserver.verify()
    evoai.async_wait_for("createTag").close()
    assert "never awaited" in problems(mockserver)
    with pytest.raises(CheckFailed, match="never awaited"):
        mockserver.verify()
