"""What to do after a replay. The first thing that applies is said, and nothing else."""

import re
from collections.abc import Mapping, Sequence

from mockserver.conformance.replay.profile import ReplayProfile
from mockserver.conformance.replay.replies import STATUS
from mockserver.conformance.results import ReplyDifference, Report
from mockserver.har.routing import NO_OPERATION

_NOT_THE_CONTRACT = ("5", "401", "408")  # how the statuses of a failure or of a wrong key begin


def next_step(
    report: Report, profiles: Mapping[str, ReplayProfile], *, on_url: bool, has_real_replies: bool
) -> Sequence[str]:
    failed = [result for result in report.results if result.fails_the_run]
    if any(result.name == "clean-up" for result in failed):
        return ["delete what the clean-up names above from the account, and then run this again."]
    if report.is_interrupted:
        return ["run this again, to its end."]
    if differing := next(filter(_shows_a_wrong_belief, report.differences), None):
        if on_url or has_real_replies:
            return profiles[differing.service].cure()
        return ["the fake has changed since the recording. If you meant that, update those tests, and record again."]
    if on_url and any(result.name != "compared" for result in failed):
        return ["check the URL, the keys and the server's health, see to the problems above, and run this again."]
    if lacking := next((result for result in report.results if result.unchecked == NO_OPERATION), None):
        return profiles[lacking.service].cure()
    reasons = " ".join(result.unchecked for result in report.results)
    if flags := dict.fromkeys(re.findall(r"--allow-\w+", reasons)):
        return [f"to replay more, add {' '.join(flags)}. With --dry-run, it prints what that would write and cost."]
    if failed:
        return ["see to the problems above, or record tests that can be replayed."]
    if on_url:
        return ["keep the replies with --save FILE, and replay that file in CI, which needs no account."]
    if has_real_replies:
        return ["none. The fake agrees with the replies that were compared, so run your suite on it."]
    return [f"replay on the real service, with {' or '.join(f'--{name}-url' for name in profiles)}."]


def _shows_a_wrong_belief(difference: ReplyDifference) -> bool:
    is_failure = difference.field == STATUS and difference.replayed.startswith(_NOT_THE_CONTRACT)
    return not difference.is_addition and not is_failure
