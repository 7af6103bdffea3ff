"""A replay says what the real service refused, and what to do about it."""

import json
from dataclasses import replace

import pytest

from mockserver.cli import main
from mockserver.embedded import MockServer
from tests.conformance.replay.support import EVERYTHING, OTHER_ACCOUNT, only, relayed
from tests.conformance.support import on_reply
from tests.support import Caller

ANSWER = "test_a_question_is_answered"


def renamed(old, new):
    """Makes the service meet a field that it does not know."""
    return lambda request, send: send(replace(request, body=request.body.replace(old, new)))


def gone(reply):
    return replace(reply, status=404, body=b'{"error": {"code": "not_found", "message": "No route"}}')


@pytest.mark.parametrize(
    ("test", "defect", "operation", "basis", "details"),
    [
        (ANSWER, renamed(b'"query"', b'"text"'), "POST /v1/chat", "inferred", "query: "),
        (ANSWER, on_reply("POST", gone), "POST /v1/chat", "documented", ""),
        ("test_it", renamed(b'"name"', b'"title"'), "(to create what a test needs)", "inferred", "name: "),
    ],
    ids=["field", "path", "prerequisite"],
)
def test_a_refusal_has_its_details_and_the_basis_of_what_is_at_fault(
    replay, usage, other, tmp_path, test, defect, operation, basis, details
):
    with relayed(other, "evoai", defect) as url:
        outcome = replay(only(usage, tmp_path, test), *url, *EVERYTHING)
    [difference] = outcome.report["differences"]
    assert (outcome.status, difference["operation"].endswith(operation), difference["basis"]) == (1, True, basis)
    assert details in difference["details"] and bool(details) == bool(difference["details"])
    assert difference["details"] in outcome.output
    assert "mockserver init DIR" in outcome.report["next_step"]


def test_the_next_step_fits_the_outcome(replay, usage, other, tmp_path):
    part, url = only(usage, tmp_path, ANSWER), ("--evoai-url", other.evoai.url)
    assert "--evoai-url" in replay(part).report["next_step"]
    assert "add --allow-writes --allow-chat" in replay(part, *url).report["next_step"]
    assert "--save" in replay(part, *url, *EVERYTHING).report["next_step"]
    assert "the keys" in replay(part, *url, *EVERYTHING, EVOAI_AGENT_KEY="mistyped").report["next_step"]
    with relayed(other, "evoai", lambda *_: None) as down:
        assert "the server's health" in replay(part, *down, *EVERYTHING).report["next_step"]


def test_an_edited_copy_of_our_contract_leads_to_agreement(replay, usage, tmp_path):
    """The real service calls a question `question`, and the user has no file of the vendor's."""
    main(["init", str(tmp_path / "mine")])
    copy, theirs, fixtures = tmp_path / "mine/contracts/evoai.yaml", tmp_path / "theirs.yaml", tmp_path / "evoai.json"
    head, start, rest = copy.read_text(encoding="utf-8").partition("    ChatRequest:\n")
    edited = head + start + rest.replace("[query,", "[question,", 1).replace("  query:", "  question:", 1)
    theirs.write_text(edited, encoding="utf-8")
    fixtures.write_text(json.dumps(OTHER_ACCOUNT))
    saved, again, flag = tmp_path / "real.har", tmp_path / "again.har", ("--evoai-contract", copy)

    with MockServer(evoai_contract=theirs, evoai_fixtures=fixtures, strict=False) as real:
        url = ("--evoai-url", real.evoai.url, *EVERYTHING)
        assert "question: " in replay(only(usage, tmp_path, ANSWER), *url, "--save", saved).output
        [difference] = replay(saved, *flag).report["differences"]
        assert (difference["recorded"], difference["basis"]) == ("400 invalid_request", "inferred")

        copy.write_text(edited, encoding="utf-8")
        assert replay(saved, *flag).status == 0
        with MockServer(evoai_contract=copy) as fake:
            fake.start_recording()
            Caller(fake.evoai.url, fake.evoai.agent_key).post("/chat", question="Привет", user="anna")
            again.write_text(json.dumps(fake.stop_recording("the mended client")))
        outcome = replay(again, *flag, *url)
    assert outcome.status == 0, outcome.output
