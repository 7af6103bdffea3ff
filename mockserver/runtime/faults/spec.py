"""Makes faults of what a test asks for with `fail`, `delay` or `hold`."""

import base64
import re
from collections.abc import Collection

from mockserver.errors import MockServerError, did_you_mean
from mockserver.openapi.contract import Operation
from mockserver.runtime.faults import events, failures, streams
from mockserver.runtime.faults.armed import FaultSpec
from mockserver.runtime.faults.fault import Delay, Fault, Hold
from mockserver.wire.reply import HEADER_NAME, Reply

# The faults that a test can name as an `error`, beside each service's own errors.
NAMED_FAULTS: tuple[type[Fault], ...] = (
    failures.TruncatedBody,
    failures.MalformedBody,
    streams.StreamStall,
    streams.StreamCut,
    streams.StreamError,
    events.StreamSplit,
    streams.WebSocketDrop,
    failures.ConnectionReset,
    failures.EmptyReply,
    failures.BadGateway,
    failures.ConnectionRefused,
)

_HEADER_NAME = re.compile(HEADER_NAME)
_FRAMING_HEADERS = ("content-length", "transfer-encoding", "connection", "date")


def faults_for(spec: FaultSpec, operations: Collection[Operation]) -> list[Fault]:
    """Gives the waits first. `operations` are the one that `on` names, or else all of the service's."""
    faults: list[Fault] = []
    if seconds := spec.get("delay_seconds"):
        faults.append(Delay(seconds))
    if spec.get("hold"):
        faults.append(Hold())
    if spec.keys() & {"reply_headers", "reply_body", "reply_body_base64"}:
        faults.append(failures.RawReply(_raw_reply(spec)))
    elif "error" in spec:
        faults.append(_named(str(spec["error"]), spec, operations))
    if not faults:
        raise MockServerError("a fault needs an error, delay_seconds above 0, or hold")
    _apply_options(faults[-1], spec)
    return faults


def _named(error: str, spec: FaultSpec, operations: Collection[Operation]) -> Fault:
    documented = {name: status for operation in operations for name, status in operation.errors.items()}
    if error.isascii() and error.isdecimal():
        if len(error) == 3 and error.startswith("5"):
            return failures.ServerError(int(error))
        named = [name for name, status in documented.items() if str(status) == error]
        advice = f"give a reply_body, or name any other error{did_you_mean('', named or documented)}"
        raise MockServerError(f"a status must be 5xx; {advice}")
    candidates = [*map(failures.ServiceError, documented), *(kind() for kind in NAMED_FAULTS)]
    known = {fault.name: fault for fault in candidates if any(map(fault.suits, operations))}
    if error not in known:
        subject = next(iter(operations)).label if "on" in spec else spec["service"]
        raise MockServerError(f'{subject} has no error "{error}"{did_you_mean(error, known)}')
    return known[error]


def _apply_options(fault: Fault, spec: FaultSpec) -> None:
    if fault.closes_port and (extra := sorted(spec.keys() - {"service", "error", "optional"})):
        raise MockServerError(
            f"{fault.name} closes the whole service's port until it is released, so it takes no {' or '.join(extra)}; "
            "for some requests only, use connection_reset"
        )
    if isinstance(fault, streams.StreamFault) and spec.get("when") == "before":
        raise MockServerError(f'{fault.name} acts on a reply that has begun; leave out when="before"')
    if spec.get("after_frames"):
        if not isinstance(fault, streams.StreamFailure):
            *names, last = (kind.name for kind in NAMED_FAULTS if issubclass(kind, streams.StreamFailure))
            raise MockServerError(f"after_frames goes with {', '.join(names)} or {last}")
        fault.after_frames = spec["after_frames"]
    if "retry_after" in spec:
        if not isinstance(fault, failures.ErrorReply):
            raise MockServerError("retry_after goes with one of the service's errors or a 5xx status")
        fault.retry_after = spec["retry_after"]


def _raw_reply(spec: FaultSpec) -> Reply:
    status = spec.get("error")
    if not isinstance(status, int) or not 200 <= status <= 599:
        raise MockServerError("a reply's own headers or body goes with a status from 200 to 599 as the error")
    try:
        body = spec.get("reply_body", "").encode() or base64.b64decode(spec.get("reply_body_base64", ""), validate=True)
    except ValueError:
        raise MockServerError("reply_body_base64 goes with text in base64") from None
    if body and status in (204, 304):
        raise MockServerError(f"a status of {status} goes with no body")
    return Reply(status, body, tuple(_raw_header(*header) for header in spec.get("reply_headers", {}).items()))


def _raw_header(name: str, value: str) -> tuple[bytes, bytes]:
    if not _HEADER_NAME.fullmatch(name) or not value.isprintable():
        raise MockServerError(f"reply_headers goes with plain names and values of one line, unlike {name[:80]!r}")
    if name.lower() in _FRAMING_HEADERS:
        raise MockServerError(
            f"reply_headers goes with any header but {', '.join(_FRAMING_HEADERS)}: the fake sets those"
        )
    return name.lower().encode(), value.strip().encode()
