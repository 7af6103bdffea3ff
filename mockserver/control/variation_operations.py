"""Control operations that vary a service, list what could be varied, and tell what a client did about it."""

from collections.abc import Mapping
from functools import partial
from typing import Any, cast

from mockserver.control.call import ControlCall, Handler
from mockserver.control.matching import slips
from mockserver.control.matching.matcher import Matcher
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.handlers import Handlers
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.faults import Aim, FaultSpec
from mockserver.runtime.service import Service
from mockserver.runtime.variations.armed import ArmedVariation, variations_among
from mockserver.runtime.variations.conduct import DataChange, Misdeed, OperationUse, changes_of, misdeeds_of, uses_of
from mockserver.runtime.variations.trials import trials_for
from mockserver.runtime.world import World

operation = Handlers[Handler]()


@operation("addVariation")
def add_variation(call: ControlCall) -> dict[str, Any]:
    args, world = call.args, call.world
    service = call.sandboxes.services[args["service"]]
    known = {each.name: each for each in service.variability.variations}
    if args["variation"] not in known:
        hint = did_you_mean(args["variation"], known)
        raise MockServerError(f'{service.name} has no variation "{args["variation"]}"{hint}')
    matcher = Matcher({name: args[name] for name in ("service", "on") if name in args}, call.sandboxes.services)
    slips.refuse_misspelt_path_values(matcher, world)
    aim, after = Aim(matcher.operations, matcher.is_on_target), world.journal.total
    armed = ArmedVariation(world.faults.last_number + 1, cast(FaultSpec, args), aim, known[args["variation"]])
    if "forbid" in args:
        armed.misdeeds = partial(_misdeeds, args["forbid"], service, world, after)
    world.faults.arm(armed)
    return {"id": armed.number, **args, "fired": 0, "released": False, "after": after}


@operation("listTrials")
def list_trials(call: ControlCall) -> dict[str, Any]:
    world, after = call.world, call.query.get("after", 0)
    trials = [
        trial
        for service in _in_use(call.sandboxes.services, world)
        for trial in trials_for(service.variability.variations, _exchanges(service, world, after))
    ]
    return {"trials": trials}


@operation("getConduct")
def get_conduct(call: ControlCall) -> dict[str, Any]:
    world, after = call.world, call.query.get("after", 0)
    services = _in_use(call.sandboxes.services, world)
    variations = variations_among(world.faults)
    return {
        "varied": sum(each.struck for each in variations),
        "has_faults": bool(world.faults.armed)
        or any(service.variability.has_faults(world.states[service.name]) for service in services),
        "uses": [use for service in services for use in _uses(service, world, after)],
        "changes": [change for service in services for change in _changes(service, world)],
    }


@operation("pauseCoverage")
def pause_coverage(call: ControlCall) -> None:
    call.world.coverages.clear()


def _in_use(services: Mapping[str, Service[Any]], world: World) -> list[Service[Any]]:
    names = {exchange.service for exchange in world.journal.entries}
    return [service for name, service in services.items() if name in names]


def _exchanges(service: Service[Any], world: World, after: int) -> list[Exchange]:
    return [each for each in world.journal.entries if each.number > after and each.service == service.name]


def _uses(service: Service[Any], world: World, after: int) -> list[OperationUse]:
    armed = [each.variation for each in variations_among(world.faults)]
    return uses_of(service.variability, armed, _exchanges(service, world, after))


def _changes(service: Service[Any], world: World) -> list[DataChange]:
    return list(changes_of(service.name, service.variability, world.states[service.name]))


def _misdeeds(kind: Misdeed, service: Service[Any], world: World, after: int) -> list[str]:
    return misdeeds_of(kind, _uses(service, world, after), _changes(service, world))
