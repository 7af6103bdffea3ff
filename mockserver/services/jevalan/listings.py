"""Control operations that read what Jevalan holds, and what its flows have decided."""

import base64

from mockserver.control.call import ControlCall, Handler
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.handlers import Handlers
from mockserver.services.jevalan.backends.scripts import R, Rules
from mockserver.services.jevalan.decisions.detail import RunDetail
from mockserver.services.jevalan.state import Daemon

operation = Handlers[Handler]()

Item = dict[str, object]


@operation("listDecisions")
def list_decisions(call: ControlCall) -> Item:
    daemon = daemon_of(call)
    runs = [each.detail for each in call.world.journal.entries if isinstance(each.detail, RunDetail)]
    dropped = daemon.runs - len(runs)
    if (flow := call.query.get("flow")) is not None:
        known = {*daemon.catalog.flows.names(), *(run.course.flow.name for run in runs)}
        if flow not in known:
            raise MockServerError(f'there is no flow "{flow}"{did_you_mean(flow, sorted(known))}')
        runs = [run for run in runs if run.course.flow.name == flow]
    return call.page(runs, RunDetail.decision) | {"dropped": dropped}


@operation("listStoredFlows")
def list_flows(call: ControlCall) -> Item:
    flows, texts = daemon_of(call).catalog.flows, daemon_of(call).catalog.export()["flows"]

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
    catalog = daemon_of(call).catalog
    texts, invalid = catalog.export()["signals"], catalog.signals.invalid
    names = sorted(catalog.files["signals"])
    return call.page(names, lambda name: {"name": name, "invalid": invalid.get(name), "text": texts.get(name)})


@operation("listStoredCapabilities")
def list_capabilities(call: ControlCall) -> Item:
    capabilities, texts = daemon_of(call).catalog.capabilities, daemon_of(call).catalog.export()["capabilities"]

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
    return _page_of_rules(call, daemon_of(call).upstreams.simulator.answers)


@operation("listTargetReplies")
def list_replies(call: ControlCall) -> Item:
    return _page_of_rules(call, daemon_of(call).upstreams.replies)


@operation("listTargets")
def list_targets(call: ControlCall) -> Item:
    targets, upstreams = daemon_of(call).targets, daemon_of(call).upstreams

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
    target, received = target_of(call), daemon_of(call).upstreams.received
    return {
        "bodies": [base64.b64encode(body).decode() for body in received.by(target)],
        "dropped": received.dropped[target],
    }


def daemon_of(call: ControlCall) -> Daemon:
    return call.state_of("jevalan", Daemon)


def target_of(call: ControlCall) -> str:
    """Gives the backend or provider that the path names, and raises `MockServerError` if there is none."""
    target: str = call.path["target"]
    daemon_of(call).targets.kind_of(target)
    return target


def _page_of_rules(call: ControlCall, rules: Rules[R]) -> Item:
    return call.page(list(rules), lambda rule: {**rule, "used": rules.uses(rule)})
