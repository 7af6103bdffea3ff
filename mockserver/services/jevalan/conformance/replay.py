"""What a replay must know of Jevalan: a decision is compared unless a model answered otherwise on the way to it."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from mockserver.client.sandbox import SandboxHandle
from mockserver.conformance.replay.profile import ReplayedRequest, ReplayProfile, Treat, Treatment
from mockserver.conformance.target import Dialect, FieldPath
from mockserver.conformance.wire import parse
from mockserver.har.model import HarEntry, HarReply
from mockserver.openapi.contract import Operation
from mockserver.services.jevalan.catalog import FILE_KINDS
from mockserver.services.jevalan.config import TOKEN_VARIABLE
from mockserver.services.jevalan.conformance.recording import (
    NOT_BEHAVIOUR,
    SETTING_SCHEMA,
    DaemonSetting,
)
from mockserver.services.jevalan.values import member

Step = Mapping[str, object]  # one node of a decision's path, as any server may have sent it

_FAKE_TOKEN = "mockserver-replay-token"
_PASSTHROUGH = ("passthrough", "passthroughDefault")
_LISTS = ("listFlows", "listCapabilities", "discoverCapabilities")
_VERDICTS = ("decision", "abstain", "error")
_SAID = ("answer", "confidence")
_ECHOES = ("flow", "client_trace_id", "request_id", "capability", "capability_version", "protocol_version", "ok")
_IN_EVENTS = ("v", "source", "flow", "node", "client", "endpoint", "capability", "context")
_SET_UP: dict[str, str] = {
    "down": "takes a backend or a provider down",
    "replies": "scripts a whole reply of a backend or a provider",
    "daemon": "has a configuration of its own",
    **dict.fromkeys(map(str, FILE_KINDS), "has flows, signals or capabilities of its own"),
}


class JevalanReplay(ReplayProfile):
    def __init__(self, dialect: Dialect) -> None:
        super().__init__(dialect)
        self._fixtures: dict[str, Any] = {}

    def fake_keys(self, sandbox: SandboxHandle) -> Mapping[str, str]:
        self._fixtures = {key: value for key, value in sandbox.snapshot()["jevalan"].items() if key != "resume"}
        self.set_up_fake(sandbox, {}, has_own_fixtures=False)
        return {TOKEN_VARIABLE: _FAKE_TOKEN}

    def set_up_fake(self, sandbox: SandboxHandle, setting: Mapping[str, Any], *, has_own_fixtures: bool) -> None:
        """Uploaded fixtures forward nothing, so no real backend is called, whatever the user's file says."""
        document = self._fixtures | {"token": _FAKE_TOKEN}
        if "behaviour" in setting:
            document = {key: document[key] for key in NOT_BEHAVIOUR if key in document} | setting["behaviour"]
        if "daemon" in setting:
            document["daemon"] = setting["daemon"]
        for kind in FILE_KINDS:
            given, added = document.get(kind, {}), setting.get("added", {}).get(kind, {})
            # Fixtures that were named for this run hold the version of a flow that its author wants to try.
            files = (added | given if has_own_fixtures else given | added) | setting.get("replaced", {}).get(kind, {})
            document[kind] = {name: text for name, text in files.items() if text is not None}
        sandbox.use_fixtures(jevalan=document)

    def obstacle(self, operation: Operation | None, entry: HarEntry, *, on_fake: bool) -> str | None:
        if problems := SETTING_SCHEMA.problems(entry.setting or {}):
            return f"the recording's note of its set-up cannot be read: {problems[0]}"
        if on_fake or entry.setting is None:
            return None
        for key in cast(DaemonSetting, entry.setting).get("changed", ()):
            if key != "answers":
                return f"only the fake can be set up as the test needs: it {_SET_UP.get(key, f'sets {key}')}"
        return None

    def permissions(self, operation: Operation | None, method: str, entry: HarEntry | None) -> Sequence[str]:
        if entry is None or operation is None:
            return ()
        if operation.id == "decide":
            is_paid = any(map(_is_models, _steps(parse(entry.reply.body))))
        elif operation.id == "runDraft":
            is_paid = member(parse(entry.request.body), "transport") in ("live", "record")
        else:
            is_paid = operation.is_paid
        return ("models",) if is_paid else ()

    def is_paid(self, permission: str) -> bool:
        return True

    def treatments(self, replayed: ReplayedRequest) -> Treat:
        if replayed.name in _LISTS and replayed.recorded.status == 200:
            return lambda field: Treatment.DECLARED
        if replayed.recorded.status == 101:
            return _treat_in_event
        if replayed.name in _PASSTHROUGH:
            return _treat_in_answers if replayed.recorded.status == 200 else lambda field: Treatment.IGNORED
        if replayed.name == "validateFlow":
            return _treat_in_definition
        by_name = dict.fromkeys(_ECHOES, Treatment.VALUE) | self._treat_decision(replayed)
        return lambda field: _treat_in_run(field or (), by_name)

    def cure(self) -> Sequence[str]:
        return [
            "if a decision differs, give the fake the daemon's own flows (mockserver_jevalan_fixtures in your pytest",
            "settings), and record again. Otherwise report the difference, with the file that --save writes.",
        ]

    def error_code(self, reply: HarReply) -> str | None:
        code = member(parse(reply.body), "error", "code")
        return code if isinstance(code, str) else None

    def event_kind(self, operation: Operation, document: object) -> str | None:
        kind = member(document, "type")
        return kind if isinstance(kind, str) else None

    def trace_of(self, document: object) -> str | None:
        trace = member(document, "trace_id") or member(document, "trace", "trace_id")
        return trace if isinstance(trace, str) else None

    def has_same_events(self, replayed: ReplayedRequest) -> bool:
        old, new = (_steps(parse(each.body)) for each in (replayed.recorded, replayed.live))
        return _way(old, "node", "port", "tried") == _way(new, "node", "port", "tried")

    def _treat_decision(self, replayed: ReplayedRequest) -> dict[str, Treatment]:
        """How the fields that hold the decision are compared, by their names at the top of the reply."""
        recorded, live = parse(replayed.recorded.body), parse(replayed.live.body)
        old, new = _steps(recorded), _steps(live)
        is_providers = replayed.name == "askHub" and not old and member(recorded, "status") != "error"
        if replayed.is_set_up_alike or not (is_providers or _models_disagree(old, new)):
            return dict.fromkeys(("outcome", "data", "status", "decision"), Treatment.VALUE)
        has_same_way = not is_providers and _way(old, "node", "port") == _way(new, "node", "port")
        if has_same_way:  # the data may quote what the model said
            return {"outcome": Treatment.VALUE, "status": Treatment.VALUE}
        statuses = {member(each, "status") for each in (recorded, live)}
        if "error" in statuses:
            return {"status": Treatment.VALUE}
        is_same_verdict = is_providers and len(statuses) == 1
        return {} if is_same_verdict else dict.fromkeys(("data", *_VERDICTS), Treatment.IGNORED)


def _treat_in_run(field: FieldPath, by_name: Mapping[str, Treatment]) -> Treatment:
    if not field:
        return Treatment.TYPE
    if field in (("path",), ("trace", "path"), ("cassette",), ("confidence",), ("provider",), ("abstain", "reason")):
        return Treatment.DECLARED
    if field in (("error", "code"), ("error", "retryable")):
        return Treatment.VALUE
    return by_name.get(field[0], Treatment.TYPE)


def _treat_in_definition(field: FieldPath | None) -> Treatment:
    """A flow's definition echoes its text, but for the defaults of the daemon's configuration."""
    return Treatment.TYPE if field and field[-1] in ("error", "backend", "model") else Treatment.VALUE


def _treat_in_answers(field: FieldPath | None) -> Treatment:
    if field == ("usage",):
        return Treatment.DECLARED
    return Treatment.VALUE if field and field[-1] == "type" else Treatment.TYPE


def _treat_in_event(field: FieldPath | None) -> Treatment:
    name = field[-1] if field else ""
    if name in ("answer", "input_tokens", "routes", "remote", "signals", "rule"):
        return Treatment.IGNORED
    return Treatment.VALUE if name in _IN_EVENTS else Treatment.TYPE


def _steps(document: object) -> list[Step]:
    path = member(document, "path") or member(document, "trace", "path")
    return [step for step in path if isinstance(step, dict)] if isinstance(path, list) else []


def _is_models(step: Step) -> bool:
    """Whether a model made the step. A rule's step has a dash in place of a model."""
    return step.get("model") != "-"


def _models_disagree(recorded: Sequence[Step], live: Sequence[Step]) -> bool:
    return any(
        _is_models(old) and old.get("node") == new.get("node") and _way([old], *_SAID) != _way([new], *_SAID)
        for old in recorded
        for new in live
    )


def _way(steps: Sequence[Step], *fields: str) -> list[list[object]]:
    return [[step.get(name) for name in fields] for step in steps]
