"""What the handles of both services share: faults and assertions."""

from typing import Any, Literal, Self

from mockserver.client.connection import without_none
from mockserver.client.journal import Api, JournalHandle

When = Literal["before", "after"]


class Fault:
    """As a context manager, it is released on leaving."""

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
    """In each fault, `times` is the next so many calls (every call if left out), and `rate` a seeded share of them."""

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
        on: str,
        times: int | None = None,
        rate: float | None = None,
        when: When | None = None,
        after_frames: int | None = None,
        retry_after: int | None = None,
    ) -> Fault:
        """`error` is one that the operation documents, a 5xx status, or a wire fault such as `connection_reset`."""
        __tracebackhide__ = True
        return self._add_fault(
            error=error, on=on, times=times, rate=rate, when=when, after_frames=after_frames, retry_after=retry_after
        )

    def delay(
        self, seconds: float, *, on: str, times: int | None = None, rate: float | None = None, when: When | None = None
    ) -> Fault:
        __tracebackhide__ = True
        return self._add_fault(delay_seconds=seconds, on=on, times=times, rate=rate, when=when)

    def hold(self, *, on: str, times: int | None = None, rate: float | None = None, when: When | None = None) -> Fault:
        """Keeps requests waiting until the fault is released."""
        __tracebackhide__ = True
        return self._add_fault(hold=True, on=on, times=times, rate=rate, when=when)

    def disconnect(self) -> int:
        """Drops every open stream, WebSocket and waiting request of this service, and says how many there were."""
        count: int = self._api("POST", "/disconnect", {"service": self.name})["dropped"]
        return count

    def _add_fault(self, **fields: Any) -> Fault:
        __tracebackhide__ = True
        return Fault(self._api, self._api("POST", "/faults", without_none(service=self.name, **fields))["id"])

    def _credential(self, name: str) -> str | None:
        credential: str | None = self._api("GET", "")[self.name][name]
        return credential
