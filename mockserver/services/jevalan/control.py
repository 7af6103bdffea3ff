"""Control operations that arrange Jevalan, and that read what it holds and what its flows have decided."""

import base64
from typing import cast

from mockserver.control.call import ControlCall, Handler
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.contract import Handlers
from mockserver.services.jevalan.backends.scripts import AnswerRule, R, ReplyRule, Rules
from mockserver.services.jevalan.catalog import FileName
from mockserver.services.jevalan.flows.path import RunDetail
from mockserver.services.jevalan.state import Daemon

_MEMORY_PER_BYTE = 10  # of a rule or a file, once it is parsed
_MAX_PROBLEMS = 20
operation = Handlers[Handler]()

Item = dict[str, object]


@operation("scriptAnswer")
def script_answer(call: ControlCall) -> None:
    daemon, rule = _to_change(call), cast(AnswerRule, call.args)
    daemon.targets.check_answer(rule)
    daemon.upstreams.simulator.answers.add(rule)
    _count_storage(call)


@operation("scriptTargetReply")
def script_reply(call: ControlCall) -> None:
    daemon, rule = _to_change(call), cast(ReplyRule, call.args)
    daemon.targets.check_reply(rule)
    daemon.upstreams.replies.add(rule)
    _count_storage(call)


@operation("changeTarget")
def change_target(call: ControlCall) -> None:
    target, conditions = _target(call), _daemon(call).upstreams.conditions
    optional = call.args.get("optional", False)
    if call.args.get("down"):
        conditions.take_down(target, optional=optional)
    elif "down" in call.args:
        conditions.bring_up(target)
    if "latency_ms" in call.args:
        conditions.set_latency(target, call.args["latency_ms"], optional=optional)


@operation("setToken")
def set_token(call: ControlCall) -> None:
    _to_change(call).tokens = (call.args["token"],) if call.args["token"] else ()


@operation("putFile")
def put_file(call: ControlCall) -> None:
    daemon, file = _to_change(call), FileName(call.path["kind"], call.path["name"])
    if "schemas" in call.args and file.kind != "capabilities":
        raise MockServerError("schemas go only with a capability")
    changes = {file.kind: {file.name: call.args["text"]}, "schemas": call.args.get("schemas", {})}
    catalog, events = daemon.catalog.changed(changes)
    # A bad edit leaves the old version serving, so a test would go on against something that it did not mean.
    problems = catalog.problems_since(daemon.catalog, file)
    if problems and not call.args.get("allow_invalid"):
        reasons = list(problems.values())[:_MAX_PROBLEMS]
        raise MockServerError("\n".join([*reasons, "to have the daemon list it as invalid, set allow_invalid"]))
    catalog.allow_invalid(problems)
    daemon.adopt(catalog, events)
    _count_storage(call)


@operation("deleteFile")
def delete_file(call: ControlCall) -> None:
    daemon, file = _daemon(call), FileName(call.path["kind"], call.path["name"])
    if file.name not in (files := daemon.catalog.files[file.kind]):
        raise MockServerError(f'there is no "{file.name}" among the {file.kind}{did_you_mean(file.name, files)}')
    catalog, events = daemon.catalog.changed({file.kind: {file.name: None}})
    catalog.allow_invalid(catalog.problems_since(daemon.catalog, file))
    daemon.adopt(catalog, events)


def _to_change(call: ControlCall) -> Daemon:
    return call.state_to_change("jevalan", Daemon)


def _count_storage(call: ControlCall) -> None:
    call.world.storage.add(call.size * _MEMORY_PER_BYTE)


@operation("listDecisions")
def list_decisions(call: ControlCall) -> Item:
    daemon = _daemon(call)
    runs = [each.detail for each in call.world.journal.entries if isinstance(each.detail, RunDetail)]
    dropped = daemon.runs - len(runs)
    if (flow := call.query.get("flow")) is not None:
        known = {*daemon.catalog.flows.names(), *(run.path.flow.name for run in runs)}
        if flow not in known:
            raise MockServerError(f'there is no flow "{flow}"{did_you_mean(flow, sorted(known))}')
        runs = [run for run in runs if run.path.flow.name == flow]
    return call.page(runs, RunDetail.decision) | {"dropped": dropped}


@operation("listStoredFlows")
def list_flows(call: ControlCall) -> Item:
    flows, texts = _daemon(call).catalog.flows, _daemon(call).catalog.export()["flows"]

    def describe(name: str) -> Item:
        flow = flows.served.get(name)
        return {
            "name": name,
            "description": flow.description if flow else None,
            "invalid": flows.invalid.get(name),
            "text": texts.get(name),
            "graph": flow.graph if flow else None,
        }

    return call.page(sorted({*flows.served, *flows.invalid}), describe)


@operation("listStoredSignals")
def list_signals(call: ControlCall) -> Item:
    catalog = _daemon(call).catalog
    texts, invalid = catalog.export()["signals"], catalog.signals.invalid
    names = sorted(catalog.files["signals"])
    return call.page(names, lambda name: {"name": name, "invalid": invalid.get(name), "text": texts.get(name)})


@operation("listStoredCapabilities")
def list_capabilities(call: ControlCall) -> Item:
    capabilities, texts = _daemon(call).catalog.capabilities, _daemon(call).catalog.export()["capabilities"]

    def describe(name: str) -> Item:
        capability = capabilities.served.get(name)
        return {
            "name": name,
            "version": capability.version if capability else None,
            "provider": capability.provider.id if capability else None,
            "flow": capability.provider.flow if capability else None,
            "invalid": capabilities.invalid.get(name),
            "text": texts.get(name),
        }

    return call.page(sorted({*capabilities.served, *capabilities.invalid}), describe)


@operation("listScriptedAnswers")
def list_answers(call: ControlCall) -> Item:
    return _page_of_rules(call, _daemon(call).upstreams.simulator.answers)


@operation("listTargetReplies")
def list_replies(call: ControlCall) -> Item:
    return _page_of_rules(call, _daemon(call).upstreams.replies)


@operation("listTargets")
def list_targets(call: ControlCall) -> Item:
    targets, upstreams = _daemon(call).targets, _daemon(call).upstreams

    def describe(name: str) -> Item:
        return {
            "name": name,
            "kind": targets.kind_of(name),
            "down": name in upstreams.conditions.down,
            "latency_ms": upstreams.conditions.latency_ms.get(name, 0),
            "forwarded": name in upstreams.forwarded,
        }

    return call.page(list(targets), describe)


@operation("listReceived")
def list_received(call: ControlCall) -> Item:
    target, received = _target(call), _daemon(call).upstreams.received
    return {
        "bodies": [base64.b64encode(body).decode() for body in received.by(target)],
        "dropped": received.dropped[target],
    }


def _daemon(call: ControlCall) -> Daemon:
    return call.state_of("jevalan", Daemon)


def _target(call: ControlCall) -> str:
    """Gives the backend or provider that the path names, and raises `MockServerError` if there is none."""
    target: str = call.path["target"]
    _daemon(call).targets.kind_of(target)
    return target


def _page_of_rules(call: ControlCall, rules: Rules[R]) -> Item:
    return call.page(list(rules), lambda rule: {**rule, "used": rules.uses(rule)})
