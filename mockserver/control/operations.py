"""Control operations on sandboxes, their clocks and their faults."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from mockserver.control import snapshots
from mockserver.control.call import ControlCall, Handler, failed_check
from mockserver.control.matching import check_path_values
from mockserver.documents.document import UserDocument
from mockserver.openapi.handlers import Handlers
from mockserver.runtime.clock import exact_time, parse_time
from mockserver.runtime.faults import ArmedFault
from mockserver.runtime.sandbox import DEFAULT, MAX_SANDBOXES
from mockserver.runtime.storage import Storage
from mockserver.wire.reply import Refusal, own_error

operation = Handlers[Handler]()

T = TypeVar("T")
_MEMORY_PER_UPLOADED_BYTE = 8


@operation("listServices")
def list_services(call: ControlCall) -> dict[str, Any]:
    services = call.sandboxes.services
    return {"services": [{"name": name, "title": each.definition.title} for name, each in services.items()]}


@operation("listSandboxes")
def list_sandboxes(call: ControlCall) -> dict[str, Any]:
    worlds = {name: sandbox.world for name, sandbox in call.sandboxes.by_name.items()}
    return {
        "tasks": len(asyncio.all_tasks()),
        "sandboxes": [
            {
                "name": name,
                "requests": world.journal.total,
                "in_flight": len(world.in_flight),
                "faults": len(world.faults.armed),
            }
            for name, world in worlds.items()
        ],
    }


@operation("createSandbox")
def create_sandbox(call: ControlCall) -> dict[str, Any]:
    name = call.path["sandbox"]
    if name in call.sandboxes.by_name:
        raise Refusal(
            own_error(409, "sandbox_exists", f'the sandbox "{name}" exists; choose another name, or remove it')
        )
    if len(call.sandboxes.by_name) >= MAX_SANDBOXES:
        raise Refusal(own_error(507, "too_many_sandboxes", f"there are {MAX_SANDBOXES} sandboxes; remove some"))
    call.sandboxes.create(name)
    return describe_sandbox(call)


def describe_sandbox(call: ControlCall) -> dict[str, Any]:
    sandbox = call.sandbox
    return {"name": sandbox.name} | {
        name: {"url": f"{call.url}/~{sandbox.name}/{name}{service.base_path}", **sandbox.world.states[name].access()}
        for name, service in call.sandboxes.services.items()
    }


operation("getSandbox")(describe_sandbox)


@operation("deleteSandbox")
def delete_sandbox(call: ControlCall) -> None:
    if call.path["sandbox"] == DEFAULT:
        raise Refusal(own_error(409, "sandbox_is_default", "the default sandbox always exists; reset it instead"))
    call.sandboxes.remove(call.path["sandbox"])


@operation("getSummary")
def get_summary(call: ControlCall) -> dict[str, Any]:
    return {name: call.world.states[name].summary() for name in call.sandboxes.services}


@operation("reset")
def reset(call: ControlCall) -> None:
    call.sandbox.reset()


@operation("disconnect")
def disconnect(call: ControlCall) -> dict[str, int]:
    return {"dropped": call.world.disconnect("disconnected by the test", call.args["service"])}


@operation("setFixtures")
async def set_fixtures(call: ControlCall) -> None:
    services, start_up = call.sandboxes.services, call.sandboxes.baseline

    def load() -> dict[str, Any]:
        return {
            name: services[name].load(UserDocument(data, None, f"{name} fixtures")) for name, data in call.args.items()
        }

    given, size = await _load_upload(call, load, call.sandbox.storage)
    sandbox = call.sandbox
    sandbox.baseline = start_up._replace(fixtures={**start_up.fixtures, **given})
    sandbox.storage.add(size - sandbox.storage.used)
    sandbox.reset()


@operation("exportSnapshot")
async def export_snapshot(call: ControlCall) -> dict[str, Any]:
    return await snapshots.export(call.world, call.sandboxes.services)


@operation("importSnapshot")
async def import_snapshot(call: ControlCall) -> None:
    load = partial(snapshots.load, UserDocument(call.args, None, "snapshot"), call.sandboxes.services)
    baseline, size = await _load_upload(call, load, call.world.storage)
    call.sandbox.reset(baseline).storage.add(size)


async def _load_upload(call: ControlCall, load: Callable[[], T], replaced: Storage) -> tuple[T, int]:
    """What was loaded, and the memory to count for it. Loading touches no sandbox, so it can leave the event loop."""
    size = call.size * _MEMORY_PER_UPLOADED_BYTE
    replaced.require_room(size - replaced.used)
    return await asyncio.to_thread(load), size


@operation("getClock")
def get_clock(call: ControlCall) -> dict[str, Any]:
    return {"now": exact_time(call.world.clock.now()), "frozen": call.world.clock.frozen}


@operation("changeClock")
def change_clock(call: ControlCall) -> Any:
    clock, args = call.world.clock, call.args
    moment = parse_time(args["set"]) if "set" in args else clock.now()
    # Rounded, so that ten steps of 0.1 make a whole second.
    clock.set(round(moment + args.get("advance_seconds", 0), 6), frozen=args.get("frozen", clock.frozen))
    return get_clock(call)


@operation("addFault")
def add_fault(call: ControlCall) -> dict[str, Any]:
    service = call.sandboxes.services[call.args["service"]]
    if "times" not in call.args:  # a counted one is caught by `verify`
        check_path_values(service, call.world.states[service.name], call.args["on"])
    return _describe(call.world.faults.add(service.contract, call.args))


@operation("listFaults")
def list_faults(call: ControlCall) -> dict[str, Any]:
    return {"faults": [_describe(fault) for fault in call.world.faults.armed.values()]}


@operation("getFault")
def get_fault(call: ControlCall) -> dict[str, Any]:
    return _describe(_fault(call))


@operation("releaseFault")
def release_fault(call: ControlCall) -> None:
    _fault(call).released.set()


@operation("removeFault")
def remove_fault(call: ControlCall) -> None:
    if fault := call.world.faults.armed.pop(call.path["fault"], None):
        fault.released.set()


@operation("verify")
def verify(call: ControlCall) -> dict[str, str]:
    world = call.world
    world.crashes_reported = len(world.crashes)
    scripted = [problem for state in world.states.values() for problem in state.problems()]
    if problems := [*world.crashes, *world.faults.problems(), *scripted]:
        raise failed_check("verification_failed", problems)
    return {"status": "ok"}


@operation("getCoverage")
def get_coverage(call: ControlCall) -> dict[str, Any]:
    met = call.sandbox.coverage
    return {
        "operations": [
            {
                "service": name,
                "operation": each.id,
                "label": each.label,
                "successes": met[each, None],
                "errors": {error: met[each, error] for error in each.errors},
            }
            for name, service in call.sandboxes.services.items()
            for each in service.contract.operations.values()
        ]
    }


def _fault(call: ControlCall) -> ArmedFault:
    if fault := call.world.faults.armed.get(call.path["fault"]):
        return fault
    raise Refusal(own_error(404, "unknown_fault", f"there is no fault {call.path['fault']}; a reset removes them all"))


def _describe(fault: ArmedFault) -> dict[str, Any]:
    return {
        "id": fault.number,
        **fault.spec,
        "when": fault.when,
        "fired": fault.struck,
        "released": fault.released.is_set(),
    }
