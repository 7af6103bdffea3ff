"""Sends a replay's requests through the gate, and waits for the server where it has to."""

import time
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import replace
from urllib.parse import parse_qsl

from websockets import ConnectionClosed, InvalidStatus
from websockets.sync.client import ClientConnection

from mockserver.conformance.client import Client
from mockserver.conformance.gate import Gate
from mockserver.conformance.replay.plan import Step
from mockserver.conformance.replay.profile import ReplayProfile
from mockserver.conformance.target import CannotCheck
from mockserver.conformance.wire import Response, as_reply
from mockserver.har.model import HarReply, HarRequest, placeholder
from mockserver.har.redaction import MASK

WRONG_KEY = "mockserver-replay-wrong-key"
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 10
_MESSAGE_SECONDS = 3  # how long a WebSocket's message may take
_MOST_MESSAGES = 10_000


class WaitedTooLong(Exception):
    """The server did not get ready in time, so the test could not be compared."""


class OutOfCredits(Exception):
    """The account can pay for nothing more, so the run ends."""


class Sender:
    def __init__(self, client: Client, profile: ReplayProfile, wait_seconds: float) -> None:
        self._client, self._profile, self._wait_seconds = client, profile, wait_seconds

    def with_key(self, step: Step) -> HarRequest:
        """The request with the key to send. Raises `CannotCheck` if the run lacks it."""
        request, target = step.entry.request, self._client.target
        headers = dict(request.headers)
        sent = headers.pop("authorization", "")
        roles = [role for role in self._all_roles() if placeholder(role) in sent]
        own = self._client.key_for(step.name) if step.name else next(iter(roles), None)
        if step.entry.reply.status != 401:
            # The server may want a key where the fake did not, and a browser's file has none.
            if own is not None:
                headers["authorization"] = self._client.bearer(own)
            return replace(request, headers=headers)
        if not target.keys:
            raise CannotCheck("it expects a refusal for its key, and the server is not known to require one")
        for role in roles:
            self._client.bearer(role)
        if sent:
            headers["authorization"] = sent.replace(MASK, WRONG_KEY)
        return replace(request, headers=headers)

    def send(self, request: HarRequest) -> HarReply:
        headers = {name.title(): value for name, value in request.headers.items()}
        authorization = headers.pop("Authorization", None)
        url = request.path + (f"?{request.query}" if request.query else "")
        return self.retrying(
            lambda: self._client.send(request.method, url, authorization, headers=headers, data=request.body or None)
        )

    def retrying(self, call: Callable[[], Response]) -> HarReply:
        """Repeats a call for as long as it is throttled."""
        backoff = _Backoff(
            self._client.gate, self._wait_seconds, "the server kept answering that there are too many requests"
        )
        while self._profile.is_throttled(reply := as_reply(call())):
            asked = reply.headers.get("retry-after", "")
            backoff.pause(float(asked) if asked.isdecimal() else 0)
        if self._profile.is_exhausted(reply):
            raise OutOfCredits("the account has no credits left")
        return reply

    def wait_until(self, has_ended: Callable[[], bool] | None) -> None:
        backoff = _Backoff(
            self._client.gate, self._wait_seconds, "work that the server does in the background did not end"
        )
        while has_ended and not has_ended():
            backoff.pause()

    def open_socket(self, step: Step, request: HarRequest, sockets: ExitStack) -> "OpenSocket | HarReply":
        """The socket once its first message has come, or else the refusal."""
        assert step.operation is not None
        key = self._client.key_for(step.name) if step.name and step.entry.reply.status != 401 else None
        in_query = (name for name, value in parse_qsl(request.query) if value in (MASK, placeholder(key or "")))
        try:
            connection = sockets.enter_context(self._client.gate.websocket(step.operation, key, next(in_query, "")))
        except InvalidStatus as refusal:
            headers = {name.lower(): value for name, value in refusal.response.headers.raw_items()}
            return HarReply(status=refusal.response.status_code, headers=headers, body=bytes(refusal.response.body))
        socket = OpenSocket(self._client.gate, connection)
        socket.read_until(lambda messages: bool(messages) or not step.entry.reply.messages)
        return socket

    def _all_roles(self) -> Collection[str]:
        target = self._client.target
        return {*target.keys, *target.key_of_scheme.values()}


class OpenSocket:
    def __init__(self, gate: Gate, connection: ClientConnection) -> None:
        self.messages: list[str] = []
        self._gate, self._connection = gate, connection

    def read_until(self, is_enough: Callable[[list[str]], bool], seconds: float = _MESSAGE_SECONDS) -> None:
        """Reads until there are enough messages. One that comes too late is left for the comparison to report."""
        deadline = time.monotonic() + seconds
        while not is_enough(self.messages) and len(self.messages) < _MOST_MESSAGES and time.monotonic() < deadline:
            try:
                message = self._gate.receive(self._connection, deadline - time.monotonic())
            except (TimeoutError, ConnectionClosed):
                return
            self.messages.append(message if isinstance(message, str) else message.decode(errors="replace"))


class _Backoff:
    def __init__(self, gate: Gate, seconds: float, problem: str) -> None:
        self._sleep = gate.interrupts.sleep
        self._deadline, self._next_pause = time.monotonic() + seconds, _FIRST_PAUSE_SECONDS
        self._problem = f"{problem} within {seconds:g} s; a higher --wait gives it more time"

    def pause(self, asked_seconds: float = 0) -> None:
        left = self._deadline - time.monotonic()
        if left <= 0 or asked_seconds > left:
            raise WaitedTooLong(self._problem)
        self._sleep(asked_seconds or min(self._next_pause, left))
        self._next_pause = min(self._next_pause * 2, _LONGEST_PAUSE_SECONDS)
