"""`--mockserver-explore`, through inner pytest runs of the projects beside this file."""

import re
from xml.etree import ElementTree

import pytest

from tests.pytest_plugin.exploring.support import ACCEPT, BUG, FALLBACK, REVIEW, entries_in, explore, project
from tests.pytest_plugin.inner import run_pytest
from tests.support import ROOT

SHORT_DEADLINE = "mockserver_rerun_seconds = 2\n"

# The verdict, a variation that shows it, and a part of the cause.
PLANTED = {
    "FirstPageOnly": (BUG, "short_pages", "a duplicate document"),
    "StopsAtAShortPage": (BUG, "short_pages", "changes the result"),
    "NeverTurnsThePage": (BUG, "short_pages", "without end"),
    "CreatesAgain": (BUG, "lost_reply", "a duplicate knowledge base"),
    "StartsOver": (BUG, "bad_gateway", "a duplicate knowledge base"),
    "AsksAgain": (REVIEW, "lost_reply", "paid for twice"),
    "RetriesEvery429": (BUG, "credits_exhausted", "cannot clear"),
    "RetriesEverything": (BUG, "unauthorized", "cannot clear"),
    "NeedsRetryAfter": (BUG, "rate_limited", "escapes from NeedsRetryAfter.pause"),
    "ErrorsAreJson": (BUG, "bad_gateway", "escapes from ErrorsAreJson.error"),
    "NeedsDetails": (BUG, "optional_fields_absent", "escapes from NeedsDetails.error"),
    "IgnoresTheStatus": (BUG, "unavailable", "escapes from IgnoresTheStatus.create_base"),
    "ReadsTheMessage": (BUG, "other_error_messages", "raises in Shop.send"),
    "SwallowsAFailedDelete": (FALLBACK, "unavailable", "nothing is raised"),
    "FailureIsEmpty": (REVIEW, "bad_gateway", "gives an empty list"),
    "ResendsASpentFile": (FALLBACK, "unavailable", "nothing is raised"),
    "NoRoomForFields": (BUG, "unknown_fields", "escapes from NoRoomForFields.tags"),
    "LooksOnce": (BUG, "slow_indexing", "changes the result"),
    "WaitsOnlyWhileWaiting": (BUG, "slow_indexing", "changes the result"),
    "WaitsForCompletion": (BUG, "indexing_error", "still polled"),
    "ChunkIsAFrame": (BUG, "merged_frames", "escapes from ChunkIsAFrame.events"),
    "DecodesEachChunk": (BUG, "split_frames", "escapes from DecodesEachChunk.events"),
    "EveryLineIsData": (BUG, "comment_lines", "escapes from EveryLineIsData.events"),
    "StopsAtAnyOtherEvent": (BUG, "unknown_events", "changes the result"),
    "NeedsNoEnd": (BUG, "stream_ends_early", "part of an answer"),
    "EndsQuietly": (BUG, "stream_ends_early", "part of an answer"),
    "HubAlwaysDecides": (BUG, "backend_down", "escapes from HubAlwaysDecides.decision"),
    "KnowsEveryEvent": (BUG, "unknown_events", "escapes from KnowsEveryEvent.greeting"),
}
ENDLESS = ("NeverTurnsThePage", "WaitsForCompletion")
UNCHECKED = ("SwallowsAFailedDelete", "ResendsASpentFile", "EndsQuietly")  # their tests do not look at the damage


def test_planted_bugs_are_found_and_their_lines_reproduce_them(tmp_path):
    run = explore(project("planted", tmp_path, SHORT_DEADLINE), "--junitxml", "junit.xml")

    assert run.status == 1
    assert f"{len(PLANTED)} passed" in run.output
    source = (tmp_path / "test_shop.py").read_text(encoding="utf-8")
    for name, (verdict, variation, cause) in PLANTED.items():
        findings = run.tests[f"test_{name}"]["findings"]
        fitting = [each for each in findings if (each["verdict"], each["variation"]) == (verdict, variation)]
        assert fitting and cause in fitting[0]["cause"], (name, findings)
        source = re.sub(rf"(def test_{name}\(.*\n)", rf"\1    {fitting[0]['lines'][0]}\n", source)
    assert "Seen in 4 reruns of 1 test: bad_request, rate_limited, unauthorized, unavailable" in run.output
    suite = ElementTree.parse(tmp_path / "junit.xml").getroot()[0]
    assert int(suite.get("failures")) == run.output.count("BUG: ") == len(suite.findall("*/failure"))
    assert int(suite.get("skipped")) == run.output.count("TO REVIEW: ")

    (tmp_path / "test_shop.py").write_text(source, encoding="utf-8")
    output = run_pytest(tmp_path, "--tb=no", "-k", " and ".join(f"not {name}" for name in ENDLESS)).stdout
    assert set(re.findall(r"^FAILED \S+::test_(\w+)", output, re.M)) == PLANTED.keys() - {*ENDLESS, *UNCHECKED}


def test_correct_clients_get_no_finding(tmp_path):
    run = explore(project("correct", tmp_path))

    assert run.status == 0, run.output
    assert re.search(r"^20 tests explored in \d{3} reruns: 0 bugs, 0 to review", run.output, re.M), run.output


def test_errors_behind_an_application_and_endless_retries_are_judged(tmp_path):
    run = explore(project("applications", tmp_path))

    assert "20 passed" in run.output, run.output
    causes = {
        test: {(each["verdict"], each["cause"].partition(":")[0]) for each in result["findings"]}
        for test, result in run.tests.items()
        if result["findings"] or result["gap"]
    }
    fallback = (FALLBACK, "nothing is raised after a failure on GET /v1/tags")
    assert causes == {
        "test_a_careless_job": {(BUG, "an error escapes from careless_tags in desk.py")},
        "test_a_careless_task": {(BUG, "an error escapes from careless_tags in desk.py")},
        "test_a_clients_own_wait": {fallback},
        "test_the_expected_value_first": {fallback},
        "test_a_flag_beside_the_result": {fallback},
        "test_a_callback_for_errors": {fallback},
        "test_a_command_that_logs_what_it_caught": {
            (REVIEW, "an accidental error is caught and logged, from careless_tags in desk.py")
        },
        "test_a_careless_command": {(BUG, "an error escapes from careless_tags in desk.py")},
        "test_a_careless_click_command": {(BUG, "an error escapes from careless_tags in desk.py")},
        "test_a_careless_thread": {(BUG, "an error escapes from careless_listener.<locals>.listen in desk.py")},
        "test_a_careless_loop": {(REVIEW, "a lasting failure of EvoAI is retried without end")},
    }, run.output
    assert re.search(r"test_the_expected_value_first .* assert False == True$", run.output, re.M)


def test_a_vendors_contract_is_explored_in_its_own_terms(tmp_path):
    contract = ROOT / "tests/services/evoai/adoption/contracts/libraries.yaml"

    (tmp_path / "bindings.yaml").write_text("version: 1\nevents: bundled\n")
    ini = f"mockserver_evoai_contract = {contract}\nmockserver_evoai_bindings = bindings.yaml\n"

    run = explore(project("vendor", tmp_path, ini))

    assert "3 passed" in run.output, run.output
    assert [each["lines"][0] for each in run.tests["test_a_careless_client"]["findings"]] == [
        'evoai.vary("short_pages", on="GET /v1/libraries/{lib}/articles")',
        'evoai.vary("slow_indexing")',
    ]
    assert run.verdicts("test_a_careful_client") == run.verdicts("test_a_stream") == set()


@pytest.fixture(scope="module")
def habits(tmp_path_factory, sidecar):
    """One run, with two workers against a sidecar."""
    folder = project("habits", tmp_path_factory.mktemp("habits"), SHORT_DEADLINE)
    plugins = ["-p", "xdist", "-p", "anyio", "-p", "timeout"]
    return explore(folder, *plugins, "-v", "-n", "2", "--timeout", "30", "--mockserver-url", sidecar.control_url)


def test_the_habits_of_tests_are_told_from_bugs(habits):
    assert "22 passed" in habits.output, habits.output
    for test in ("test_a_raw_page", "test_a_whole_reply", "test_a_hang"):
        assert habits.verdicts(test) - {FALLBACK} == {REVIEW}, test
    assert habits.verdicts("test_a_fallback_is_passed_on") == {FALLBACK}
    for test in (
        "test_a_needed_pause",
        "test_a_replacement",
        "test_a_frozen_clock",
        "TestInAClass::test_a_fresh_instance",
    ):
        assert (habits.verdicts(test), habits.tests[test]["gap"]) == (set(), None), test
    assert habits.verdicts("test_the_fakes_own_counts") <= {FALLBACK}
    assert "had not finished at the rerun's deadline" in habits.output

    leaks = [test for test in habits.tests if "leak" in test]
    assert len(leaks) == 5
    assert [test for test in leaks if habits.verdicts(test) != {BUG}] == []

    assert habits.verdicts("test_passes_once") == habits.verdicts("test_fails_now_and_then") == set()
    assert "test_habits.py::test_passes_once: not explored: it fails when it is rerun unchanged" in habits.output

    assert "Left out: 2 arranging faults, 1 like another case of the same test." in habits.output
    assert "test_no_request" not in habits.tests
    assert re.search(r"test_habits.py::test_a_needed_pause: \d+ reruns", habits.output)


def test_no_finding_is_written_too_and_reruns_count_for_no_coverage(tmp_path):
    options = [ACCEPT, "--mockserver-coverage"]

    run = explore(project("habits", tmp_path), "-k", "fresh_instance", *options)

    assert entries_in(tmp_path) == []
    assert re.search(r"met: +success$", run.output, re.M), run.output


def test_a_file_of_a_later_version_stops_the_run(tmp_path):
    (tmp_path / "mockserver-findings.yaml").write_text("version: 3\nfindings: []\n")

    result = run_pytest(tmp_path, "--mockserver-explore")

    assert result.returncode == 4
    assert "mockserver-findings.yaml:1: version" in result.stdout
