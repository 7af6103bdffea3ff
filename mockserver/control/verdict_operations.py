"""Control operations on what fails a test, and on coverage."""

from collections.abc import Callable

from mockserver.control.call import ControlCall, Handler, failed_check
from mockserver.control.matching.matcher import UNROUTED_ERRORS, Matcher, has_shape
from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.contract import METHODS, Handlers, Operation
from mockserver.runtime.coverage import SandboxCoverage
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.verdict import STRICT_KINDS, ExpectedRefusal, texts_to_show

operation = Handlers[Handler]()


@operation("verify")
def verify(call: ControlCall) -> dict[str, str]:
    ignored = set(call.args.get("ignore", ()))
    if not call.args.get("strict", True):
        ignored.update(STRICT_KINDS)
    problems = texts_to_show([each for each in call.worded(call.sandbox.report()) if each.kind not in ignored])
    if problems:
        raise failed_check("verification_failed", problems)
    return {"status": "ok"}


@operation("listProblems")
def list_problems(call: ControlCall) -> dict[str, object]:
    return {"problems": [each._asdict() for each in call.worded(call.sandbox.problems())]}


@operation("expectRefusal")
def expect_refusal(call: ControlCall) -> None:
    args, world = call.args, call.world
    whole_service = Matcher({"service": args["service"]}, call.sandboxes.services)
    refusal = args["refusal"]
    errors = dict.fromkeys(UNROUTED_ERRORS)
    errors |= dict.fromkeys(error for each in whole_service.operations for error in each.errors)
    if isinstance(refusal, str) and refusal not in errors:
        raise MockServerError(f'unknown error "{refusal}"{did_you_mean(refusal, errors)}')
    aims_at = _aim(call, args["service"], args["on"]) if "on" in args else whole_service.is_on_target
    fields = args.get("field", ())
    expected = ExpectedRefusal(
        args["service"],
        refusal,
        args.get("on", args["service"]),
        aims_at,
        args.get("optional", False),
        (fields,) if isinstance(fields, str) else tuple(fields),
    )
    world.verdict.expect(expected, world.journal.entries)


def _aim(call: ControlCall, service: str, on: str) -> Callable[[Exchange], bool]:
    """A test that errs on purpose may name a path that the contract does not have."""
    try:
        matcher = Matcher({"service": service, "on": on}, call.sandboxes.services)
    except MockServerError:
        method, _, path = on.partition(" ")
        if method.lower() not in METHODS or not path.startswith("/"):
            raise
        ending = path.rpartition("}")[2]  # it rules out most of a long journal at once
        return lambda each: each.path.endswith(ending) and each.service == service and has_shape(each, on)
    target: Operation = matcher.operations[0]

    def aims_at(exchange: Exchange) -> bool:
        is_unrouted = exchange.service == service and exchange.operation is None and not matcher.pinned
        return matcher.is_on_target(exchange) or (is_unrouted and has_shape(exchange, target.label))

    return aims_at


@operation("getCoverage")
def get_coverage(call: ControlCall) -> SandboxCoverage:
    from mockserver.control.coverage import coverage_rows  # few runs need it

    return coverage_rows(call.sandbox.coverage, call.sandboxes.services)
