"""What every run does at a server, whatever it checks: it looks around first, and cleans up last."""

import time
from collections.abc import Callable, Collection
from contextlib import closing, suppress

from mockserver.conformance.client import CALL_ERRORS, Client, Mismatch
from mockserver.conformance.gate import Gate
from mockserver.conformance.guard import Undo
from mockserver.conformance.profile import Profile, Progress
from mockserver.conformance.results import Finding, Result, run_result
from mockserver.conformance.target import CannotCheck, Target

Work = Callable[[Client], list[Result]]
_THROTTLED_TRIES = 20
_THROTTLED_PAUSE_SECONDS = 5


def run_and_clean_up(profile: Profile, target: Target, work: Work, seed: int, progress: Progress) -> list[Result]:
    """The results of the work, and of whatever went wrong around it."""
    with closing(Gate(profile.guard(target))) as gate:
        client = Client(gate, seed)
        try:
            for name in profile.lists:
                with suppress(CannotCheck):
                    client.call(name)
        except OSError as error:
            return [run_result(profile.name, "reachable", "The server answers", [client.explain("reachable", error)])]
        try:
            results = work(client)
        finally:
            leftovers = clean_up(client, progress)
    if leftovers:
        results.append(run_result(profile.name, "clean-up", "What the run created is deleted", leftovers))
    return results


def clean_up(client: Client, progress: Progress = lambda line: None, but: Collection[str] = ()) -> list[Finding]:
    """Deletes what the run has created so far. What it cannot delete stays on the guard's list."""
    if client.target.disposable:
        return []
    created = {made: undo for made, undo in client.gate.guard.created.items() if made not in but}
    if created:
        progress(f"deleting the {len(created)} objects that the run created")
    leftovers = []
    for made, undo in created.items():
        try:
            _delete(client, undo)
            client.gate.guard.created.pop(made, None)
        except CALL_ERRORS as error:
            leftovers.append(client.explain(f"left behind {made}", error))
            progress(f"could not delete {made} with {undo.operation}")
    return leftovers


def _delete(client: Client, undo: Undo) -> None:
    for _ in range(_THROTTLED_TRIES):
        status = client.call(undo.operation, undo.fields, authorization=undo.authorization).status
        if status != 429:
            break
        time.sleep(_THROTTLED_PAUSE_SECONDS)
    if not (200 <= status < 300 or status == 404):
        raise Mismatch("it could not be deleted")
