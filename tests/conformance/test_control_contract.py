import itertools
from contextlib import closing

from mockserver.conformance.client import Client
from mockserver.conformance.gate import Gate
from mockserver.conformance.generated import GeneratedRun
from mockserver.conformance.profile import Profile, Seeds
from mockserver.conformance.reports import conform_lines
from mockserver.conformance.results import Report
from mockserver.conformance.target import Dialect
from mockserver.definition import Definition
from mockserver.embedded import MockServer
from mockserver.openapi.contract import Contract
from tests.services.evoai.adoption.support import LIBRARIES
from tests.support import http

LEFT_OUT = {
    # A generated wait could last ten minutes.
    "assertRequests": ["timeout_seconds"],
    # Each of these schemas is generated once, where it has an operation of its own, and not again inside its parents.
    "setFixtures": ["evoai.workspaces"],
    "importSnapshot": ["evoai.workspaces"],
    "addWorkspace": ["workspace.agents", "workspace.knowledge_bases"],
    "addAgent": ["agent.conversations", "agent.replies"],
    "addKnowledgeBase": ["knowledge_base.documents"],
}


class ControlSeeds(Seeds):
    """A new sandbox for each operation, since many of them replace what the others' examples name."""

    def __init__(self, client):
        super().__init__(client)
        self.numbers = itertools.count()
        self.latest = None

    def for_operation(self, operation):
        if "sandbox" not in operation.path_schemas:
            return {}
        if operation.id == "createSandbox":
            return {"sandbox": f"new-{next(self.numbers)}"}
        if operation is not self.latest or operation.method == "DELETE":
            self.latest, self.sandbox = operation, {"sandbox": f"seed-{next(self.numbers)}"}
            self.client.get("createSandbox", self.sandbox)
            self.client.get("startRecording", self.sandbox)
            fault = self.client.get("addFault", {**self.sandbox, "service": "evoai", "on": "getAgent", "error": 500})
            self.fault = fault["id"]
            http().get(f"{self.client.target.root}/~{self.sandbox['sandbox']}/jevalan/healthz")
        path = {**self.sandbox, "fault": self.fault, "number": 1, "target": "ollama", "kind": "signals", "name": "spam"}
        return {name: path[name] for name in operation.path_schemas}


class ControlProfile(Profile):
    seeds = ControlSeeds


def leave_out(body, dotted):
    *parents, last = dotted.split(".")
    schema = body
    for name in parents:
        schema = schema["properties"][name]
    del schema["properties"][last]
    if any(last in str(example) for example in body.get("examples", ())):
        del body["examples"]


def test_schemathesis_finds_nothing_in_the_control_api():
    with MockServer(evoai_contract=LIBRARIES) as server:  # only a vendor's contract has responses to script
        contract = Contract(http().get(f"{server.control_url}/contracts/control").json())
        for name, fields in LEFT_OUT.items():
            for dotted in fields:
                leave_out(contract.operations[name].body.definition, dotted)
        profile = ControlProfile(Definition("control", "Control", 0, ""))
        target = profile.target(server.control_url, Dialect(contract), {}, disposable=True)
        with closing(Gate(profile.guard(target))) as gate:
            client = Client(gate, seed=1)
            run = GeneratedRun(client, profile, contract.operations.values())
            run.execute(seed=1, examples=1, progress=print)
            report = Report(1, run.results(), {})
        assert "crash" not in [each.kind for each in server.problems()]
        server.start_from(keep_problems=False)  # drops what the generated calls arranged in vain
    assert report.passed, "\n".join(conform_lines(report))
    assert [result.name for result in report.results] == list(contract.operations)
    assert set(run.phases) == {"examples", "coverage", "fuzzing", "stateful"}
