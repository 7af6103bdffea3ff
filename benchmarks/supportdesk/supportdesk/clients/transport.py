"""Timeouts, retries and error handling for both services."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from email.utils import parsedate_to_datetime

import aiohttp
from django.conf import settings

from supportdesk.clients.breaker import CircuitBreaker
from supportdesk.clients.errors import ApiError, BadReply, Unreachable, UpstreamError

log = logging.getLogger(__name__)

ATTEMPTS = 3
LONGEST_PAUSE = 10


def require(body: object, **fields: type) -> dict:
    """Check the fields that we rely on. Any others are ignored."""
    if not isinstance(body, dict):
        raise BadReply("the reply is not a JSON object")
    for name, kind in fields.items():
        if not isinstance(body.get(name), kind):
            raise BadReply(f"the reply has no usable {name!r}")
    return body


def parse_json(raw: bytes | str) -> object:
    try:
        return json.loads(raw)
    except ValueError as error:
        raise BadReply("the reply is not JSON") from error


def parse_retry_after(value: str) -> float | None:
    if value.isdecimal():
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return None


async def read_error(response: aiohttp.ClientResponse) -> ApiError:
    try:
        error = json.loads(await response.read())["error"]
    except (aiohttp.ClientError, TimeoutError, ValueError, KeyError, TypeError):
        error = response.reason  # a proxy's page, most likely
    if not isinstance(error, dict):
        error = {"message": str(error)}
    retry_after = parse_retry_after(response.headers.get("Retry-After", ""))
    return ApiError(response.status, error.get("code", "unknown"), error.get("message", ""), retry_after)


def may_repeat(error: UpstreamError, idempotent: bool) -> bool:
    if isinstance(error, Unreachable) or (isinstance(error, ApiError) and error.throttled):
        return True  # nothing was carried out
    return idempotent and error.transient


class Transport:
    def __init__(self, url: str, token: str, timeout: float, breaker: CircuitBreaker):
        self.url = url.rstrip("/")
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.timeout = aiohttp.ClientTimeout(total=timeout * 10, sock_connect=5, sock_read=timeout)
        self.breaker = breaker

    def _session(self) -> aiohttp.ClientSession:
        # Each call from a view or a task runs on an event loop of its own, so sessions cannot be shared.
        return aiohttp.ClientSession(headers=self.headers, timeout=self.timeout)

    async def request(
        self,
        method: str,
        path: str,
        *,
        idempotent: bool | None = None,
        form: Callable[[], aiohttp.FormData] | None = None,
        **options,
    ) -> object:
        """Return the reply's JSON. `form` builds the body, because a form can be sent only once."""
        if idempotent is None:
            idempotent = method != "POST"
        async with self._session() as session:

            async def attempt() -> object:
                response = await self._send(session, method, path, data=form() if form else None, **options)
                async with response:
                    return None if response.status == 204 else parse_json(await response.read())

            return await self._retry(attempt, f"{method} {path}", idempotent)

    @asynccontextmanager
    async def stream(self, path: str, body: dict) -> AsyncIterator[AsyncIterator[bytes]]:
        async with self._session() as session:
            response = await self._retry(lambda: self._send(session, "POST", path, json=body), f"POST {path}", False)
            try:
                async with response:
                    yield response.content.iter_any()
            except (aiohttp.ClientError, TimeoutError) as error:
                self.breaker.record_failure()
                raise BadReply(f"the stream broke: {error!r}") from error

    async def _send(self, session: aiohttp.ClientSession, method: str, path: str, **options) -> aiohttp.ClientResponse:
        response = await session.request(method, self.url + path, allow_redirects=False, **options)
        if response.status >= 300:
            async with response:
                raise await read_error(response)
        return response

    async def _retry(self, attempt: Callable, label: str, idempotent: bool):
        self.breaker.check()
        for number in range(1, ATTEMPTS + 1):
            try:
                result = await self._translate_errors(attempt)
            except UpstreamError as error:
                pause = max(error.retry_after or 0, settings.RETRY_BACKOFF * 2 ** (number - 1))
                if number == ATTEMPTS or pause > LONGEST_PAUSE or not may_repeat(error, idempotent):
                    if error.transient:
                        self.breaker.record_failure()
                    raise
                log.warning("%s failed (%s); trying again in %.2f s", label, error, pause)
                await asyncio.sleep(pause)
            else:
                self.breaker.reset()
                return result
        raise AssertionError("the last attempt returns or raises")

    @staticmethod
    async def _translate_errors(attempt: Callable):
        try:
            return await attempt()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Unreachable(str(error)) from error
        except (aiohttp.ClientError, TimeoutError) as error:
            raise BadReply(repr(error)) from error
