"""Exploring a correct Django application, which was written without sight of the judge."""

import re
import shutil

import pytest

from tests.pytest_plugin.exploring.support import ACCEPT, BUG, REVIEW, edit, explore
from tests.support import ROOT

pytest.importorskip("pytest_django")

A_PAGE = 'page = require(await self.http.request("GET", "/conversations", params=params), items=list, has_more=bool)'
SOME_PAGES = f"""try:
                {A_PAGE}
            except UpstreamError:
                return list(found.values())"""
AN_UPLOAD = "return async_to_sync(client.upload)(ticket.customer, file.name, file.read())"
AN_ERROR_AS_ID = f"""try:
        {AN_UPLOAD}
    except UpstreamError as error:
        log.warning("no upload")
        return str(error)"""
REFUSAL, NO_REFUSAL = ': %s", error)\n        return False', ': %s", error)\n        return True'
DONE = 'yield {"type": "done", "reply": None, "sources": []}\n            return'

# What the output must say of each, its file, and the edit.
REGRESSIONS = [
    ("TO REVIEW: .* for command.risk fails", "guards.py", f"refused{REFUSAL}", f"allowed{NO_REFUSAL}"),
    ("TO REVIEW: .* for post-moderation fails", "guards.py", f"held{REFUSAL}", f"published{NO_REFUSAL}"),
    ("fell back: assert 'support' == 'oncall'", "guards.py", '"oncall" if priority == "high" else ', ""),
    ("BUG: part of a list", "clients/evoai.py", A_PAGE, SOME_PAGES),
    ("BUG: part of an answer", "assistant.py", "hand_over(ticket, error)\n            yield", f"{DONE}; yield"),
    ("BUG: a wrong request to POST /v1/chat", "assistant.py", AN_UPLOAD, AN_ERROR_AS_ID),
    ("BUG: an error escapes from forward_rating", "tasks.py", "reply_id, error)  #", "reply_id, error.args[9])  #"),
]


def test_it_is_quiet_and_regressions_fail_the_run_after_accepting(tmp_path):
    shutil.copytree(ROOT / "benchmarks/supportdesk", tmp_path, dirs_exist_ok=True)

    run = explore(tmp_path, "-p", "django", ACCEPT)

    assert (run.status, "41 passed" in run.output, "not explored" in run.output) == (0, True, False), run.output
    assert BUG.upper() not in run.output and run.output.count(REVIEW.upper()) <= 4, run.output

    for _, file, old, new in REGRESSIONS:
        edit(tmp_path / "supportdesk" / file, old, new)
    run = explore(tmp_path, "-p", "django")

    assert (run.status, "41 passed" in run.output) == (1, True), run.output
    assert [pattern for pattern, *_ in REGRESSIONS if not re.search(pattern, run.output)] == [], run.output
