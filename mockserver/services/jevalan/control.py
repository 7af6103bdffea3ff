"""Control operations that arrange Jevalan: its files, its token, and what its backends and providers do."""

import base64
from typing import Any

from mockserver.control.call import ControlCall, Handler
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.handlers import Handlers
from mockserver.services.jevalan.state import Daemon

operation = Handlers[Handler]()

_MEMORY_PER_BYTE = 10  # of a rule or a file, once it is parsed


@operation("scriptAnswer")
def script_answer(call: ControlCall) -> None:
    daemon = _to_change(call)
    daemon.targets.check_answer(call.args)
    daemon.upstreams.simulator.answers.add(call.args)
    _count_storage(call)


@operation("scriptTargetReply")
def script_reply(call: ControlCall) -> None:
    daemon = _to_change(call)
    daemon.targets.check_reply(call.args)
    daemon.upstreams.replies.add(call.args)
    _count_storage(call)


@operation("changeTarget")
def change_target(call: ControlCall) -> None:
    daemon, target = _target(call)
    if "down" in call.args:
        (daemon.upstreams.down.add if call.args["down"] else daemon.upstreams.down.discard)(target)
    if "latency_ms" in call.args:
        daemon.upstreams.latency_ms[target] = call.args["latency_ms"]


@operation("listReceived")
def list_received(call: ControlCall) -> dict[str, Any]:
    daemon, target = _target(call)
    received = daemon.upstreams.received
    return {
        "bodies": [base64.b64encode(body).decode() for body in received.by(target)],
        "dropped": received.dropped[target],
    }


@operation("setToken")
def set_token(call: ControlCall) -> None:
    _to_change(call).tokens = (call.args["token"],) if call.args["token"] else ()


@operation("putFile")
def put_file(call: ControlCall) -> None:
    daemon, kind, name = _to_change(call), call.path["kind"], call.path["name"]
    if "schemas" in call.args and kind != "capabilities":
        raise MockServerError("schemas go only with a capability")
    catalog, events = daemon.catalog.changed({kind: {name: call.args["text"]}, "schemas": call.args.get("schemas", {})})
    # A bad edit leaves the old version serving, so a test would go on against something that it did not mean.
    known = daemon.catalog.complaints()
    complaints = [text for file, text in catalog.complaints().items() if file == (kind, name) or file not in known]
    if complaints and not call.args.get("allow_invalid"):
        raise MockServerError("\n".join([*complaints[:20], "to have the daemon list it as invalid, set allow_invalid"]))
    daemon.adopt(catalog, events)
    _count_storage(call)


@operation("deleteFile")
def delete_file(call: ControlCall) -> None:
    daemon, kind, name = _daemon(call), call.path["kind"], call.path["name"]
    if name not in (files := daemon.catalog.files[kind]):
        raise MockServerError(f'there is no "{name}" among the {kind}{did_you_mean(name, files)}')
    daemon.adopt(*daemon.catalog.changed({kind: {name: None}}))


def _daemon(call: ControlCall) -> Daemon:
    daemon: Daemon = call.world.states["jevalan"]
    return daemon


def _to_change(call: ControlCall) -> Daemon:
    daemon: Daemon = call.state_to_change("jevalan")
    return daemon


def _count_storage(call: ControlCall) -> None:
    call.world.storage.add(call.size * _MEMORY_PER_BYTE)


def _target(call: ControlCall) -> tuple[Daemon, str]:
    daemon = _daemon(call)
    daemon.targets.kind_of(call.path["target"])
    return daemon, call.path["target"]
