"""A spoilt file is used, or is refused with a message of ours. It never ends in a traceback."""

import json
import signal
from textwrap import indent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mockserver import MockServer, MockServerError
from mockserver.cli import main
from mockserver.exploring.accepted import AcceptedFile, Entry
from tests.formats.spoiling import garbled, spoilt
from tests.services.evoai.adoption.support import write_contract
from tests.services.evoai.adoption.test_events import ASKED, PASTED, streaming
from tests.services.jevalan.support import flow, rule
from tests.support import ROOT, Caller, http

# Each of these cases starts a server.
fewer = settings(max_examples=settings().max_examples // 3)

FINDING = {"cause": 'an error escapes from Shop.check: raise E("no")', "verdict": "bug", "test": "test_a.py::test_a"}


@pytest.fixture
def usage(mockserver, evoai, jevalan, agent, kb):
    """A recording with prerequisites, a cursor, an upload, a stream and a set-up of Jevalan's."""
    mockserver.start_recording()
    base = kb.get("/knowledge-bases", limit=1)["items"][0]["id"]
    kb.request("POST", f"/knowledge-bases/{base}/documents/file", files={"file": ("a.md", b"text")})
    agent.request("POST", "/chat", json={"query": "hi", "user": "anna", "response_mode": "streaming"})
    agent.get("/conversations", user="anna", limit=1)
    jevalan.add_flow("mine", flow(rule("true")))
    jevalan.answer("destructive", 0.9)
    for name in ("mine", "command-guard"):
        http().post(f"{jevalan.url}/v1/decide/{name}", json={"state": "ls"})
    document = mockserver.stop_recording("test_a")
    # Most places of a HAR file are there only for other programs.
    for entry in document["log"]["entries"]:
        for holder in (entry, entry["request"], entry["response"]):
            for name in ("time", "cache", "timings", "httpVersion", "cookies", "headersSize", "bodySize"):
                holder.pop(name, None)
    return document


@pytest.mark.parametrize("has_notes", [True, False], ids=["ours", "a browser's"])
def test_a_spoilt_recording(usage, has_notes, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    if not has_notes:
        for holder in (usage["log"], *usage["log"]["entries"]):
            del holder["_mockserver"]
    file, statuses = tmp_path / "usage.har", set()

    @fewer
    @given(spoilt(usage))
    def check(document):
        file.write_text(json.dumps(document))
        statuses.add(main(["replay", str(file), "--dry-run"]))
        statuses.add(main(["replay", str(file), "--wait", "0"]))
        printed = "".join(capsys.readouterr())
        assert "Traceback" not in printed
        assert printed.replace("\n", "").isprintable()

    check()
    assert {0, 2} <= statuses <= {0, 1, 2}


def test_spoilt_usage_for_diff(usage, tmp_path, capsys):
    old = write_contract(tmp_path, streaming(), servers=[{"url": "/v1"}])
    new, file, statuses = tmp_path / "new.json", tmp_path / "usage.har", set()
    new.write_text(old.read_text().replace('"query"', '"question"'))

    @given(spoilt(usage))
    def check(document):
        file.write_text(json.dumps(document))
        statuses.add(main(["diff", str(old), str(new), "--usage", str(file)]))
        assert "".join(capsys.readouterr()).replace("\n", "").isprintable()

    check()
    assert {1, 2} <= statuses


@given(spoilt({"version": 1, "findings": [FINDING, FINDING | {"cause": "b", "note": "Later"}]}))
def test_spoilt_accepted_findings_are_refused_or_kept_whole(tmp_path_factory, document):
    file = tmp_path_factory.getbasetemp() / "findings.yaml"
    file.write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
    try:
        accepted = AcceptedFile(file, is_accepting=True)
    except MockServerError as error:
        assert str(error).startswith(f"{file}:")
        return
    entries = set(accepted.entries)
    accepted.write(accepted.successors([], []))
    assert set(AcceptedFile(file).entries) == entries


@given(st.builds(Entry, *[st.text(min_size=1) | st.sampled_from(["no", "1e3", "0o7", "~", "a: b", "\x85"])] * 9))
def test_any_finding_that_is_written_is_read_back(tmp_path_factory, finding):
    file = tmp_path_factory.getbasetemp() / "written-findings.yaml"
    AcceptedFile(file, is_accepting=True).write([finding])
    assert AcceptedFile(file).entries == [finding]


def test_check_and_the_server_agree_on_a_spoilt_bundle(mockserver, tmp_path, capsysbinary):
    assert main(["bundle", str(ROOT / "fixtures/evoai.yaml"), str(ROOT / "fixtures/jevalan.yaml")]) == 0
    bundle, file = json.loads(capsysbinary.readouterr().out), tmp_path / "bundle.json"
    url = f"{mockserver.control_url}/sandboxes/{mockserver.name}/fixtures"
    mockserver.clock.freeze()

    @given(spoilt(bundle))
    def check(document):
        file.write_text(json.dumps(document))
        before = mockserver.snapshot()
        reply = http().put(url, json=document)
        is_good = main(["check", str(file)]) == 0
        printed = capsysbinary.readouterr()
        assert reply.status_code in (204, 400)
        # An invalid flow is a problem for `check`, and the server lists it as the daemon does.
        assert is_good == (reply.status_code == 204 and not mockserver.warnings()), printed
        if reply.status_code == 400:
            assert mockserver.snapshot() | {"clock": None} == before | {"clock": None}

    check()


def test_garbled_events_in_bindings_are_refused_or_streamed(tmp_path):
    contract, bindings = write_contract(tmp_path, streaming()), tmp_path / "bindings.yaml"

    @fewer
    @given(garbled(PASTED))
    def check(text):
        bindings.write_text(f"version: 1\nevents: |2\n{indent(text, '  ')}")
        try:
            server = MockServer(evoai_contract=contract, evoai_bindings=bindings, strict=False)
        except MockServerError as error:
            assert str(error).startswith(f"{bindings}:")
            return
        with server:
            reply = Caller(server.evoai.url, server.evoai.agent_key).request("POST", "/chat", json=ASKED)
            assert reply.status_code == 501 or "дня." in reply.text

    check()
