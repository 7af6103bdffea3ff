"""Control operations that arrange Jevalan: its files, its token, and what its backends and providers do."""

from typing import cast

from mockserver.control.call import ControlCall, Handler
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.handlers import Handlers
from mockserver.services.jevalan import listings
from mockserver.services.jevalan.backends.scripts import AnswerRule, TargetReplyRule
from mockserver.services.jevalan.catalog import FileName
from mockserver.services.jevalan.listings import daemon_of, target_of
from mockserver.services.jevalan.state import Daemon

operation = Handlers[Handler](listings.operation)

_MEMORY_PER_BYTE = 10  # of a rule or a file, once it is parsed
_MAX_COMPLAINTS = 20


@operation("scriptAnswer")
def script_answer(call: ControlCall) -> None:
    daemon, rule = _to_change(call), cast(AnswerRule, call.args)
    daemon.targets.check_answer(rule)
    daemon.upstreams.simulator.answers.add(rule)
    _count_storage(call)


@operation("scriptTargetReply")
def script_reply(call: ControlCall) -> None:
    daemon, rule = _to_change(call), cast(TargetReplyRule, call.args)
    daemon.targets.check_reply(rule)
    daemon.upstreams.replies.add(rule)
    _count_storage(call)


@operation("changeTarget")
def change_target(call: ControlCall) -> None:
    target, conditions = target_of(call), daemon_of(call).upstreams.conditions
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
    complaints = catalog.complaints_since(daemon.catalog, file)
    if complaints and not call.args.get("allow_invalid"):
        reasons = list(complaints.values())[:_MAX_COMPLAINTS]
        raise MockServerError("\n".join([*reasons, "to have the daemon list it as invalid, set allow_invalid"]))
    catalog.allow_invalid(complaints)
    daemon.adopt(catalog, events)
    _count_storage(call)


@operation("deleteFile")
def delete_file(call: ControlCall) -> None:
    daemon, file = daemon_of(call), FileName(call.path["kind"], call.path["name"])
    if file.name not in (files := daemon.catalog.files[file.kind]):
        raise MockServerError(f'there is no "{file.name}" among the {file.kind}{did_you_mean(file.name, files)}')
    catalog, events = daemon.catalog.changed({file.kind: {file.name: None}})
    catalog.allow_invalid(catalog.complaints_since(daemon.catalog, file))
    daemon.adopt(catalog, events)


def _to_change(call: ControlCall) -> Daemon:
    return call.state_to_change("jevalan", Daemon)


def _count_storage(call: ControlCall) -> None:
    call.world.storage.add(call.size * _MEMORY_PER_BYTE)
