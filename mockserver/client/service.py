"""What the handles of all services share: faults and assertions."""

import base64
from collections.abc import Mapping
from typing import Literal, Self, Unpack

from mockserver.client.connection import without_none
from mockserver.client.journal import Api, JournalHandle, RequestMatch, encode_match


class FaultAim(RequestMatch, total=False):
    """The requests that a fault strikes. With none of these, it strikes every request to the service."""

    on: str | None
    skip: int | None  # so many matching requests pass first
    times: int | None
    rate: float | None  # a seeded share of them
    when: Literal["before", "after"] | None
    optional: bool  # it need not fire


class Fault:
    """A fault that a test has arranged. As a context manager, it is released on leaving."""

    def __init__(self, api: Api, number: int) -> None:
        self._api = api
        self._path = f"/faults/{number}"

    @property
    def fired(self) -> int:
        count: int = self._api("GET", self._path)["fired"]
        return count

    def release(self) -> None:
        """Ends the fault: held requests and stalled streams go on, and it fires no more."""
        self._api("POST", f"{self._path}/release")

    def remove(self) -> None:
        """Releases it, and takes it out of `verify`'s verdict."""
        self._api("DELETE", self._path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class ServiceHandle(JournalHandle):
    name: str

    def __init__(self, api: Api, url: str) -> None:
        super().__init__(api, self.name)
        self.url = url

    def __repr__(self) -> str:
        return f"<{self.name} at {self.url}>"

    def fail(
        self,
        error: str | int,
        *,
        after_frames: int | None = None,
        retry_after: int | None = None,
        reply_headers: Mapping[str, str] | None = None,
        reply_body: str | bytes | None = None,
        **aim: Unpack[FaultAim],
    ) -> Fault:
        """Fails requests with a documented error, a 5xx status, or a wire fault such as `connection_reset`.

        With `reply_headers` or `reply_body`, `error` is any status, and the three are sent as they are.
        """
        __tracebackhide__ = True
        fields = without_none(after_frames=after_frames, retry_after=retry_after, reply_headers=reply_headers)
        if isinstance(reply_body, bytes):
            fields["reply_body_base64"] = base64.b64encode(reply_body).decode()
        elif reply_body is not None:
            fields["reply_body"] = reply_body
        return self._add_fault(aim, error=error, **fields)

    def delay(self, seconds: float, **aim: Unpack[FaultAim]) -> Fault:
        __tracebackhide__ = True
        return self._add_fault(aim, delay_seconds=seconds)

    def hold(self, **aim: Unpack[FaultAim]) -> Fault:
        """Keeps requests waiting until the fault is released."""
        __tracebackhide__ = True
        return self._add_fault(aim, hold=True)

    def vary(
        self,
        variation: str,
        *,
        on: str | None = None,
        skip: int | None = None,
        forbid: Literal["duplicates", "repeats", "paying_twice"] | None = None,
        optional: bool = False,
    ) -> Fault:
        """Makes the service behave otherwise: harmlessly on every call, or with a failure that strikes one.

        With `forbid`, the verdict also fails if the client then does what it names.
        """
        __tracebackhide__ = True
        fields = without_none(service=self.name, variation=variation, on=on, skip=skip, forbid=forbid)
        return Fault(self._api, self._api("POST", "/variations", {**fields, "optional": optional})["id"])

    def expect_refusal(self, refusal: int | str, *, on: str | None = None, optional: bool = False) -> None:
        """Says that the test errs on purpose. `refusal` is a status or an error's name, and it must then happen."""
        __tracebackhide__ = True
        self._api(
            "POST", "/expected-refusals", without_none(service=self.name, refusal=refusal, on=on, optional=optional)
        )

    def disconnect(self) -> int:
        """Drops every open stream, WebSocket and waiting request of this service, and says how many there were."""
        count: int = self._api("POST", "/disconnect", {"service": self.name})["dropped"]
        return count

    def _add_fault(self, aim: FaultAim, **fields: object) -> Fault:
        __tracebackhide__ = True
        given = encode_match(aim)
        match = {name: given.pop(name) for name in RequestMatch.__optional_keys__ if name in given}
        fault = without_none(service=self.name, match=match or None, **given, **fields)
        return Fault(self._api, self._api("POST", "/faults", fault)["id"])

    def _credential(self, name: str) -> str | None:
        credential: str | None = self._api("GET", "")[self.name][name]
        return credential
