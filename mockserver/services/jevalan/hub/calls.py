"""One call to the hub, from the capability's name to a decision, an abstention or an error."""

from typing import NotRequired, TypedDict

from mockserver.runtime.exchange import Exchange
from mockserver.services.jevalan.backends.caller import Caller
from mockserver.services.jevalan.backends.outcome import CUT_SHORT, Outcome, Steps
from mockserver.services.jevalan.errors import DeadlineExceeded, ExpressionFailure, LimitExceeded
from mockserver.services.jevalan.expressions.evaluator import Budget, Evaluator
from mockserver.services.jevalan.flows.engine import FlowRun
from mockserver.services.jevalan.flows.path import FlowPath, Step
from mockserver.services.jevalan.hub.capability import CAPABILITY_NAME, Capability, Provider
from mockserver.services.jevalan.state import Daemon
from mockserver.services.jevalan.values import Json, NotJson, member, parse_json, to_json, trimmed

PROTOCOL = "jev-hub/0.1"
MAX_PROVIDER_BYTES = 2**20
EXEC_DISABLED = "los proveedores exec están desactivados (hub.allow_exec)"
Result = dict[str, Json]  # a reply's `status`, with its `decision`, `abstain` or `error`


class Constraints(TypedDict, total=False):
    deadline_ms: int | None
    max_cost_usd: float | None


class HubRequest(TypedDict):
    protocol_version: str
    request_id: str
    capability: str
    capability_version: str
    input: Json
    constraints: NotRequired[Constraints]


class HubTrace(TypedDict):
    cost: str
    elapsed_ms: int
    trace_id: str
    path: NotRequired[list[Step]]


class HubError(Exception):
    def __init__(self, code: str, message: str) -> None:
        retryable = code in ("deadline_exceeded", "provider_failed")
        self.result: Result = {"status": "error", "error": {"code": code, "message": message, "retryable": retryable}}


def too_late(provider: Provider | None) -> HubError:
    who = "especialista" if provider and provider.kind == "exec" else "proveedor"
    return HubError("deadline_exceeded", f"el {who} no respondió a tiempo")


class HubCall:
    path: FlowPath | None = None  # of its flow, if one has run

    def __init__(self, daemon: Daemon, request: HubRequest, exchange: Exchange) -> None:
        self.capability = daemon.catalog.capabilities.served.get(request["capability"])
        self._daemon = daemon
        self._request = request
        self._exchange = exchange
        self.trace = daemon.bus.trace()
        self._facts = HubTrace(cost="not_measured", elapsed_ms=0, trace_id=self.trace.id)

    def execute(self, client: str) -> Steps[Result]:
        name, version = self._request["capability"], self._request["capability_version"]
        label = name if len(name) <= 128 and CAPABILITY_NAME.fullmatch(name) else "?"
        provider = self.capability.provider.id if self.capability else "-"
        self.trace.emit("HUB_REQUEST", capability=label, capability_version=version, provider=provider, client=client)
        try:
            result = yield from self._decide()
        except HubError as error:
            result = error.result
        except LimitExceeded as limit:
            result = _failed(str(limit)).result
        self.trace.emit(
            "HUB_RESPONSE",
            capability=label,
            provider=provider,
            status=result["status"],
            code=member(result, "error", "code"),
            elapsed_ms=self._facts["elapsed_ms"],
        )
        return self.envelope(result)

    def envelope(self, result: Result) -> Result:
        provider = self.capability and self.capability.provider
        return result | {
            "capability": self._request["capability"],
            "capability_version": self._request["capability_version"],
            "request_id": self._request["request_id"],
            "protocol_version": PROTOCOL,
            "provider": {"id": provider.id, "version": provider.version} if provider else {"id": "-", "version": "-"},
            "trace": self._facts,
        }

    def _decide(self) -> Steps[Result]:
        capability, request = self.capability, self._request
        if capability is None:
            raise HubError("unknown_capability", f"capacidad desconocida: {request['capability']}")
        if request["capability_version"] != capability.version:
            raise HubError("version_mismatch", f"la capacidad está en la versión {capability.version}")
        if problem := capability.input_schema.first_error(request["input"]):
            self._exchange.blame(problem[:500], fields=capability.input_schema.fields_at_fault(request["input"]))
            raise HubError("invalid_input", problem)
        if capability.provider.kind == "exec" and not self._daemon.config.allow_exec:
            raise HubError("provider_disabled", EXEC_DISABLED)
        wanted = request.get("constraints", {}).get("deadline_ms")
        deadline_ms = capability.deadline_ms if wanted is None else min(wanted, capability.deadline_ms)
        if capability.provider.flow is None:
            result = yield from self._ask_specialist(capability, deadline_ms)
        else:
            result = yield from self._run_flow(capability.provider.flow, deadline_ms)
        if "decision" in result and (problem := capability.decision_schema.first_error(result["decision"])):
            raise HubError("invalid_decision", problem)
        return result

    def _run_flow(self, name: str, deadline_ms: int) -> Steps[Result]:
        daemon = self._daemon
        caller = Caller(daemon.config, daemon.upstreams, self.trace, self._exchange, deadline_ms)
        run = FlowRun(daemon.catalog.flows.served[name], name, self._request["input"], caller)
        try:
            yield from run.execute()
        except DeadlineExceeded:
            raise too_late(None) from None
        finally:
            self._facts["elapsed_ms"] = caller.elapsed_ms
            self.path = run.path
        self._facts["path"] = run.path.steps
        output = run.path.output
        if output is None:
            raise _failed(str(run.path.error))
        if output.outcome == "abstain":
            return _abstention(run.data)
        return {"status": "ok", "decision": {} if output.data is None else run.data}

    def _ask_specialist(self, capability: Capability, deadline_ms: int) -> Steps[Result]:
        provider, body = capability.provider, to_json(self._request["input"])
        self.trace.emit("BACKEND_REQUEST", backend=provider.id, model="-", questions=1)
        outcome = yield from self._daemon.upstreams.call_provider(
            provider.id, provider.url, body, deadline_ms, self._exchange
        )
        self._facts["elapsed_ms"] = outcome.elapsed_ms
        failure = None
        try:
            if outcome.timed_out:
                raise too_late(provider)
            response = _read_exec(outcome) if provider.kind == "exec" else _read_http(outcome)
        except HubError as error:
            failure = error
        status = 0 if provider.kind == "exec" or outcome.timed_out else outcome.status
        self.trace.emit(
            "BACKEND_RESPONSE", backend=provider.id, ok=failure is None, status=status, duration_ms=outcome.elapsed_ms
        )
        if failure:
            raise failure
        return _classify(provider, response)


def _read_http(outcome: Outcome) -> Json:
    if outcome.failure and outcome.failure != CUT_SHORT:
        raise _failed(f"petición fallida: {outcome.failure}")
    if len(outcome.body) > MAX_PROVIDER_BYTES:
        raise _failed("la respuesta del especialista supera 1 MiB")
    if outcome.failure:
        raise _failed(f"lectura fallida: {outcome.failure}")
    if not outcome.ok:
        raise _failed(f"el especialista respondió HTTP {outcome.status}")
    return _json_or(outcome, "la respuesta del especialista no es JSON")


def _read_exec(outcome: Outcome) -> Json:
    stderr = trimmed(outcome.stderr.encode()[:2048].decode(errors="replace"))
    if outcome.failure:
        raise _failed("no se pudo lanzar el especialista: NotFound")
    if len(outcome.body) > MAX_PROVIDER_BYTES:
        raise _failed("la salida del especialista supera 1 MiB")
    if outcome.exit_code:
        ending = outcome.exit_code if outcome.exit_code > 0 else "señal"
        raise _failed(f"el especialista terminó con {ending}: {stderr}")
    return _json_or(outcome, f"la salida del especialista no es JSON: {stderr}")


def _json_or(outcome: Outcome, problem: str) -> Json:
    try:
        return parse_json(outcome.body)
    except NotJson:
        raise _failed(problem) from None


def _classify(provider: Provider, response: Json) -> Result:
    evaluator = Evaluator(Budget(), {"response": response})
    try:
        if provider.error_when and evaluator.test(provider.error_when, "error_when"):
            raise _failed("el especialista informó de un fallo")
    except ExpressionFailure:
        raise _failed("no se pudo evaluar error_when") from None
    try:
        if provider.abstain_when:
            abstains = evaluator.test(provider.abstain_when, "abstain_when")
        else:
            abstains = member(response, "status") == "abstain"
    except ExpressionFailure:
        abstains = False
    return _abstention(response) if abstains else {"status": "ok", "decision": response}


def _abstention(source: Json) -> Result:
    reason = member(source, "reason")
    return {"status": "abstain", "abstain": {"reason": reason if isinstance(reason, str) else None}}


def _failed(message: str) -> HubError:
    return HubError("provider_failed", message)
