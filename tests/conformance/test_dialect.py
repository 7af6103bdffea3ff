"""Rules, seeds and the guard know no path or wire name: they work through a dialect that changes both."""

import json
from dataclasses import replace

import pytest

from mockserver.conformance.reports import conform_lines
from mockserver.conformance.target import Dialect
from mockserver.openapi.contract import Contract
from tests.conformance.support import dialect, run, someones_evoai, with_defect

pytestmark = pytest.mark.mockserver(strict=False)  # a conformance run errs on purpose

NAMES = {"knowledge-bases": "datasets", "knowledge_base_id": "dataset_id", "has_more": "more", "KnowledgeBase": "Set"}


def theirs(text):
    for ours, other in NAMES.items():
        text = text.replace(ours, other)
    return text


class Renamed(Dialect):
    def operation(self, name):
        return self.contract.operations[theirs(name)]

    def to_wire(self, operation, fields):
        return {theirs(field): value for field, value in fields.items()}

    def from_wire(self, operation, data, *, is_frame=False):
        return {"has_more" if field == "more" else field: value for field, value in data.items()}


def speak_theirs(request, send):
    assert "knowledge-bases" not in request.path
    reply = send(replace(request, path=request.path.replace("datasets", "knowledge-bases")))
    return replace(reply, body=theirs(reply.body.decode()).encode())


def test_a_run_works_on_a_contract_with_other_names(evoai, kb):
    ours = dialect("evoai").contract
    renamed = Renamed(Contract(json.loads(theirs(json.dumps(ours.document)))), ours)
    before = kb.get("/knowledge-bases")["total"]
    with with_defect(replace(someones_evoai(evoai, writes=True), dialect=renamed), speak_theirs) as target:
        report = run(target, "E6", "E9-bases", "deleteSet", "getChunk")
    assert {result.status for result in report.results} == {"passed"}, "\n".join(conform_lines(report))
    assert kb.get("/knowledge-bases")["total"] == before
