"""The control API as a program in another language meets it, and its guards."""

import time
from urllib.parse import urlsplit

import pytest

from mockserver import MockServerError, connect
from mockserver.cli import main
from mockserver.runtime import sandbox as sandboxes
from mockserver.runtime import table
from mockserver.runtime.sandbox import IDLE_SECONDS, Sandboxes
from mockserver.runtime.world import Baseline
from mockserver.services.evoai.fixtures import export
from mockserver.services.evoai.service import HANDLERS
from tests.support import Caller, Sidecar, http


def code_of(response):
    return response.status_code, response.json()["mockserver_error"]["code"]


def test_a_job_makes_a_sandbox_injects_a_fault_reads_the_journal_and_verifies(mockserver):
    home = f"{mockserver.control_url}/sandboxes/job-7"
    evoai = http().put(home).json()["evoai"]
    agent = Caller(evoai["url"], evoai["agent_key"])
    fault = {"service": "evoai", "on": "POST /v1/chat", "error": "rate_limited", "times": 1}
    assert http().post(f"{home}/faults", json=fault).status_code == 201
    assert code_of(http().get(f"{home}/verify")) == (409, "verification_failed")
    assert [agent.request("POST", "/chat", json={"query": "a", "user": "a"}).status_code for _ in range(3)] == [
        429,
        200,
        200,
    ]
    page = (
        http().get(f"{home}/journal", params={"service": "evoai", "on": "sendMessage", "after": 1, "limit": 1}).json()
    )
    assert ([each["number"] for each in page["requests"]], page["total"], page["has_more"]) == ([2], 3, True)
    assert http().get(f"{home}/verify").status_code == 200
    assert [http().delete(home).status_code for _ in range(2)] == [204, 204]
    assert code_of(http().delete(f"{mockserver.control_url}/sandboxes/default")) == (409, "sandbox_is_default")


def test_urls_are_built_from_the_host_that_was_asked_for(mockserver):
    response = http().get(f"{mockserver.control_url}/sandboxes/default", headers={"Host": "localhost:49152"})
    assert response.json()["evoai"]["url"] == "http://localhost:49152/~default/evoai/v1"


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Origin": "http://example.test"}, "cross_origin"),
        ({"Origin": "null"}, "cross_origin"),
        ({"Sec-Fetch-Site": "cross-site"}, "cross_origin"),
        ({"Host": "example.test"}, "foreign_host"),
        ({"Host": "127.0.0.1.example.test", "Origin": "http://127.0.0.1.example.test"}, "foreign_host"),
    ],
)
def test_other_sites_pages_are_refused(mockserver, kb, headers, code):
    kb.get("/tags")
    url = f"{mockserver.control_url}/sandboxes/default/reset"
    assert code_of(http().post(url, headers=headers)) == (403, code)
    assert len(mockserver.journal) == 1
    assert http().post(url, headers={"Origin": mockserver.control_url}).status_code == 204


def test_on_every_address_a_page_needs_a_host_that_no_stranger_can_own():
    def status(server, host, *names):
        page = {"Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin", "Authorization": "Bearer secret"}
        url = f"http://127.0.0.1:{urlsplit(server.control_url).port}/sandboxes/default/reset"
        return http().post(url, headers={"Host": host} | {name: page[name] for name in names}).status_code

    allowed = ["10.1.2.3:80", "[fd00::1]:8082", "localhost", "mockserver:8082", "a.test", "B.test:1", "c.test."]
    refused = ["example.test:8082", "10.1.2.3.example.test", "x.a.test", "localhost.example.test", "test."]
    with Sidecar("--quiet", "--host=0.0.0.0", "--allow-host=A.test, b.test", "--allow-host=c.test") as server:
        for header in ("Origin", "Sec-Fetch-Site"):
            assert {status(server, host, header) for host in allowed} == {204}
            assert {status(server, host, header) for host in refused} == {403}
        assert status(server, "example.test") == 204
    with Sidecar("--quiet", "--host=0.0.0.0", "--control-token=secret") as server:
        assert status(server, "example.test", "Origin", "Authorization") == 204


def test_an_allowed_host_must_be_a_bare_name(monkeypatch, capsys):
    monkeypatch.setenv("MOCKSERVER_ALLOW_HOST", "http://a.test:8082")
    assert main(["serve"]) == 2
    assert 'MOCKSERVER_ALLOW_HOST: "http://a.test:8082" is not a name' in capsys.readouterr().err


def test_the_token_guards_all_but_health_and_the_services():
    with Sidecar("--quiet", env={"MOCKSERVER_CONTROL_TOKEN": "secret"}) as sidecar:
        for token in (None, "secre"):
            with pytest.raises(MockServerError, match="--control-token"):
                connect(sidecar.control_url, token=token).reset()
        sandbox = connect(sidecar.control_url, token="secret").new_sandbox()
        assert http().get(f"{sandbox.jevalan.url}/healthz").text == "ok"
        assert http().get(f"{sidecar.control_url}/health").status_code == 200
        assert "secret" not in sidecar.banner


def test_a_url_that_is_not_the_control_port_is_named(evoai):
    evoai.expect_refusal(404)
    with pytest.raises(MockServerError, match="not as mockserver's control port does"):
        connect(evoai.url).reset()


def test_a_crash_is_a_500_of_our_own_and_fails_verify(mockserver, agent, monkeypatch):
    monkeypatch.setitem(HANDLERS, "getAgent", lambda call: 1 / 0)
    assert code_of(agent.request("GET", "/agent")) == (500, "crash")
    with pytest.raises(AssertionError, match=r"(?s)crashed on GET /v1/agent.*ZeroDivisionError"):
        mockserver.verify()
    mockserver.reset()


def test_requests_are_served_during_an_export_and_stay_out_of_it(mockserver, evoai, kb, monkeypatch):
    evoai.set_plan(knowledge_writes={"limit": 9, "per_seconds": 60})
    mockserver.clock.freeze()
    base = kb.post("/knowledge-bases", name="Before")
    before, real_export = mockserver.snapshot(), export.export

    def export_after_writes(state):
        kb.post("/knowledge-bases", name="During")
        kb.patch(f"/knowledge-bases/{base['id']}", name="Renamed")
        return real_export(state)

    monkeypatch.setattr(export, "export", export_after_writes)
    assert mockserver.snapshot() == before
    assert kb.get("/knowledge-bases", keyword="During")["total"] == 1


def test_the_process_stores_only_so_much_and_deleting_frees_it(mockserver, evoai, kb, monkeypatch):
    monkeypatch.setattr(table, "MAX_STORED_BYTES", 2_000_000)
    base = f"/knowledge-bases/{evoai.add_knowledge_base('A')}"
    big = {"name": "a", "text": "x" * 300_000}
    with mockserver.new_sandbox() as other:
        other.evoai.add_document("FAQ", **big)
        assert code_of(kb.request("POST", f"{base}/documents/text", json=big)) == (507, "storage_full")
    document = kb.post(f"{base}/documents/text", **big)
    assert kb.get(base)["document_count"] == 1
    with pytest.raises(MockServerError, match="holds at most"):
        evoai.add_document("FAQ", **big)
    kb.delete(f"{base}/documents/{document['id']}")
    evoai.add_document("FAQ", **big)


def test_indexing_cannot_multiply_text_past_that_cap(evoai, kb, monkeypatch):
    monkeypatch.setattr(table, "MAX_STORED_BYTES", 2_000_000)
    documents = f"/knowledge-bases/{evoai.add_knowledge_base('A')}/documents"
    kb.post(f"{documents}/text", name="a", text="a " * 5000, chunking={"max_tokens": 4000, "overlap": 3999})
    assert "holds as much as it may" in kb.get(documents)["items"][0]["error"]


def test_there_are_only_so_many_sandboxes(mockserver, monkeypatch):
    monkeypatch.setattr("mockserver.control.operations.MAX_SANDBOXES", 2)
    with mockserver.new_sandbox(), pytest.raises(MockServerError, match="remove some"):
        mockserver.new_sandbox()


def test_idle_sandboxes_expire_but_never_the_default_one():
    everything = Sandboxes({}, Baseline({}, 0), None)
    for name in ("idle", "used"):
        everything.create(name).used_at -= IDLE_SECONDS + 1
    everything.default.used_at -= IDLE_SECONDS + 1
    everything.use("used")
    everything.remove_idle(time.monotonic())
    assert list(everything.by_name) == ["default", "used"]


def test_many_sandboxes_share_the_journals_space():
    everything = Sandboxes({}, Baseline({}, 0), None)
    for number in range(100):
        everything.create(str(number))
    space = sum(sandbox.world.journal.max_bytes for sandbox in everything.by_name.values())
    assert sandboxes.journal.MAX_BYTES_IN_PROCESS / 2 < space <= sandboxes.journal.MAX_BYTES_IN_PROCESS
