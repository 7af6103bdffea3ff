"""`mockserver conform` on a vendor's operations."""

import json
from dataclasses import replace

from mockserver.conformance.reports import conform_lines
from mockserver.services.evoai.conformance.profile import PROFILE
from tests.conformance.support import run, with_defect
from tests.services.evoai.adoption.support import COLLECTIONS, LIBRARIES, target_of
from tests.support import command

EVERY_RULE = [rule.name for rule in PROFILE.rules]


def test_the_command_passes_on_every_bound_operation(tmp_path):
    result = command("conform", "--evoai-contract", LIBRARIES, "--seed", 1, "--examples", 2, "--json", tmp_path / "r")
    assert result.returncode == 0, result.stdout
    results = json.loads((tmp_path / "r").read_text())["results"]
    unchecked = [each["name"] for each in results if each["kind"] == "operation" and each["status"] != "passed"]
    assert unchecked == ["GET /v1/bot/limits", "POST /v1/libraries/{lib}/articles/{article}/reindex"]


def test_rules_are_skipped_only_where_the_contract_differs(collections):
    report = run(target_of(collections, COLLECTIONS), *EVERY_RULE)
    assert report.passed, "\n".join(conform_lines(report))
    skipped = [each.name for each in report.results if each.status != "passed"]
    assert skipped == [
        "E9-feedback",
        "E10-limit-bounds",
        "E10-default-limit",
    ]  # no ids; a limit of 200; a default of 10


def test_a_defect_is_found_under_the_vendors_names(collections):
    def miscount(request, send):
        reply = send(request)
        return replace(reply, body=reply.body.replace(b'"hasNext":true', b'"hasNext":false'))

    with with_defect(target_of(collections, COLLECTIONS), miscount) as target:
        assert [each.status for each in run(target, "E9-bases", "E10-conversations").results] == ["failed", "failed"]


def test_a_run_on_someones_server_leaves_its_data_as_it_was(collections):
    def data():
        (workspace, *_) = collections.snapshot()["evoai"]["workspaces"]
        conversations = [each for each in workspace["agents"][0]["conversations"] if not each.get("deleted")]
        return workspace["knowledge_bases"], conversations

    before, permissions = data(), {"writes", "chat"}
    target = replace(target_of(collections, COLLECTIONS), disposable=False, permissions=permissions)
    report = run(target, "E8", "E9-documents-and-chunks", "chat", "dropDocument", "newDocument")
    assert {each.status for each in report.results} == {"passed"}, "\n".join(conform_lines(report))
    assert data() == before
