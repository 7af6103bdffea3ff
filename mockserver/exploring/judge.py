"""The verdict on one rerun. A finding needs evidence of harm, which a failed happy-path test is not."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from mockserver.exploring import probes, wire_rules
from mockserver.exploring.findings import Finding, Verdict
from mockserver.exploring.observation import CodePlace, RaisedError
from mockserver.exploring.rerun import Rerun, growth_of, totals_of
from mockserver.exploring.values import (
    counterparts,
    describe,
    is_flagged,
    is_part_of_list,
    is_start_of_text,
    masked,
    plain,
    texts_in,
)

# How an error event, or a mark on a part that says that it is one, looks among a test's values.
_ERROR_HANDED_ON = re.compile(
    r"""(event|type|kind|status|state)\\?['"]?[:=]\ ?\\?['"]?(error|failed)|internal_error
      | ['"]error\\?['"]:\ ?(\{|\\?['"]\w)|[\[ ]'error'(?!:)""",
    re.VERBOSE,
)
_MARKED_AS_PART = re.compile(
    r"""(partial|truncated|incomplete|interrupted)\w*['"]:\ True | :\ '(partial|truncated|incomplete|interrupted)'
      | (complete|finished|done)\w*['"]:\ False | ['"]event['"]:\ ['"]message['"]""",
    re.VERBOSE,
)
_STATUS_HANDED_ON = re.compile(r"""['"](waiting|indexing|pending|queued|processing|in.progress)['"](?!:)""", re.I)
_MESSAGE = re.compile(r"\wError|Exception|Errno|WARNING|ERROR|(?i:connect|circuit|breaker|timed out|attempt|retries)")
_CAUTIOUS = re.compile(r"(den[yi]|block|reject|remove|refuse|hold|held|ask|abstain|review|escalate|pending)\w*", re.I)


def judge(rerun: Rerun) -> list[Finding]:
    if not rerun.seen.met(rerun.trials):
        return []
    if probe := probes.BY_FAMILY.get(rerun.trial.family):
        return list(probe(rerun))
    found = [finding for rule in wire_rules.RULES for finding in rule(rerun)]
    if crashes := list(_crashes(rerun)):
        return found + crashes
    if rerun.seen.is_overdue and not rerun.error_of_kind("timeout"):
        return found or list(wire_rules.loops(rerun))
    # Without the answer that the variation called for, the test's failure says nothing about the client.
    if rerun.seen.is_void or any(use.is_unanswered and not usual.is_unanswered for use, usual in rerun.uses):
        return found
    found += _logged_accidents(rerun)
    if rerun.trial.harmless:
        return [*found, *_harmless_outcome(rerun)]
    outcome = _outcome_of_failure(rerun) if rerun.struck else None
    if outcome is None or (found and outcome.verdict == "fallback" and not rerun.seen.error):
        return found  # which explains any other data
    return [*found, outcome]


def _crashes(rerun: Rerun) -> Iterator[Finding]:
    trial = rerun.trial
    for place, error in {each.place: each for each in rerun.errors if each.kind == "accident"}.items():
        if place is None:
            cause = f"an error escapes after {rerun.circumstance}"
        elif trial.doubt and trial.changes_fields:
            cause = f"optional fields are needed by {_named(place)}"
        else:
            cause = f"an error escapes from {_named(place)}"
        yield _about_error(rerun, cause, "let this escape:", error, trial.doubt)


def _logged_accidents(rerun: Rerun) -> Iterator[Finding]:
    """One that the client turns into an error of its own was foreseen."""
    if rerun.seen.error and rerun.seen.error.kind == "deliberate" and rerun.seen.is_one_test:
        return
    accidents = [each.accident for each in rerun.new_logs if each.accident]
    for place, error in {each.place: each for each in accidents if each.place}.items():
        cause = f"an accidental error is caught and logged, from {_named(place)}"
        yield _about_error(
            rerun, cause, "logged this:", error, "The log blames the client's code, and not the service."
        )


def _about_error(rerun: Rerun, cause: str, client_did: str, error: RaisedError, doubt: str | None) -> Finding:
    """Its type is the outcome, since its message may vary."""
    kind, _, message = error.summary.partition(": ")
    verdict: Verdict = "to review" if doubt else "bug"
    return rerun.finding(verdict, cause, f"{client_did} {kind}", error=error, detail=message, remark=doubt, result=kind)


def _named(place: CodePlace) -> str:
    return f"{place.function} in {place.path}: {place.code}"


def _harmless_outcome(rerun: Rerun) -> Iterator[Finding]:
    trial, error = rerun.trial, rerun.seen.error
    if error is None:
        return
    if error.kind == "deliberate" and error.place:
        yield _about_error(rerun, f"{trial.variation} raises in {_named(error.place)}", "raised", error, trial.doubt)
        return
    verdict: Verdict = "to review" if trial.doubt else "bug"
    result = _result(error)
    # A doubtful variation asks one question of the client, however many tests it fails.
    client_did = "gave another result, and the test failed" + ("" if trial.doubt else f": {result}")
    if trial.doubt and trial.changes_fields:  # the test asserts on the very fields that were left out
        return
    if excuse := _assumption(rerun, error):
        cause = f"{trial.variation} fails a check in {error.place.function if error.place else rerun.subject.name}"
        yield rerun.outcome("to review", cause, client_did, result, remark=excuse)
    else:
        yield rerun.outcome(verdict, f"{rerun.circumstance} changes the result", client_did, result, remark=trial.doubt)


def _assumption(rerun: Rerun, error: RaisedError) -> str | None:
    """Says why a test may fail under a harmless variation although its client is right."""
    trial, seen = rerun.trial, rerun.seen
    if seen.read_journal:
        return "The test read the journal, which a variation changes."
    if trial.changes_fields and error.kind != "deliberate":
        return "The test may compare more of a reply than it needs."
    if trial.changes_data and seen.read_data:
        return "The test read the stored data, which this variation changes."
    if trial.changes_data and _STATUS_HANDED_ON.search(error.result + error.in_sight):
        return "The client hands on the status, and the test assumes that the work is done."
    if error.reads_the_wire or rerun.struck_call.is_raw or rerun.subject.names_any(trial.fields_at_stake):
        return "The test reads the reply as it came, so coping with this may be the caller's job."
    return None


def _result(error: RaisedError) -> str:
    return error.result or masked(error.summary)


def _outcome_of_failure(rerun: Rerun) -> Finding | None:
    """The first rule that applies decides. Those after the report of a failure are about silence."""
    if finding := _unanswered_caller(rerun) or _broken_promise(rerun) or _lost_refusal(rerun):
        return finding
    if rerun.error_of_kind("deliberate", "timeout", "wait") or _has_handed_error_on(rerun):
        return None
    if rerun.has_logged:
        return _fallback(rerun, is_logged=True)
    if _is_marked(rerun):
        return _fallback(rerun, is_logged=False)
    return _part_as_whole(rerun) or _empty_list(rerun) or _fallback(rerun, is_logged=False)


def _is_marked(rerun: Rerun) -> bool:
    """Whether the caller can tell that the result is not the whole."""
    usual = plain(rerun.usual_call.returned if rerun.usual_call else None)
    if rerun.usual_call and is_flagged(rerun.returned, usual):
        return True
    in_sight = _in_sight(rerun)
    has_error = _ERROR_HANDED_ON.search(in_sight) and not _ERROR_HANDED_ON.search(describe(usual))
    return bool(has_error or _MARKED_AS_PART.search(in_sight))


def _has_handed_error_on(rerun: Rerun) -> bool:
    return rerun.trial.family in ("stream", "indexing") and bool(_ERROR_HANDED_ON.search(_in_sight(rerun)))


def _in_sight(rerun: Rerun) -> str:
    error = rerun.seen.error
    given = describe([rerun.returned, plain(rerun.struck_call.yielded)])
    return f"{given} {error.result} {error.in_sight}" if error else given


def _unanswered_caller(rerun: Rerun) -> Finding | None:
    error, trial = rerun.error_of_kind("timeout", "wait"), rerun.trial
    # A client that is waiting for the service, or is between two tries, may still answer.
    is_busy = trial.delays or rerun.seen.pauses > rerun.subject.first.pauses or (trial.lasts and rerun.has_retried)
    if error is None or is_busy or rerun.error_of_kind("deliberate"):
        return None
    if trial.is_subscription or (error.kind == "wait" and rerun.has_logged):  # nobody was promised an answer
        return None
    cause, client_did = f"the caller is never answered after {rerun.circumstance}", "left the test to its own timeout"
    return rerun.outcome("bug" if error.kind == "timeout" else "to review", cause, client_did, _result(error))


def _broken_promise(rerun: Rerun) -> Finding | None:
    error = rerun.seen.error
    if not rerun.subject.must_pass or error is None or error.kind != "check":
        return None
    cause, result = f"a test that must pass fails after {rerun.circumstance}", _result(error)
    return rerun.outcome("bug", cause, f"gave another result: {result}", result)


def _lost_refusal(rerun: Rerun) -> Finding | None:
    error, decision = rerun.seen.error, rerun.trial.decision
    if not decision or error is None or error.kind != "check" or rerun.error_of_kind("deliberate"):
        return None
    refusals, usual = (sum(bool(call.decision) for call in run.calls) for run in (rerun.seen, rerun.subject.first))
    if refusals >= usual or _stays_cautious(error):
        return None
    cause, result = f'the decision "{decision}" is lost when {rerun.trial.operation} fails', _result(error)
    remark = 'That guard may fail open. If its test holds under any failure, mark it with explore="must_pass".'
    return rerun.outcome("to review", cause, f"raised nothing, and the test failed: {result}", result, remark=remark)


def _stays_cautious(error: RaisedError) -> bool:
    """Whether the result differs only by another word that permits nothing, such as "ask" for "deny"."""
    if error.comparison is None:
        return False
    left, right = (set(re.findall(r"\w+", describe(side))) for side in (error.comparison.left, error.comparison.right))
    return bool(left - right and right - left) and all(map(_CAUTIOUS.fullmatch, left ^ right))


def _part_as_whole(rerun: Rerun) -> Finding | None:
    if rerun.has_recovered or rerun.struck_call.is_raw:
        return None
    if _has_part_of_list(rerun):
        thing = "a list"
    elif rerun.struck[0].answer is not None and rerun.struck[0].has_failed and _has_part_of_answer(rerun):
        thing = "an answer"
    else:
        return None
    cause, error = f"part of {thing} is returned as the whole after {rerun.circumstance}", rerun.seen.error
    result = _result(error) if error else f"it returned {describe(rerun.returned)}"
    return rerun.outcome("bug", cause, f"reported nothing, and gave a part of {thing}", result)


def _has_part_of_answer(rerun: Rerun) -> bool:
    sent = (rerun.struck[0].answer or "").strip()
    for part, whole in _compared(rerun):
        if is_start_of_text(part, whole) and any(sent in text for text in texts_in(part)):
            return True
    return bool(sent) and _was_given(rerun, lambda value: any(text.strip() == sent for text in texts_in(value)))


def _has_part_of_list(rerun: Rerun) -> bool:
    """The part is the earlier pages, or what another request for the list gave in place of the one that failed."""
    failed, delivered = rerun.struck[0], 0
    substitutes = [call for call in rerun.tries if call.first != failed.first and call.items is not None]
    if not failed.is_later_page and not substitutes:
        return False
    for call in rerun.seen.calls:
        is_earlier_page = call.number < failed.number and call.request == failed.request
        if (is_earlier_page or call in substitutes) and call.items is not None:
            delivered = call.items + (delivered if call.is_later_page else 0)
    if any(is_part_of_list(part, whole, delivered) for part, whole in _compared(rerun)):
        return True
    return delivered > 0 and _was_given(rerun, lambda value: isinstance(value, list) and len(value) == delivered)


def _compared(rerun: Rerun) -> Iterator[tuple[object, object]]:
    comparison = rerun.seen.error.comparison if rerun.seen.error else None
    if comparison and comparison.relation != "in":
        yield from counterparts(comparison.left, comparison.right)


def _was_given(rerun: Rerun, is_such: Callable[[object], bool]) -> bool:
    """Whether the test searched such a value in vain, or the client returned one that it does not return as a rule."""
    comparison = rerun.seen.error.comparison if rerun.seen.error else None
    if comparison and comparison.relation == "in" and is_such(comparison.right):
        return True
    usual = [plain(call.returned) for run in rerun.subject.clean_runs for call in run.client_calls]
    return is_such(rerun.returned) and not any(map(is_such, usual))


def _empty_list(rerun: Rerun) -> Finding | None:
    if not rerun.trial.lists_items or rerun.has_recovered:
        return None
    error = rerun.seen.error
    is_counted = error is not None and error.place is not None and re.search(r"len\(|count", error.place.code)
    is_emptied = any(
        (part == [] and isinstance(whole, list) and whole) or (is_counted and type(part) is int and part == 0 != whole)
        for part, whole in _compared(rerun)
    )
    if not is_emptied and not _was_given(rerun, lambda value: value == []):
        return None
    cause = f"a failed listing gives an empty list ({rerun.trial.on})"
    remark = "Its caller cannot tell a failure from an absence."
    result = _result(error) if error else "it returned []"
    return rerun.outcome("to review", cause, "reported nothing, and gave no items", result, remark=remark)


def _fallback(rerun: Rerun, *, is_logged: bool) -> Finding | None:
    error = rerun.seen.error
    if error and rerun.seen.read_journal and rerun.has_recovered:  # it may only have counted the retry
        return None
    difference = _result(error) if error else _other_data(rerun)
    result = difference or "the test passes"
    finding = rerun.outcome("fallback", f"nothing is raised after {rerun.circumstance}", f"fell back: {result}", result)
    if difference and not is_logged:
        return finding
    # The words of an error or of a log depend on what went before, so only a plain value is stored.
    comparison = error.comparison if error else None
    is_plain = comparison is not None and comparison.relation in ("==", "is") and not _MESSAGE.search(result)
    return replace(finding, is_quiet=True, is_logged=is_plain) if finding.keyed_by == "test" else None


def _other_data(rerun: Rerun) -> str | None:
    """For a test that passed: the client may have swallowed a failure whose effect nothing checks."""
    if any(call.is_polled_in_vain for call in rerun.seen.calls):
        return "the test passes, though the client has read that the work failed"
    if rerun.trial.changes_data or not any(call.is_performed for call in rerun.subject.first.calls):
        return None
    totals, growth = totals_of(rerun.seen.changes), growth_of(rerun.seen.changes)
    kinds = {
        key[0]
        for key, by in rerun.subject.usual_changes().items()
        if key[0] != "chunk" and (totals[key] < by if by > 0 else totals[key] > by)
    }
    usual_growth = growth_of(rerun.subject.first.changes)
    kinds |= {
        each.kind for each in rerun.seen.changes if each.is_avoidable and growth[each.kind] > usual_growth[each.kind]
    }
    return f"the test passes, and other data is left: {', '.join(sorted(kinds))}" if kinds else None
