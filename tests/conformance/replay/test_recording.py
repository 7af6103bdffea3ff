"""What `--mockserver-record` writes, and what becomes of a file that a browser wrote."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

from mockserver.har.reading import read_har
from mockserver.openapi.contract import UUID
from tests.conformance.replay.suite import STRANGERS_KEY
from tests.conformance.replay.support import record


def page(usage, test):
    return next(each for each in read_har(usage).pages if each.title.endswith(f"::{test}"))


def test_a_known_key_becomes_its_role_and_any_other_credential_is_masked(usage):
    text = usage.read_text(encoding="utf-8")
    secrets = ("evo_kb_test", "evo_agent_", "my-key", "the-tests-token", STRANGERS_KEY, "t0ken", "crumbs", "my-laptop")
    assert [each for each in secrets if each in text] == []
    *_, wrong_kind, stranger = (entry.request for entry in page(usage, "test_refusals").entries)
    assert wrong_kind.headers["authorization"] == "Bearer <EVOAI_AGENT_KEY>"
    assert (stranger.headers, stranger.query) == ({"accept": "*/*", "authorization": "Bearer ***"}, "token=***")
    assert page(usage, "test_events").entries[0].request.query == "token=<JEVALAN_TOKEN>"


def test_an_object_is_noted_as_it_was_before_the_test_changed_it(usage):
    [need] = page(usage, "test_arranged_data").entries[0].needs
    assert (need.operation, need.fields) == (
        "createKnowledgeBase",
        {"name": "Manuals", "description": "Old", "retrieval.top_k": 7},
    )


def test_a_file_keeps_its_bytes(usage):
    assert b"\r\n\r\n\x89PNG\xff\r\n" in page(usage, "test_a_stream_with_a_file").entries[0].request.body


def test_requests_before_a_reset_and_to_another_sandbox_are_kept_apart(usage):
    entries = page(usage, "test_a_reset_and_another_sandbox").entries
    assert [json.loads(each.request.body)["name"] for each in entries] == ["Before", "After", "Elsewhere"]
    assert len({each.scene for each in entries}) == 3


def test_workers_and_a_sidecar_give_the_same_recording(usage, sidecar, tmp_path):
    def essence(path):
        pages = [each for each in read_har(path).pages if each.title.startswith("examples/test_evoai_client.py")]
        parts = [(p.title, [(e.request, e.reply.status, e.needs, e.obstacle) for e in p.entries]) for p in pages]
        return re.sub(UUID, "", repr(parts))

    words = ("examples/test_evoai_client.py", "-n", "2", "--mockserver-url", sidecar.control_url)
    merged = record(tmp_path / "usage.har", *words)
    assert len(read_har(merged).pages) > 10
    assert essence(merged) == essence(usage)


def test_a_request_that_began_before_the_recording_is_not_in_it(mockserver, evoai, kb):
    with ThreadPoolExecutor() as pool:
        with evoai.hold(on="createTag"):
            earlier = pool.submit(kb.post, "/tags", name="earlier")
            evoai.wait_for("createTag")
            mockserver.start_recording()
        earlier.result()
    kb.get("/tags")
    assert [each["request"]["method"] for each in mockserver.stop_recording("test")["log"]["entries"]] == ["GET"]


def test_a_pages_number_is_not_taken_for_a_bases_name(mockserver, evoai, kb):
    evoai.add_knowledge_base("2")
    mockserver.start_recording()
    kb.get("/knowledge-bases", page=2)
    [entry] = mockserver.stop_recording("test")["log"]["entries"]
    assert "needs" not in entry["_mockserver"]
