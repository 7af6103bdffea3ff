"""Finds a service's requests in a recording, and the operations that they call."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from mockserver.har.model import HarEntry, HarPage, HarRequest, Recording
from mockserver.openapi.contract import Contract, Operation

NO_OPERATION = "the contract has no such operation"
_LONGEST_PREFIX = 4  # in segments, as a gateway or a sandbox puts before a service's paths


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
