"""One request and what became of it. The same object is the journal's entry."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from mockserver.openapi.contract import Contract, Operation
from mockserver.wire.reply import FieldsAtFault, Headers, Reply

MAX_KEPT_BYTES = 1024 * 1024  # of one body or one stream
_FRAME_BYTES = 40
_JSON_BUFFER_BYTES = 4096  # what orjson allocates for even the shortest result

Damage = Literal["dropped", "truncated", "malformed", "cut", "error_frame"]


class Status(NamedTuple):
    status: int | None
    error: str | None


class Branching(NamedTuple):
    """The way that one request took through something with branches, such as a flow."""

    subject: str
    possible: tuple[str, ...]
    taken: tuple[str, ...]


class Detail(Protocol):
    """What a service knows of a request beyond its bytes, such as why a flow decided as it did."""

    @property
    def weight(self) -> int:
        """Roughly the bytes of memory that it takes."""

    def describe(self) -> Mapping[str, object]: ...

    def branching(self) -> Branching | None: ...


class SearchText(NamedTuple):
    text: bytes
    without: frozenset[str]  # the credentials that were masked in it


class Exchange:
    # Defaults live on the class, so that a plain request pays only for what it sets.
    number = 0  # its place in the sandbox's journal, from 1
    weight = 0  # bytes that the journal has counted for it
    operation: Operation | None = None
    websocket = False  # a well-formed WebSocket handshake; a broken one comes as plain HTTP
    receiving = False  # its body is still on the way
    body = b""
    oversized = False  # past the service's limit, so `body` is empty
    clipped = False  # the journal kept only the start of `body`
    form: dict[str, object] | None = None
    status: int | None = None
    error: str | None = None
    reason: str | None = None
    notes: tuple[str, ...] = ()
    done = False
    began = ended = 0.0  # in real time, whatever the sandbox's clock says
    all_headers: Sequence[tuple[bytes, bytes]] = ()  # kept only if a name is repeated
    detail: Detail | None = None
    keys_used: tuple[str, ...] | None = None  # its credentials, once the dashboard has looked for them
    search_text: SearchText | None = None  # made by the first search that meets it

    # The reply, as it really went out.
    reply_headers: Headers = ()
    reply_body = b""
    promised_bytes: int | None = None  # its Content-Length, where that is not the length of `reply_body`
    frames: list[bytes] | None = None  # of a stream or a WebSocket
    reply_weight = 0
    reply_clipped = False  # the journal kept only its start, or none of it
    damage: Damage | None = None
    is_faulted = False  # a fault or a variation acted on it
    varied: tuple[str, ...] = ()  # the variations that acted on it
    altered_by: str | None = None  # the first fault or variation that changed what was sent, as its note names it

    # The verdict on it.
    mistake: str | None = None  # why no correct client sends it
    fields_at_fault: FieldsAtFault = ()
    names_at_fault = ""  # all of theirs in one text, for a quick first look
    hidden_refusal: Status | None = None  # what shows the mistake, where that is not the service's own answer
    flags: tuple[str, ...] = ()
    excused = False  # the test said that it errs on purpose
    problem_keys: tuple[tuple[object, ...], ...] = ()  # where the verdict has counted it
    is_kept_back = False  # by a fault, so the handler has not run
    _without_faults: Status | None = None

    def __init__(
        self,
        service: str,
        contract: Contract,
        method: str,
        path: str,
        query: bytes,
        headers: dict[bytes, bytes],
        at: float,
    ) -> None:
        self.service = service
        self.method = method
        self.path = path  # as sent, without a sandbox's prefix
        self.query = query
        self.headers = headers  # names in lower case; of a repeated header, the first
        self.at = at  # on the sandbox's clock
        self.params: Mapping[str, str]
        self.route, self.params = contract.match(path)
        if self.route is not None:
            self.operation = self.route.operations.get(method)

    @property
    def without_faults(self) -> Status:
        """What the service gave or would have given, whatever a fault sent in its place."""
        return self._without_faults or Status(self.status, self.error)

    @without_faults.setter
    def without_faults(self, status: Status) -> None:
        self._without_faults = status

    @property
    def excusing_refusals(self) -> list[Status]:
        """A test must name one of these to excuse its mistake. Another 4xx that came first excuses only itself."""
        own = self.without_faults
        if self.hidden_refusal is None:
            return [own]
        came_first = own.status != self.hidden_refusal.status and 400 <= (own.status or 0) < 500
        return [self.hidden_refusal] if came_first else [self.hidden_refusal, own]

    @property
    def is_preflight(self) -> bool:
        return self.method == "OPTIONS" and b"access-control-request-method" in self.headers

    @property
    def sent_body(self) -> bytes:
        if self.frames is None:
            return self.reply_body
        separator = b"\n" if self.websocket else b""
        return separator.join(self.frames)

    def header_values(self, name: str) -> list[str]:
        wanted = name.lower().encode()
        headers = self.all_headers or self.headers.items()
        return [value.decode(errors="replace") for key, value in headers if key == wanted]

    def record(self, reply: Reply) -> None:
        self.status, self.reply_headers = reply.status, reply.headers
        if reply.error or reply.reason:
            self.error, self.reason = reply.error, reply.reason
        body = reply.body
        if reply.stream:
            self.frames = []
        elif len(body) > MAX_KEPT_BYTES or self.method == "HEAD":
            self.promised_bytes, self.reply_clipped = len(body), self.method != "HEAD"
            body = body[:1024] if self.reply_clipped else b""
        elif len(body) < _JSON_BUFFER_BYTES:
            body = bytes(memoryview(body))  # a copy of its own size is smaller than the buffer that it would share
        self.reply_body, self.reply_weight = body, len(body)

    def record_frame(self, frame: bytes) -> None:
        if self.frames is None or self.reply_clipped or self.reply_weight + len(frame) > MAX_KEPT_BYTES:
            self.reply_clipped = True
        else:
            self.frames.append(frame)
            self.reply_weight += len(frame) + _FRAME_BYTES

    def record_stream(self, frames: list[bytes]) -> None:
        """Records all the frames of a stream."""
        weight = sum(map(len, frames)) + _FRAME_BYTES * len(frames)
        if weight <= MAX_KEPT_BYTES:
            self.frames, self.reply_weight = frames, weight
        else:
            for frame in frames:
                self.record_frame(frame)

    def forget_reply(self) -> None:
        if self.frames is None and self.promised_bytes is None:
            self.promised_bytes = len(self.reply_body)
        self.frames = None if self.frames is None else []
        self.reply_body, self.reply_weight, self.reply_clipped = b"", 0, True
        self.search_text = None

    def blame(self, reason: str, hidden_refusal: Status | None = None, fields: FieldsAtFault = ()) -> None:
        """Marks it as a request that no correct client sends. The first reason stands."""
        if not self.mistake:
            self.mistake, self.hidden_refusal, self.fields_at_fault = reason, hidden_refusal, fields
            self.names_at_fault = " ".join(map(" ".join, fields))

    def flag(self, text: str) -> None:
        """Fails the test because the reply rests on an answer that nobody gave. `text` says what to add."""
        if text not in self.flags:
            self.flags += (text,)

    def note(self, text: str) -> None:
        """Adds a remark for the journal and the log, such as that an answer was not scripted."""
        self.notes += (text,)
