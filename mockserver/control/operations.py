"""Control operations on sandboxes, their clocks and their faults."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar, cast

from mockserver.control import snapshots
from mockserver.control.call import ControlCall, Handler, failed_check
from mockserver.control.combining import catch_up, combine
from mockserver.control.matching import impossible
from mockserver.control.matching.matcher import Matcher
from mockserver.documents import collection_paused
from mockserver.documents.document import UserDocument
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.contract import Handlers
from mockserver.runtime.advice import PASS_OPTIONAL, joined
from mockserver.runtime.clock import exact_time, parse_time
from mockserver.runtime.faults.armed import ArmedFault, FaultSpec
from mockserver.runtime.sandbox import DEFAULT, MAX_SANDBOXES, HostedSandbox, StartingPoint
from mockserver.runtime.table import Storage
from mockserver.runtime.verdict import Problem, texts_to_show
from mockserver.runtime.world import Baseline, Fixtures, ServiceState
from mockserver.unpatched import asyncio
from mockserver.wire.reply import Refusal, own_error

operation = Handlers[Handler]()

START_UP = "start-up"
MAX_STARTING_POINTS = 1000

T = TypeVar("T")
Dropped = dict[str, object] | None  # the problems that a reset dropped, if there were any
_MEMORY_PER_UPLOADED_BYTE = 8


@operation("listServices")
def list_services(call: ControlCall) -> dict[str, object]:
    services = [
        {"name": name, "title": each.definition.title, "base_path": each.base_path, "credentials": each.credentials}
        for name, each in call.sandboxes.services.items()
    ]
    return {"server": call.sandboxes.id, "services": services}


@operation("listSandboxes")
async def list_sandboxes(call: ControlCall) -> dict[str, object]:
    return {
        "tasks": len(asyncio.all_tasks()),
        "sandboxes": [
            {
                "name": name,
                "test": sandbox.test,
                "requests": sandbox.world.journal.total,
                "in_flight": len(sandbox.world.in_flight),
                "faults": len(sandbox.world.faults.armed),
            }
            for name, sandbox in call.sandboxes.by_name.items()
        ],
    }


@operation("createSandbox")
def create_sandbox(call: ControlCall) -> object:
    name = call.path["sandbox"]
    if name in call.sandboxes.by_name:
        raise Refusal(
            own_error(409, "sandbox_exists", f'the sandbox "{name}" exists; choose another name, or remove it')
        )
    if len(call.sandboxes.by_name) >= MAX_SANDBOXES:
        raise Refusal(own_error(507, "too_many_sandboxes", f"there are {MAX_SANDBOXES} sandboxes; remove some"))
    base, parent = baseline_named_by(call, "from"), call.args.get("parent")
    parent_sandbox = call.sandbox_named(parent) if parent else None
    if call.args.get("own_ports"):
        call.ports.assign(name, call.ports.bind())
    sandbox = call.sandboxes.create(name, base, parent_sandbox)
    sandbox.strict = call.args.get("strict", True)
    return get_sandbox(call)


@operation("getSandbox")
def get_sandbox(call: ControlCall) -> dict[str, object]:
    sandbox = call.sandbox
    return {"name": sandbox.name} | {
        name: {
            "url": call.ports.url_of(sandbox.name, name, call.url) + service.base_path,
            **sandbox.world.states[name].access(),
        }
        for name, service in call.sandboxes.services.items()
    }


@operation("getCredentials")
def get_credentials(call: ControlCall) -> Mapping[str, str | None]:
    return call.world.states[call.path["service"]].access()


@operation("deleteSandbox")
def delete_sandbox(call: ControlCall) -> None:
    if call.path["sandbox"] == DEFAULT:
        raise Refusal(own_error(409, "sandbox_is_default", "the default sandbox always exists; reset it instead"))
    call.sandboxes.remove(call.path["sandbox"])


@operation("getSummary")
def get_summary(call: ControlCall) -> dict[str, object]:
    return {name: call.world.states[name].summary() for name in call.sandboxes.services}


@operation("reset")
def reset(call: ControlCall) -> Dropped:
    sandbox, query = call.sandbox, call.query
    point = starting_point_of(sandbox, query["starting_point"]) if "starting_point" in query else None
    if query.get("verify") and (problems := sandbox.problems()):
        raise failed_check("verification_failed", texts_to_show(call.worded(problems)))
    sandbox.test = query.get("test", sandbox.test)
    if point is None:
        return _reset(call)
    return _listed(call, sandbox.reset(point.baseline, keep_problems=query.get("keep_problems", False), as_base=True))


def _reset(call: ControlCall, baseline: Baseline | None = None) -> Dropped:
    return _listed(call, call.sandbox.reset(baseline, keep_problems=call.query.get("keep_problems", False)))


def _listed(call: ControlCall, dropped: list[Problem]) -> Dropped:
    return {"problems": [each._asdict() for each in call.worded(dropped)]} if dropped else None


@operation("saveStartingPoint")
def save_starting_point(call: ControlCall) -> None:
    call.sandbox.save_starting_point(_name_to_save(call))


@operation("combineStartingPoints")
def combine_starting_points(call: ControlCall) -> None:
    sandbox, name = call.sandbox, _name_to_save(call)
    base, before, after = (starting_point_of(sandbox, call.args[role]) for role in ("base", "before", "after"))
    sandbox.storage.require_room(after.storage.used)
    baseline = combine(base.baseline, before, after, call.sandboxes.services)
    # What grows from it may be combined with any of the others, so it must not repeat their ids.
    issued = max(each.baseline.ids_issued for each in (base, after, *sandbox.starting_points.values()))
    sandbox.keep_starting_point(name, baseline._replace(ids_issued=issued), base.origins, after.storage.used)


@operation("applyChange")
def apply_change(call: ControlCall) -> None:
    owner = call.sandbox_named(call.args["sandbox"])
    catch_up(call.sandbox, starting_point_of(owner, call.args["before"]), starting_point_of(owner, call.args["after"]))


def _name_to_save(call: ControlCall) -> str:
    saved, name = call.sandbox.starting_points, call.path["starting_point"]
    if name == START_UP:
        raise MockServerError(f'"{START_UP}" always names the start-up fixtures; choose another name')
    if len(saved) >= MAX_STARTING_POINTS and name not in saved:
        raise MockServerError(f"a sandbox has at most {MAX_STARTING_POINTS} starting points; remove some")
    return str(name)


@operation("deleteStartingPoint")
def delete_starting_point(call: ControlCall) -> None:
    call.sandbox.remove_starting_point(call.path["starting_point"])


def baseline_named_by(call: ControlCall, argument: str) -> Baseline | None:
    """Gives the baseline of the sandbox and starting point that an optional argument names."""
    if origin := call.args.get(argument):
        return starting_point_of(call.sandbox_named(origin["sandbox"]), origin["starting_point"]).baseline
    return None


def starting_point_of(sandbox: HostedSandbox, name: str) -> StartingPoint:
    if name == START_UP:
        return StartingPoint(sandbox.owner.baseline, Storage(), sandbox.owner.baseline.fixtures)
    if name not in sandbox.starting_points:
        hint = did_you_mean(name, [*sandbox.starting_points, START_UP])
        raise Refusal(own_error(404, "unknown_starting_point", f'there is no starting point "{name}"{hint}'))
    return sandbox.starting_points[name]


@operation("disconnect")
def disconnect(call: ControlCall) -> dict[str, int]:
    service = call.args["service"]
    dropped = call.world.disconnect("disconnected by the test", service)
    if not dropped and not call.args.get("optional"):
        text = joined(
            f"disconnect found no WebSocket, stream or waiting request of {service} to drop; "
            "wait until the client has connected; if it need not, ",
            PASS_OPTIONAL,
        )
        call.world.verdict.carry([Problem("unmet", text)])
    return {"dropped": dropped}


@operation("setFixtures")
async def set_fixtures(call: ControlCall) -> Dropped:
    services = call.sandboxes.services

    def load() -> dict[str, Fixtures[ServiceState]]:
        return {
            name: services[name].load(UserDocument(data, None, f"{name} fixtures")) for name, data in call.args.items()
        }

    size = call.size * _MEMORY_PER_UPLOADED_BYTE
    given = await _load_upload(load, size, call.sandbox.storage)
    sandbox = call.sandbox
    sandbox.baseline = sandbox.base._replace(fixtures={**sandbox.base.fixtures, **given})
    sandbox.storage.add(size - sandbox.storage.used)
    return _reset(call)


@operation("readFixtures")
async def read_fixtures(call: ControlCall) -> object:
    service, args = call.sandboxes.services[call.args["service"]], call.args

    def read() -> object:
        document = UserDocument.from_text(Path(args["name"]), args["text"], service.fixtures_schema, service.adapt)
        document.path = None  # so that it can name no file of the server's
        return service.export_fixtures(service.load(document))

    return await _load_upload(read, call.size * _MEMORY_PER_UPLOADED_BYTE, call.sandbox.storage)


@operation("listWarnings")
def list_warnings(call: ControlCall) -> dict[str, list[str]]:
    return {"warnings": [text for each in call.sandbox.baseline.fixtures.values() for text in each.warnings()]}


@operation("exportSnapshot")
async def export_snapshot(call: ControlCall) -> object:
    return await snapshots.export(call.world, call.sandboxes.services)


@operation("importSnapshot")
async def import_snapshot(call: ControlCall) -> Dropped:
    load = partial(snapshots.load, UserDocument(call.args, None, "snapshot"), call.sandboxes.services)
    size = min(call.size, snapshots.MAX_EXPORTED_BYTES) * snapshots.MEMORY_PER_BYTE
    baseline = await _load_upload(load, size, call.world.storage)
    dropped = _reset(call, baseline)
    call.world.storage.add(size)
    return dropped


async def _load_upload(load: Callable[[], T], size: int, replaced: Storage) -> T:
    """Loads data that will take `size` bytes. That touches no sandbox, so it can leave the event loop."""
    replaced.require_room(size - replaced.used)
    return await asyncio.to_thread(collection_paused()(load))


@operation("getClock")
def get_clock(call: ControlCall) -> dict[str, object]:
    return {"now": exact_time(call.world.clock.now()), "frozen": call.world.clock.frozen}


@operation("changeClock")
def change_clock(call: ControlCall) -> object:
    clock, args = call.world.clock, call.args
    moment = parse_time(args["set"]) if "set" in args else clock.now()
    # Rounded, so that ten steps of 0.1 make a whole second.
    clock.set(round(moment + args.get("advance_seconds", 0), 6), frozen=args.get("frozen", clock.frozen))
    return get_clock(call)


@operation("addFault")
def add_fault(call: ControlCall) -> dict[str, object]:
    from mockserver.runtime.faults.spec import faults_for  # many runs arm no fault

    spec = cast(FaultSpec, call.args)
    target = {name: call.args[name] for name in ("service", "on") if name in spec}
    matcher = Matcher(target | spec.get("match", {}), call.sandboxes.services)
    impossible.refuse_request(matcher, call.world)
    impossible.refuse_misspelt_path_values(matcher, call.world)
    call.world.storage.require_room(call.size)
    fault = ArmedFault(spec, matcher.matches, faults_for(spec, matcher.operations))
    if fault.closes_port:  # on a port of its own, the operating system refuses without telling us
        spec.setdefault("optional", call.sandbox.name in call.ports.by_sandbox)
    call.world.faults.arm(fault)
    call.world.storage.add(call.size)
    if fault.closes_port:
        call.world.disconnect("the service began to refuse connections", spec["service"])
    return _describe(fault)


@operation("listFaults")
def list_faults(call: ControlCall) -> dict[str, object]:
    return {"faults": [_describe(fault) for fault in call.world.faults.armed.values()]}


@operation("getFault")
def get_fault(call: ControlCall) -> dict[str, object]:
    return _describe(_fault(call))


@operation("releaseFault")
def release_fault(call: ControlCall) -> None:
    _fault(call).released.set()


@operation("removeFault")
def remove_fault(call: ControlCall) -> None:
    if fault := call.world.faults.armed.pop(call.path["fault"], None):
        fault.released.set()


def _fault(call: ControlCall) -> ArmedFault:
    if fault := call.world.faults.armed.get(call.path["fault"]):
        return fault
    raise Refusal(own_error(404, "unknown_fault", f"there is no fault {call.path['fault']}; a reset removes them all"))


def _describe(fault: ArmedFault) -> dict[str, object]:
    return {
        "id": fault.number,
        **fault.spec,
        "when": fault.when,
        "fired": fault.struck,
        "waiting": fault.waiting,
        "released": fault.released.is_set(),
    }
