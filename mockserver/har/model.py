"""A recording: what each test sent, what came back, and what it needed beforehand; and each service's part of it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from mockserver.documents.event_stream import StreamEvent, read_events
from mockserver.openapi.contract import EVENT_STREAM, Contract, Operation

Source = Literal["fake", "real"]

NO_OPERATION = "the contract has no such operation"
_LONGEST_PREFIX = 4  # in segments, as a gateway or a sandbox puts before a service's paths


@dataclass(frozen=True, kw_only=True)
class HarMessage:
    headers: Mapping[str, str] = field(default_factory=dict)  # names in lower case
    body: bytes = b""

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()


@dataclass(frozen=True, kw_only=True)
class HarRequest(HarMessage):
    method: str
    origin: str  # the scheme and the host
    path: str  # still percent-encoded, as is the query
    query: str = ""


@dataclass(frozen=True, kw_only=True)
class HarReply(HarMessage):
    status: int  # 0 if no reply came
    messages: Sequence[str] = ()  # what a WebSocket received

    @property
    def is_stream(self) -> bool:
        return self.media_type == EVENT_STREAM

    def events(self) -> list[StreamEvent]:
        return read_events(self.body)


@dataclass(frozen=True)
class Prerequisite:
    """A call that makes or finds an object which the test took from the fixtures. It uses our own names."""

    operation: str
    fields: Mapping[str, object]
    gives: Mapping[str, str] = field(default_factory=dict)  # recorded ids, by their dotted places in its reply
    unlike: Sequence[str] = ()  # the fields in which the new object differs from the original


@dataclass(frozen=True)
class HarEntry:
    request: HarRequest
    reply: HarReply
    started: str  # in ISO 8601
    service: str | None = None  # None in a file that another program wrote
    scene: int = 0  # entries with the same number met the same data; a reset or another sandbox has a new one
    needs: Sequence[Prerequisite] = ()
    setting: Mapping[str, object] | None = None  # how the test had set the fake up, if that changed before this request
    obstacle: str = ""  # why it cannot be replayed


@dataclass(frozen=True)
class HarPage:
    title: str  # the test's id
    entries: Sequence[HarEntry]


@dataclass(frozen=True)
class Recording:
    pages: Sequence[HarPage]
    source: Source | None = None  # who gave the replies; None in a file that another program wrote
    vendor_contracts: Sequence[str] = ()  # the services that were served by a vendor's contract


def origin_of(service: str) -> str:
    """What our files have in place of a server's address. No host can have this name."""
    return f"http://{service}.invalid"


def placeholder(role: str) -> str:
    """What stands for a key outside the gate. A role is the name of the variable that holds the key."""
    return f"<{role}>"


def operation_of(request: HarRequest, contract: Contract) -> Operation | None:
    route, _ = contract.match(request.path)
    return route.operations.get(request.method) if route else None


def pages_of(
    recording: Recording, contract: Contract, service: str | None = None, *, with_unknown: bool = False
) -> list[HarPage]:
    """The pages that call the contract's service, with only those calls, and with paths as the contract has them.

    Our own files say which service each request went to. In any other file, and when no service is named, the
    service is taken to be at the address where most requests fit the contract. `with_unknown` keeps the calls
    there that fit no operation, each with an obstacle.
    """
    if service is not None and recording.source is not None:
        kept = [[entry for entry in page.entries if entry.service == service] for page in recording.pages]
    else:
        requests = (entry.request for page in recording.pages for entry in page.entries)
        addresses = Counter(address for request in requests for address in _addresses(request, contract))
        if not addresses:
            return []
        host, prefix = max(addresses, key=lambda address: (addresses[address], len(address[1])))
        kept = [list(_at_address(page, host, prefix, contract, with_unknown)) for page in recording.pages]
    return [HarPage(page.title, entries) for page, entries in zip(recording.pages, kept, strict=True) if entries]


def _addresses(request: HarRequest, contract: Contract) -> Iterator[tuple[str, str]]:
    segments = request.path.split("/")
    for length in range(1, min(len(segments), _LONGEST_PREFIX + 2)):
        prefix = "/".join(segments[:length])
        if operation_of(replace(request, path=request.path.removeprefix(prefix)), contract):
            yield _host(request), prefix


def _at_address(page: HarPage, host: str, prefix: str, contract: Contract, with_unknown: bool) -> Iterator[HarEntry]:
    roots = tuple({"/".join(each.path.split("/")[:2]) + "/" for each in contract.operations.values()})
    for entry in page.entries:
        if _host(entry.request) == host and entry.request.path.startswith(f"{prefix}/"):
            request = replace(entry.request, path=entry.request.path.removeprefix(prefix))
            if operation_of(request, contract):
                yield replace(entry, request=request)
            elif with_unknown and request.method != "OPTIONS" and request.path.startswith(roots):  # so no picture
                yield replace(entry, request=request, obstacle=NO_OPERATION)


def _host(request: HarRequest) -> str:
    """Gives a request's host without the scheme, which is another for a WebSocket."""
    return request.origin.partition("://")[2]
