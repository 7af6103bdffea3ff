"""What is a bug, an item to review or a fallback, and what the file of accepted findings lets through."""

import shutil
import signal

import pytest

from mockserver.exploring.accepted import AcceptedFile
from mockserver.pytest_plugin.exploring.timing import deadline
from tests.pytest_plugin.exploring.support import ACCEPT, BUG, FALLBACK, REVIEW, edit, entries_in, explore, project
from tests.pytest_plugin.inner import run_pytest
from tests.support import ROOT

VERSION_1 = ROOT / "tests/formats/findings-1.yaml"  # written by 0.2.0, and then given notes
FELL_BACK = (FALLBACK, "nothing is raised")
PART_OF_AN_ANSWER = {(BUG, "part of an answer"), FELL_BACK}

# The verdicts and the starts of the causes.
EXPECTED = {
    "test_a_silent_fallback": {FELL_BACK},
    "test_a_logged_fallback": set(),
    "test_a_fallback_whose_log_is_off": set(),
    "test_only_the_retry_is_logged": {FELL_BACK},
    "test_an_accident_is_logged": {(REVIEW, "an accidental error is caught and logged")},
    "test_no_answer": {(BUG, "the caller is never answered")},
    "test_a_cache_is_asked_twice": {FELL_BACK},
    "test_a_helpers_key_error": {FELL_BACK},
    "test_a_helpers_assertion": {FELL_BACK},
    "test_part_of_an_answer": PART_OF_AN_ANSWER,
    "test_part_of_an_answer_is_searched": PART_OF_AN_ANSWER,
    "test_part_of_an_answer_is_passed_to_a_mock": PART_OF_AN_ANSWER,
    "test_an_error_event_is_handed_on": set(),
    "test_the_raw_stream_is_handed_on": {FELL_BACK},
    "test_part_of_a_list": {(BUG, "part of a list")},
    "test_part_of_a_list_is_logged": set(),
    "TestShortList::test_part_or_nothing": {(BUG, "part of a list"), (REVIEW, "a failed listing gives an empty list")},
    "test_an_error_is_sent_as_an_id": {(BUG, "a wrong request to POST /v1/chat")},
    "test_the_status_is_handed_on": {(REVIEW, "slow_indexing fails a check")},
    "test_the_loop_is_the_tests": set(),
    "test_a_careless_guard[allow]": set(),
    "test_a_careless_guard[deny]": {(REVIEW, 'the decision "deny" is lost')},
    "test_a_careless_guard_must_hold": {(BUG, "a test that must pass fails")},
    "test_a_guard[allow]": {FELL_BACK},
    "test_a_guard[deny]": set(),
    "test_a_live_server[404]": {FELL_BACK},
    "test_a_live_server[503]": set(),
    "test_a_row_is_added": {FELL_BACK},
    "test_a_shared_breaker[first]": set(),
    "test_a_shared_breaker[second]": set(),
}


@pytest.fixture(scope="module")
def accepted(tmp_path_factory):
    folder = project("office", tmp_path_factory.mktemp("office"))
    return folder, explore(folder, ACCEPT)


@pytest.fixture
def office(accepted, tmp_path):
    return shutil.copytree(accepted[0], tmp_path / "office", ignore=shutil.ignore_patterns("__pycache__"))


def test_each_way_of_meeting_a_failure_gets_its_verdict(accepted):
    _, run = accepted

    assert (run.status, "36 passed" in run.output) == (0, True), run.output
    for test, expected in EXPECTED.items():
        found = {(each["verdict"], each["cause"]) for each in run.tests[test]["findings"]}
        starts = {(verdict, next((s for _, s in expected if cause.startswith(s)), cause)) for verdict, cause in found}
        assert (starts, run.tests[test]["gap"]) == (expected, None), test
    assert "where self.fields is True" in run.output, "a helper's assertion shows its values"
    assert run.tests["test_a_silent_fallback"]["reruns"] == 4, "its call site is known; two reruns confirm"


def test_what_was_not_explored_is_listed_with_the_reason(accepted):
    _, run = accepted

    assert "::test_a_cache_that_stays: not explored: its reruns sent no request" in run.output
    assert "::test_all_in_a_fixture: not explored: its requests are all made in fixtures" in run.output
    assert "::test_all_in_a_wide_fixture: not explored: its requests are all made in fixtures" in run.output
    assert "Left out: 1 marked explore=False." in run.output


def test_entries_are_the_same_under_xdist_and_in_another_order(accepted, office):
    (office / "mockserver-findings.yaml").unlink()
    (office / "conftest.py").write_text("def pytest_collection_modifyitems(items):\n    items.reverse()\n")

    run = explore(office, ACCEPT, "-p", "xdist", "-n", "2")

    assert entries_in(office) == entries_in(accepted[0]), run.output


def test_a_test_that_is_run_alone_is_covered_and_drops_no_other_entry(accepted, office):
    run = explore(office, ACCEPT, "-k", "helpers_key_error or (careless_guard and allow) or again")

    assert entries_in(office) == entries_in(accepted[0]), run.output


def test_a_fallback_that_changes_fails_the_run(office):
    edit(office / "office.py", "WHEN_IN_DOUBT = False", "WHEN_IN_DOUBT = True")
    edit(office / "office.py", 'APOLOGY = "Sorry."', 'APOLOGY = ""')
    edit(office / "office.py", "error)\n        return NOBODY", 'error)\n        return ""')
    edit(
        office / "office.py",
        "FAILURES:\n        return NOBODY",
        'FAILURES:\n        log.error("no")\n        return NOBODY',
    )

    run = explore(office, "-k", "test_a_guard or searched or a_logged_fallback or a_silent_fallback")

    assert run.status == 1
    assert 'TO REVIEW: the decision "deny" is lost' in run.output
    assert "fell back: the test passes\n  Accepted was: assert False is True" in run.output
    assert "fell back: assert 'five' in ''" in run.output
    assert "test_a_logged_fallback" in run.output, "though it is logged, its result has changed"
    assert "test_a_silent_fallback" not in run.output, "it is logged now, with the same result"
    assert "Left out: 1 like another case of the same test." in run.output


def test_a_file_of_version_1_covers_its_tests_and_its_notes_are_kept(office):
    shutil.copy(VERSION_1, office / "mockserver-findings.yaml")
    earlier = AcceptedFile(VERSION_1).entries
    assert (len(earlier), earlier[2].note) == (6, "Meant in test_a_silent_fallback.")

    run = explore(office, "-k", "a_silent_fallback or helpers_assertion")
    assert "1 fallback, 1 accepted" in run.output
    assert "at the start of tests/test_office.py::test_a_helpers_assertion" in run.output

    explore(office, ACCEPT, "-k", "a_silent_fallback or (part_of_an_answer and not is_)")
    entries = AcceptedFile(office / "mockserver-findings.yaml").entries
    assert {each for each in entries if not each.call_site} == {earlier[0], *earlier[4:]}
    assert all(each.note == f"Meant in {each.test.partition('::')[2]}." for each in entries if each.call_site)


def test_a_run_that_explores_nothing_fails_and_keeps_the_file(accepted, office):
    run = explore(office, ACCEPT, "-k", "in_a_fixture")

    assert (run.status, "FAILED: no test could be explored" in run.output) == (1, True)
    assert entries_in(office) == entries_in(accepted[0])


def test_a_file_of_another_kind_is_refused_before_any_test(office):
    source = (office / "office.py").read_bytes()

    result = run_pytest(office, ACCEPT, "-o", "mockserver_findings=office.py")

    assert (result.returncode, "passed" in result.stdout) == (4, False)
    assert (office / "office.py").read_bytes() == source


def test_reruns_count_for_no_line_coverage(office):
    pytest.importorskip("pytest_cov")

    def missing(*arguments):
        options = ["-p", "pytest_cov", "--cov=office", "--cov-report=term-missing", "-k", "a_logged_fallback"]
        return [line for line in run_pytest(office, *options, *arguments).stdout.splitlines() if "office.py  " in line]

    assert missing("--mockserver-explore") == missing() != []


def test_ctrl_c_in_a_rerun_keeps_the_recording_and_the_file(accepted, office):
    edit(
        office / "office.py",
        "    except FAILURES:\n        return NOBODY",
        "    except FAILURES:\n        raise KeyboardInterrupt",
    )

    result = run_pytest(office, ACCEPT, "-k", "a_silent_fallback", "--mockserver-record", "usage.har")

    assert (result.returncode, "Traceback" in result.stdout) == (2, False), result.stdout
    assert "recorded the requests of 1 test" in result.stdout
    assert entries_in(office) == entries_in(accepted[0])


def test_a_loop_meets_its_deadline_where_there_is_no_alarm_signal(monkeypatch):
    monkeypatch.delattr(signal, "setitimer", raising=False)
    monkeypatch.delattr(signal, "SIGALRM", raising=False)

    with pytest.raises(pytest.fail.Exception, match="late"), deadline(0.01, lambda: pytest.fail("late")):
        while True:
            pass
