"""What the handles of all services share: faults and assertions."""

import base64
from collections.abc import Mapping, Sequence
from typing import Literal, Self, Unpack

from mockserver.client.connection import Usage, without_none
from mockserver.client.journal import Api, JournalHandle, RequestMatch, encode_match

__tracebackhide__ = True

_REFUSED = "connection_refused"
IF_IT_NEED_NOT = "; if it need not, pass optional=True"
_RECENT = 100  # requests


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
        self.is_removed = False

    @property
    def fired(self) -> int:
        count: int = self._api("GET", self._path)["fired"]
        return count

    @property
    def waiting(self) -> int:
        """How many requests it is holding or delaying now."""
        count: int = self._api("GET", self._path)["waiting"]
        return count

    def release(self) -> None:
        """Ends the fault: held requests and stalled streams go on, and it fires no more."""
        self._api("POST", f"{self._path}/release")

    def remove(self) -> None:
        """Releases it, and takes it out of `verify`'s verdict."""
        self._api("DELETE", self._path)
        self.is_removed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class ServiceHandle(JournalHandle):
    name: str

    def __init__(self, api: Api, url: str, usage: Usage) -> None:
        super().__init__(api, self.name)
        self._url = url
        self._usage = usage
        self._closed_ports: list[tuple[Fault, int]] = []  # with the refusals that the transport had met before

    def __repr__(self) -> str:
        return f"<{self.name} at {self._url}>"

    @property
    def url(self) -> str:
        self._usage.urls_read.add(self.name)
        return self._url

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
        fields = without_none(after_frames=after_frames, retry_after=retry_after, reply_headers=reply_headers)
        if isinstance(reply_body, bytes):
            fields["reply_body_base64"] = base64.b64encode(reply_body).decode()
        elif reply_body is not None:
            fields["reply_body"] = reply_body
        if error != _REFUSED or aim.get("optional"):
            return self._add_fault(aim, error=error, **fields)
        self._note_armed(optional=False)
        aim["optional"] = not self._is_under_prefix()
        fault = self._add_fault(aim, error=error, **fields)
        if aim["optional"]:
            self._closed_ports.append((fault, self._refusals_met()))
        return fault

    def delay(self, seconds: float, **aim: Unpack[FaultAim]) -> Fault:
        return self._add_fault(aim, delay_seconds=seconds)

    def hold(self, **aim: Unpack[FaultAim]) -> Fault:
        """Keeps requests waiting until the fault is released."""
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
        self._note_armed(optional)
        fields = without_none(service=self.name, variation=variation, on=on, skip=skip, forbid=forbid)
        return Fault(self._api, self._api("POST", "/variations", {**fields, "optional": optional})["id"])

    def expect_refusal(
        self,
        refusal: int | str,
        *,
        on: str | None = None,
        field: str | Sequence[str] | None = None,
        optional: bool = False,
    ) -> None:
        """Says that the test errs on purpose. `refusal` is a status or an error's name, and it must then happen.

        With `field`, the request must be refused for that field or those fields, and for no other.
        """
        fields = without_none(service=self.name, refusal=refusal, on=on, field=field, optional=optional)
        self._api("POST", "/expected-refusals", fields)

    def disconnect(self, *, optional: bool = False) -> int:
        """Drops every open stream, WebSocket and waiting request of this service, and says how many there were."""
        count: int = self._api("POST", "/disconnect", {"service": self.name, "optional": optional})["dropped"]
        return count

    @property
    def has_closed_port(self) -> bool:
        """Whether it refuses connections, or has done so, in a way that must be tried and cannot be counted."""
        return any(not fault.is_removed for fault, _ in self._closed_ports)

    def unmet(self) -> list[str]:
        unmet = super().unmet()
        is_untried = any(not each.is_removed and met == self._refusals_met() for each, met in self._closed_ports)
        # A client that has a WebSocket goes past the transport, so its attempts cannot be counted.
        if is_untried and self._usage.has_transport and all(each.status != 101 for each in self.latest(_RECENT)):
            unmet.append(f'the fault "{_REFUSED}" on {self.name} never fired on the transport{IF_IT_NEED_NOT}')
        return unmet

    def forget_unmet(self) -> None:
        super().forget_unmet()
        self._closed_ports.clear()

    def _refusals_met(self) -> int:
        return self._usage.refusals["/".join(self._url.split("/")[:3])]

    def _is_under_prefix(self) -> bool:
        """There the server counts the attempts, since it has no port to close."""
        if "/~default/" in self._url:  # that sandbox has ports too, which a client may have been given
            return self.name in self._usage.urls_read
        return "/~" in self._url

    def _note_armed(self, optional: bool) -> None:
        if not optional:
            self._usage.armed.add(self.name)

    def _add_fault(self, aim: FaultAim, **fields: object) -> Fault:
        self._note_armed(aim.get("optional", False))
        given = encode_match(aim)
        match = {name: given.pop(name) for name in RequestMatch.__optional_keys__ if name in given}
        fault = without_none(service=self.name, match=match or None, **given, **fields)
        return Fault(self._api, self._api("POST", "/faults", fault)["id"])

    def _credential(self, name: str) -> str | None:
        credential: str | None = self._api("GET", f"/credentials/{self.name}")[name]
        return credential
