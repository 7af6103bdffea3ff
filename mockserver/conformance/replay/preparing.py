"""Makes the calls that create what a test took from the fixtures."""

from typing import Any

from mockserver.conformance.client import Answer, Client
from mockserver.conformance.dialect import NotInContract, Unprovokable
from mockserver.conformance.replay.guide import OwnNames, ReplayGuide
from mockserver.conformance.replay.ledger import Ledger
from mockserver.conformance.replay.rewriting import Rewriter
from mockserver.conformance.replay.sending import Sender
from mockserver.conformance.wire import Response
from mockserver.har.model import Prerequisite
from mockserver.openapi.contract import Operation


class PrerequisiteRefused(Exception):
    """The server would not create an object that the test takes for granted."""


def prepare(need: Prerequisite, client: Client, guide: ReplayGuide, sender: Sender, ledger: Ledger) -> Prerequisite:
    """Teaches the ledger the new ids, and gives the call as it was made."""
    operation = client.operation(need.operation)
    fields, lacking = _expressible(client, operation, need)
    bounds = guide.own_names(need.operation, operation).suffixed
    wire_names = {name: guide.dialect.wire_name(operation, name) for name in fields}
    suffixed = {name: bounds[wire] for name, wire in wire_names.items() if wire in bounds}
    fields = Rewriter(ledger, OwnNames(suffixed)).fields(fields)
    answers: list[Answer] = []

    def call() -> Response:
        answers.append(client.call(need.operation, fields))
        return answers[-1].response

    reply = sender.patiently(call)
    if reply.status >= 300:
        if reason := guide.refusal_by_account(operation, reply):
            raise Unprovokable(reason)
        raise PrerequisiteRefused(f"{operation.label}, which creates what the test needs, got {guide.outcome(reply)}")
    gives, unlike = {place: _dig(answers[-1].data, place, operation) for place in need.gives}, [*need.unlike, *lacking]
    for place, recorded in need.gives.items():
        ledger.learn(recorded, gives[place], "id", is_identity=True)
        ledger.unlike.setdefault(recorded, unlike)
    sender.wait_until(guide.unfinished_work(client, need.operation, fields, reply))
    return Prerequisite(need.operation, fields, gives, unlike)


def _expressible(client: Client, operation: Operation, need: Prerequisite) -> tuple[dict[str, object], list[str]]:
    """The fields that the contract has a place for, and the last parts of the others' names."""
    kept, lacking = {}, []
    for name, value in need.fields.items():
        try:
            client.target.dialect.to_wire(operation, {name: value})
            kept[name] = value
        except NotInContract:
            if operation.method != "POST" or not need.gives:  # only a new object can do without a field
                raise
            lacking.append(name.rpartition(".")[2])
    return kept, lacking


def _dig(data: Any, place: str, operation: Operation) -> str:
    try:
        for step in place.split("."):
            data = data[int(step) if step.isdecimal() else step]
    except (LookupError, TypeError):
        data = None
    if not isinstance(data, str):
        raise PrerequisiteRefused(f"{operation.label}, which gives what the test needs, has no {place} in its reply")
    return data
