"""Exploring finds each kind of bug that real clients have had, and nothing else in the same client."""

from tests.pytest_plugin.exploring.test_exploring import BUG, REVIEW, explore, project

FOUND = {
    "TakesEveryLineForData": {(BUG, "empty_events")},
    "DecodesEachChunk": {(BUG, "awkward_text")},
    "ReplacesBadBytes": {(BUG, "awkward_answer")},
    "StripsThePrefixEverywhere": {(BUG, "awkward_answer")},
    "UnescapesByHand": {(BUG, "awkward_answer")},
    "SplitsByLines": {(REVIEW, "line_separator")},
    "HasALineLimit": {(REVIEW, "long_frame")},
    "NeedsLf": {(BUG, "crlf_lines")},
    "TrustsTheCharset": {(REVIEW, "no_charset")},
    "RetriesALostConversation": {(BUG, "lost_conversation")},
    "PollsForEver": {(REVIEW, "endless_indexing")},
    "HasNoTimeout": {(REVIEW, "never_answers")},
    "NeverPauses": {(REVIEW, "stays_rate_limited"), (REVIEW, "retry_after")},
    "IgnoresRetryAfter": {(REVIEW, "retry_after")},
    "FallsBackToOnePage": {(BUG, "stays_unreachable")},
}


def test_each_mistake_is_found_by_its_variation(tmp_path):
    run = explore(project("field", tmp_path))

    found = {
        test.removeprefix("test_"): {(each["verdict"], each["variation"]) for each in result["findings"]}
        for test, result in run.tests.items()
    }
    assert found == FOUND | {"chat": set(), "index": set(), "listing": set()}, run.output
    assert run.output.count("TO REVIEW: Retry-After is not heeded") == 1
