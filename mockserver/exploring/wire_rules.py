"""The judge's rules that rest on what the fake saw. Each holds whatever became of the test."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import median_high

from mockserver.exploring.findings import Finding, Verdict
from mockserver.exploring.rerun import Rerun, growth_of
from mockserver.runtime.variations import activity
from mockserver.runtime.variations.activity import DataChange, OperationUse
from mockserver.services import DEFINITIONS

ENDLESS_REPEATS = 100  # of one request, beyond the clean run's

_MISSING_ID = re.compile(r"/(undefined|null|None|)(/|$)")
_NO_PAUSE_SECONDS = 0.03  # what a request may take to fail and be sent again


def duplicates(rerun: Rerun) -> Iterator[Finding]:
    """A client that replaces an object, and raises halfway, also leaves two. But it has made no more than usual."""
    clean = rerun.subject.first.changes
    again = {use.creates for use, usual in rerun.uses if use.performed > max(usual.performed, 1)}
    more = {use.creates for use, usual in rerun.uses if use.writes > usual.writes}
    changes = [each for each in rerun.seen.changes if each.by > 0 and each.kind in again | more]
    copies, usual_copies = _copies(changes), _copies(clean)
    found = [each for each in changes if each.duplicates and copies[each.kind] > usual_copies[each.kind]]
    if not found and not rerun.errors:  # the test went on to delete or rename the one that it knew of
        growth, usual_growth = growth_of(rerun.seen.changes), growth_of(clean)
        found = [each for each in changes if each.kind in again and growth[each.kind] > usual_growth[each.kind]]
    for change in {each.kind: each for each in reversed(found)}.values():
        doubt = None
        if not change.is_avoidable:
            doubt = f"The service gives no way to look a {change.kind} up first."
        elif not rerun.seen.is_one_test and rerun.seen.error and rerun.seen.error.kind == "deliberate":
            doubt = "The failure seems to have ended a test, so the requests may belong to separate tests."
        yield rerun.finding(
            "to review" if doubt else "bug",
            f"a duplicate {change.kind} is left after {rerun.failure}",
            f"left a duplicate {change.kind}",
            detail=f'"{change.name[:80]}"',
            remark=doubt,
            forbid="duplicates",
        )


def _copies(changes: Iterable[DataChange]) -> Counter[str]:
    return Counter(change.kind for change in changes for _ in range(change.duplicates))


def repeats(rerun: Rerun) -> Iterator[Finding]:
    remark = None
    if not rerun.seen.is_one_test:
        remark = "The requests may belong to separate tests."
    elif rerun.trial.is_subscription and rerun.seen.pauses:
        remark = "A listener that pauses between its tries may mean to go on until the service is set right."
    verdict: Verdict = "to review" if remark else "bug"
    for use, usual in rerun.uses:
        if use.refused > max(usual.sent, 1):
            cause = _cause_of_retrying(rerun, use)
        elif use.polled_in_vain >= max(usual.sent, 1) + activity.POLLS_IN_VAIN - 1:
            cause = f"{use.on} is still polled after {rerun.failure}"
        else:
            continue
        client_did, detail = "repeated a request whose answer cannot change", f"it {activity.describe_repeat(use)}"
        yield rerun.finding(verdict, cause, client_did, detail=detail, remark=remark, forbid="repeats")


def _cause_of_retrying(rerun: Rerun, use: OperationUse) -> str:
    """The function in which the client gave up in the end stands for its loop."""
    raised = rerun.error_of_kind("deliberate", "accident")
    if raised and raised.place:
        return f"a refusal that cannot clear is repeated, by {raised.place.function} in {raised.place.path}"
    return f"{DEFINITIONS[use.service].title}'s refusal {use.refusal} cannot clear, and is repeated"


def payments(rerun: Rerun) -> Iterator[Finding]:
    for use, usual in rerun.uses:
        if use.is_paid and use.performed > max(usual.performed, 1):
            cause, client_did = f"{use.on} is paid for twice", "asked again for what the service had already done"
            yield rerun.finding("to review", cause, client_did, forbid="paying_twice")


def haste(rerun: Rerun) -> Iterator[Finding]:
    """Each of the two makes one item for the whole run, since one policy of retries is usually behind them all."""
    if not rerun.struck or not (limited := rerun.struck[0]).is_rate_limited or not rerun.has_retried:
        return
    own_call = rerun.client_call(limited.number)
    tries = [each for each in rerun.seen.calls if each.first == limited.first and each.number >= limited.number]
    tries = [each for each in tries if rerun.client_call(each.number) is own_call]
    gaps = [later.at - earlier.at for earlier, later in pairwise(tries)]
    if not gaps:
        return
    if limited.retry_after and gaps[0] < limited.retry_after:
        cause, remark = "Retry-After is not heeded", "EvoAI's page does not say that it sends this header."
        yield rerun.finding("to review", cause, "came back sooner than it was told", remark=remark)
    has_paused = rerun.seen.pauses > rerun.subject.first.pauses or median_high(gaps) > _NO_PAUSE_SECONDS
    if rerun.trial.lasts and not has_paused:
        remark = "That is in order if the test has removed the client's sleeps."
        yield rerun.finding("to review", "429 is retried with no pause", "tried again at once", remark=remark)


def wrong_requests(rerun: Rerun) -> Iterator[Finding]:
    if not rerun.seen.is_strict or not rerun.struck:
        return
    usual = {call.on for call in rerun.subject.first.calls if call.mistake}
    wrong = next((call for call in rerun.seen.calls if call.mistake and call.on not in usual), None)
    if wrong is None:
        return
    # The test may have passed on a fallback, such as None, where an application would have looked at it.
    is_in_later_call = rerun.client_call(wrong.number) is not rerun.client_call(rerun.struck[0].number)
    if is_in_later_call and not rerun.trial.harmless and (not rerun.returned or rerun.has_logged):
        return
    doubt = rerun.trial.doubt
    if not rerun.seen.is_one_test and not rerun.trial.harmless and _MISSING_ID.search(wrong.request):
        doubt = "A later test may have used the id that an earlier one never got."
    cause = f"a wrong request to {wrong.on} follows {rerun.circumstance}"
    client_did = "sent a request that no correct client sends"
    yield rerun.finding("to review" if doubt else "bug", cause, client_did, detail=wrong.mistake, remark=doubt)


def loops(rerun: Rerun) -> Iterator[Finding]:
    """For a rerun that was stopped. After few tries, a client was pausing in real time, and may yet give up."""
    trial, sees_pauses = rerun.trial, rerun.seen.is_one_test  # those of a whole command are hidden from its runner
    for use, usual in rerun.uses:
        if trial.lasts and use.sent >= usual.sent + ENDLESS_REPEATS:
            cause = f"a lasting failure of {DEFINITIONS[use.service].title} is retried without end"
            remark = "Its caller waits for as long as the failure lasts, which may be meant in a background job."
            yield rerun.finding("to review", cause, f"had not given up after {ENDLESS_REPEATS} tries", remark=remark)
            return
        # After a failure, a client that pauses between its tries may have a timeout of its own still to come.
        has_no_excuse = trial.harmless or not rerun.seen.pauses
        if sees_pauses and has_no_excuse and use.sent >= 10 * usual.sent + ENDLESS_REPEATS:
            cause = f"{use.on} is repeated without end after {rerun.circumstance}"
            yield rerun.finding("bug", cause, f"sent the same {use.on} again and again, until the deadline")
            return
    if not (sees_pauses and trial.lasts and (rerun.has_retried or rerun.seen.pauses)):
        cause = f"the test does not end after {rerun.circumstance}"
        remark = "If it only needs longer, allow a rerun more seconds."
        yield rerun.finding("to review", cause, "had not finished at the rerun's deadline", remark=remark)


RULES = (duplicates, repeats, payments, haste, wrong_requests)
