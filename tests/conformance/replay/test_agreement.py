"""A server that behaves as the fake does agrees with a recording, whatever its data, and is left as it was."""

import json
import re
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from mockserver.bundled import FIXTURES
from tests.conformance.replay.support import EVERYTHING, KEYS, only, relayed, urls
from tests.conformance.support import account_data


def test_a_second_fake_agrees_is_left_untouched_and_what_it_said_agrees_with_the_first(replay, usage, other, tmp_path):
    other.evoai.set_indexing(seconds=0.01)
    before, saved, junit = account_data(other), tmp_path / "real.har", tmp_path / "junit.xml"
    outcome = replay(usage, *urls(other), *EVERYTHING, "--save", saved, "--junit", junit)
    assert (outcome.status, outcome.report["differences"]) == (0, []), outcome.output
    assert account_data(other) == before

    skipped = outcome.tests("skipped")
    assert {test: reason for test, reason in skipped.items() if not reason.startswith("a fault")}.items() >= {
        "test_a_huge_upload": "a body was too large for the journal to keep",
        "test_the_clock": "the clock: the test moves it between requests",
        "test_it_reads_every_page": "a seeded conversation or file: only a paid message could create it",
        "test_it_does_not_retry_without_credits": "a special key or plan: it meets credits_exhausted",
    }.items()
    assert skipped["test_it_retries_when_throttled"] == "a fault: rate_limited"
    assert "flows, signals or capabilities of its own" in skipped["test_a_flow_of_its_own"]
    in_suite = [each for each in outcome.report["results"] if "suite.py" in each["name"]]
    assert [each["status"] for each in in_suite].count("skipped") == 3
    assert {"test_it_finds_bases_past_the_first_page", "test_a_decision_is_announced"} < outcome.tests("passed").keys()
    assert len(ElementTree.parse(junit).findall(".//testcase")) == len(outcome.report["results"])
    assert other.evoai.count("createTag", json={"name": re.compile("^Twice-")}) == 1

    assert "may hold the account's data" in outcome.output
    everything = outcome.output + saved.read_text(encoding="utf-8") + junit.read_text(encoding="utf-8")
    assert [key for key in KEYS.values() if key in everything] == []
    offline = replay(saved)
    assert (offline.status, offline.report["differences"]) == (0, []), offline.output
    assert offline.tests("passed").keys() == outcome.tests("passed").keys()


def test_by_default_nothing_is_written_or_paid_for(replay, usage, other):
    outcome = replay(usage, *urls(other))
    assert outcome.status == 0, outcome.output
    assert {call.method for call in other.evoai.calls()} == {"GET"}
    assert [other.jevalan.received(name) for name in ("ollama", "typesafe", "detector")] == [[], [], []]
    assert {"test_only_reads", "test_a_flow_of_rules", "test_drafts"} < outcome.tests("passed").keys()
    skipped = outcome.tests("skipped")
    assert skipped["test_the_fixtures_base"] == "needs --allow-writes"
    assert skipped["test_a_question_is_answered"] == "needs --allow-writes and --allow-chat"
    assert skipped["test_scripted_answers"] == "needs --allow-models"


def test_a_run_that_compares_nothing_fails(replay, usage, other, tmp_path):
    outcome = replay(only(usage, tmp_path, "test_tags", "test_drafts"), *urls(other))
    assert (outcome.status, list(outcome.tests("passed"))) == (1, ["test_drafts"])
    assert "evoai compared: The run compares something" in outcome.output
    assert replay(only(usage, tmp_path, "test_the_clock")).status == 1


def test_a_dry_run_lists_writes_and_paid_calls_and_sends_nothing(replay, usage, other, tmp_path):
    part = only(
        usage, tmp_path, "test_it_finds_bases_past_the_first_page", "test_a_stream_with_a_file", "test_the_clock"
    )
    outcome = replay(part, *urls(other), *EVERYTHING, "--dry-run", EVOAI_AGENT_KEY="", EVOAI_KB_KEY="")
    assert (outcome.status, len(other.journal)) == (0, 0)
    assert " 21 write  POST /v1/knowledge-bases (to create what it needs)" in outcome.output
    assert "1 paid   POST /v1/chat\n" in outcome.output
    assert "Tests: 2 to replay, 1 not. Writes: 22. Paid calls: 2." in outcome.output


def test_a_file_cannot_make_the_run_change_the_accounts_objects(replay, usage, other, tmp_path):
    """The relay answers a creation with an object that was there before, and the file names one outright."""
    before, theirs = account_data(other), other.evoai.knowledge_bases()[0].id

    def give_theirs(request, send):
        if request.method != "POST":
            return send(request)
        return replace(send(replace(request, method="GET", path=f"{request.path}/{theirs}", body=b"")), status=201)

    part = only(usage, tmp_path, "test_a_base_from_birth_to_death")
    with relayed(other, "evoai", give_theirs) as url:
        assert replay(part, *url, *EVERYTHING).status == 1

    document = json.loads(part.read_text(encoding="utf-8"))
    deletion = next(each for each in document["log"]["entries"] if each["request"]["method"] == "DELETE")
    deletion["request"]["url"] = f"http://evoai.invalid/v1/knowledge-bases/{theirs}"
    found = {"operation": "listKnowledgeBases", "fields": {}, "gives": {"items.0.id": theirs}}
    for needs in ([], [found], [{"operation": "sendMessage", "fields": {"query": "a", "user": "a"}}]):
        deletion["_mockserver"]["needs"] = needs
        part.write_text(json.dumps({"log": document["log"] | {"entries": [deletion]}}))
        replay(part, "--evoai-url", other.evoai.url, *EVERYTHING)
    assert account_data(other) == before
    assert other.evoai.count("sendMessage") == 0


def test_cursors_may_be_anything(replay, usage, other, tmp_path):
    def opaque_cursors(request, send):
        assert "cursor=" not in request.path or "cursor=opaque%3D" in request.path
        reply = send(replace(request, path=request.path.replace("opaque%3D", "")))
        return replace(reply, body=reply.body.replace(b'"next_cursor":"', b'"next_cursor":"opaque='))

    saved = tmp_path / "real.har"
    with relayed(other, "evoai", opaque_cursors) as url:
        part = only(usage, tmp_path, "test_a_conversation_is_paged_and_rated")
        assert replay(part, *url, *EVERYTHING, "--save", saved).status == 0
    assert replay(saved).status == 0


def test_it_waits_for_a_rate_limit_but_not_for_ever(replay, usage, other, tmp_path):
    part = only(usage, tmp_path, "test_it", "test_only_reads")
    other.evoai.fail("rate_limited", on="createKnowledgeBase", times=1)
    assert replay(part, "--evoai-url", other.evoai.url, *EVERYTHING).status == 0
    other.evoai.fail("rate_limited", on="updateKnowledgeBase", retry_after=3600)
    outcome = replay(part, "--evoai-url", other.evoai.url, *EVERYTHING)
    assert (outcome.status, outcome.differences()) == (1, set())
    assert "a higher --wait" in outcome.tests("not checked")["test_it"]


def test_indexing_that_never_ends_fails_the_run_and_is_cleaned_up(replay, usage, other, tmp_path):
    other.evoai.set_indexing(seconds=3600)
    before, part = account_data(other), only(usage, tmp_path, "test_documents_and_chunks", "test_only_reads")
    outcome = replay(part, "--evoai-url", other.evoai.url, *EVERYTHING, "--wait", 0)
    assert (outcome.status, account_data(other)) == (1, before)
    assert "did not end within 0 s" in outcome.output


def test_it_stops_when_the_credits_are_gone(replay, usage, other, tmp_path):
    other.evoai.fail("credits_exhausted", on="sendMessage")
    part = only(usage, tmp_path, "test_a_question_is_answered", "test_a_stream_with_a_file", "test_tags")
    outcome = replay(part, "--evoai-url", other.evoai.url, *EVERYTHING)
    assert (outcome.status, other.evoai.count("sendMessage"), other.evoai.count("createTag")) == (1, 1, 0)
    assert outcome.tests("skipped")["test_tags"] == "the run stopped, because the account has no credits left"


def test_what_depends_on_the_agents_settings_is_not_called_a_difference(replay, usage, other, tmp_path):
    key = other.evoai.add_agent("Plain", file_upload={"allowed_extensions": ["txt"]}).key
    tests = "test_a_conversation_is_paged_and_rated", "test_a_stream_with_a_file", "test_a_question_is_answered"
    outcome = replay(only(usage, tmp_path, *tests), "--evoai-url", other.evoai.url, *EVERYTHING, EVOAI_AGENT_KEY=key)
    assert outcome.status == 0, outcome.output
    assert outcome.tests("skipped") == dict.fromkeys(
        tests[:2], "the account's agent takes other inputs or files than the test's agent"
    )


def test_a_key_that_the_server_repeats_is_in_no_output(replay, usage, other, tmp_path):
    def repeat_the_key(request, send):
        reply, key = send(request), request.headers["Authorization"]
        return reply.having(reply.data | {"name": key, key: 1}) if request.method == "POST" else reply

    with relayed(other, "evoai", repeat_the_key) as url:
        outcome = replay(only(usage, tmp_path, "test_tags"), *url, *EVERYTHING, "--save", tmp_path / "real.har")
    assert "Bearer <EVOAI_KB_KEY>" in outcome.output
    assert KEYS["EVOAI_KB_KEY"] not in f"{outcome}{(tmp_path / 'real.har').read_text(encoding='utf-8')}"


@pytest.mark.parametrize(
    ("flow", "old", "new", "tests"),
    [
        ("ticket-triage", "oncall", "night-shift", {"test_a_flow_of_rules", "test_a_decision_is_announced"}),
        ("command-guard", "threshold: ", "threshold: 0.99 #", {"test_only_a_harmless_command_may_run"}),
        ("command-guard", "description: ", "description: Now ", set()),
    ],
)
def test_a_flows_author_learns_which_tests_an_edit_affects(replay, usage, tmp_path, flow, old, new, tests):
    shutil.copytree(FIXTURES, tmp_path / "fixtures")
    file = tmp_path / "fixtures" / "jevalan" / "flows" / f"{flow}.yaml"
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new), encoding="utf-8")
    outcome = replay(usage, "--jevalan-fixtures", tmp_path / "fixtures" / "jevalan.yaml")
    assert (outcome.status, tests - outcome.tests("failed").keys()) == (int(bool(tests)), set()), outcome.output
    assert {"test_a_flow_of_its_own", "test_a_route_falls_back_to_its_second_backend"} < outcome.tests("passed").keys()


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["--wait", "-1"], "--wait must lie"),
        (["--max-paid-calls", "-1"], "must not be negative"),
        (["--save", "{usage}"], "--save would overwrite the recording"),
        (["--jevalan-url", "http://127.0.0.1:1", "--jevalan-fixtures", "a.yaml"], "is for a run on the fake"),
    ],
)
def test_bad_usage_is_explained(replay, usage, words, problem):
    outcome = replay(usage, *(word.format(usage=usage) for word in words))
    assert (outcome.status, problem in outcome.output) == (2, True), outcome.output
