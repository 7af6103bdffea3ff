"""Control operations that vary a service, list what could be varied, and tell what a client did about it."""

from typing import TYPE_CHECKING, Any, cast

from mockserver.control.call import ControlCall, Handler
from mockserver.control.matching import impossible
from mockserver.control.matching.matcher import Matcher
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.contract import Handlers
from mockserver.runtime.faults.armed import FaultSpec
from mockserver.runtime.service import Services
from mockserver.runtime.variations.variation import ArmedVariation, variations_among
from mockserver.runtime.world import World

if TYPE_CHECKING:
    from mockserver.runtime.variations.review import Review

operation = Handlers[Handler]()


@operation("addVariation")
def add_variation(call: ControlCall) -> dict[str, Any]:
    armed = arm_variation(cast(FaultSpec, call.args), call.sandboxes.services, call.world)
    return {"id": armed.number, **call.args, "fired": 0, "released": False, "after": call.world.journal.total}


def arm_variation(spec: FaultSpec, services: Services, world: World) -> ArmedVariation:
    args = cast(dict[str, Any], spec)
    service = services[args["service"]]
    known = {each.name: each for each in service.variability.variations}
    if args["variation"] not in known:
        hint = did_you_mean(args["variation"], known)
        raise MockServerError(f'{service.name} has no variation "{args["variation"]}"{hint}')
    matcher = Matcher({name: args[name] for name in ("service", "on") if name in args}, services)
    impossible.refuse_misspelt_path_values(matcher, world)
    after = world.journal.total
    armed = ArmedVariation(spec, matcher.is_on_target, known[args["variation"]])
    if "forbid" in args:
        armed.violations = lambda: _review(services, world, after).violations(args["forbid"])
    world.faults.arm(armed)
    return armed


@operation("listTrials")
def list_trials(call: ControlCall) -> dict[str, Any]:
    review = _review(call.sandboxes.services, call.world, call.query.get("after", 0))
    return {"trials": review.trials(), "replies": review.replies()}


@operation("getConduct")
def get_conduct(call: ControlCall) -> dict[str, Any]:
    review = _review(call.sandboxes.services, call.world, call.query.get("after", 0))
    return {
        "varied": sum(each.struck for each in variations_among(call.world.faults)),
        "has_faults": review.has_faults(),
        **review.activity(),
    }


@operation("pauseCoverage")
def pause_coverage(call: ControlCall) -> None:
    call.world.coverages.clear()


def _review(services: Services, world: World, after: int) -> "Review":
    from mockserver.runtime.variations.review import Review  # few runs need it

    return Review(services.values(), world, after)
