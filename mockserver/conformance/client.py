"""How rules and seeds call a server: by our operationIds and field names."""

from collections.abc import Mapping
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from websockets import InvalidStatus, WebSocketException

from mockserver.conformance.results import Finding
from mockserver.conformance.target import CannotCheck, NotInContract
from mockserver.conformance.wire import GATE_URL, WITHHELD, Response, as_text, documents, is_stream, parse
from mockserver.har.model import placeholder
from mockserver.openapi.contract import FORM, JSON, Operation

if TYPE_CHECKING:  # the gate needs the conformance extra, and a profile must load without it
    from mockserver.conformance.gate import Gate


class Mismatch(Exception):
    """The server's latest reply breaks a rule."""


# What a call can end in. The last four come from reading a reply that has another shape.
CALL_ERRORS = (CannotCheck, Mismatch, OSError, WebSocketException, LookupError, TypeError, AttributeError, ValueError)


class Answer(NamedTuple):
    status: int  # the contract's success counts as that of ours
    data: Any  # under our names if it is a success; a stream gives the list of its frames
    response: Response


def expect(condition: object, expectation: str) -> None:
    if not condition:
        raise Mismatch(f"expected {expectation}")


def in_words(error: Exception) -> str:
    """Words one of `CALL_ERRORS`, and leaves out what could quote a reply."""
    if isinstance(error, (Mismatch, CannotCheck, InvalidStatus)):
        return str(error)
    if isinstance(error, OSError):
        return f"no whole reply came: {error}"
    is_about_shape = isinstance(error, (LookupError, TypeError, AttributeError))
    return f"the reply has an unexpected shape: {repr(error) if is_about_shape else type(error).__name__}"


class Client:
    def __init__(self, gate: "Gate", seed: int) -> None:
        self.gate = gate
        self.target = gate.target
        self.label = f"conform-{seed}"  # the run's own user, and how the names of what it creates begin
        gate.guard.own_names.add(self.label)
        self._names = count(1)
        self.latest: Response | None = None
        self.sent = 0
        self.opened: list[str] = []  # the operations whose WebSockets opened
        self._session = gate.session()

    def new_name(self) -> str:
        """Gives a name that the run has not used, since a contract may want names to be unique."""
        self.gate.guard.own_names.add(name := f"{self.label}-{next(self._names)}")
        return name

    def operation(self, name: str) -> Operation:
        if operation := self.target.dialect.operation(name):
            return operation
        raise NotInContract(f"the contract has no counterpart of {name}")

    def key_for(self, name: str) -> str | None:
        """The key that opens one of our operations, if it needs any."""
        return self.target.key_of_scheme.get(self.target.dialect.ours.operations[name].scheme or "")

    def bearer(self, key: str) -> str:
        if key not in self.target.keys:
            raise CannotCheck(f"needs {key}")
        return f"Bearer {placeholder(key)}"

    def call(
        self,
        name: str,
        fields: Mapping[str, object] | None = None,
        *,
        key: str | None = None,
        authorization: str | None = None,
        raw: bytes | None = None,
    ) -> Answer:
        """Calls one of our operations.

        `key` replaces the right key, `authorization` the whole header ("" for none), and `raw` the body.
        A file is a pair of a name and bytes.
        """
        operation, dialect = self.operation(name), self.target.dialect
        wire = dialect.completed(operation, dialect.to_wire(operation, fields or {}), fields or {})
        path, options = _laid_out(operation, wire, raw)
        if authorization is None and (key := key or self.key_for(name)):
            authorization = self.bearer(key)
        return self._answer(name, operation, self.send(operation.method, path, authorization, **options))

    def _answer(self, name: str, operation: Operation, response: Response) -> Answer:
        dialect = self.target.dialect
        status, is_frame = response.status_code, is_stream(response)
        if not 200 <= status < 300:
            return Answer(status, dialect.from_error(operation, status, parse(response.content)), response)
        parts = [
            dialect.from_wire(operation, each, is_frame=is_frame) if isinstance(each, (dict, list)) else each
            for each in documents(response)
        ]
        status = dialect.ours.operations[name].status if status == operation.status else status
        return Answer(status, parts if is_frame else parts[0], response)

    def get(self, name: str, fields: Mapping[str, object] | None = None, *, key: str | None = None) -> Any:
        """Gives the data of a call that only prepares a check, so that its refusal says nothing about the rule."""
        answer = self.call(name, fields, key=key)
        expect(answer.status < 500, f"{name} not to fail")
        if not 200 <= answer.status < 300:
            raise CannotCheck(f"{name} was refused with {answer.status}")
        return answer.data

    def send(self, method: str, path: str, authorization: str | None, **options: Any) -> Response:
        headers = options.pop("headers", {}) | ({"Authorization": authorization} if authorization else {})
        response = self._session.request(method, GATE_URL + path, headers=headers, **options)
        if problem := response.headers.get(WITHHELD):
            raise CannotCheck(problem)
        self.latest = response
        self.sent += 1
        return response

    def explain(self, check: str, error: Exception) -> Finding:
        """Words an error that the latest call ended in."""
        if isinstance(error, OSError):
            return self.gate.finding(check, in_words(error), getattr(error, "request", None))
        if (reply := self.latest) is None:
            return self.gate.finding(check, in_words(error), None)
        return self.gate.finding(check, in_words(error), reply.request, reply.status_code, reply.content)


def _laid_out(operation: Operation, rest: dict[str, object], raw: bytes | None) -> tuple[str, dict[str, object]]:
    """Moves the fields out of `rest` into their places, and gives the path and the keywords for requests."""
    in_headers = [each["name"] for each in operation.spec.get("parameters", ()) if each["in"] == "header"]
    headers = {each: as_text(rest.pop(each)) for each in in_headers if each in rest}
    path = operation.path
    for parameter in operation.path_schemas:
        path = path.replace(f"{{{parameter}}}", quote(str(rest.pop(parameter)), safe=""))
    in_query = [each for each in rest if operation.body is None or each in operation.query.properties]
    options: dict[str, object] = {"params": {each: _field(rest.pop(each)) for each in in_query}, "headers": headers}
    if raw is not None:
        options["data"], headers["Content-Type"] = raw, JSON
    elif operation.media == FORM:
        options["files"] = {
            each: part if isinstance(part, tuple) else (None, as_text(part)) for each, part in rest.items()
        }
    elif operation.body is not None:
        headers["Content-Type"] = media = str(operation.media)
        if media.endswith("json"):
            options["json"] = rest
        else:
            options["data"] = {each: _field(value) for each, value in rest.items()}
    return path, options


def _field(value: object) -> object:
    """Spells a boolean as JSON does, where requests would spell it as Python does."""
    return as_text(value) if isinstance(value, bool) else value
