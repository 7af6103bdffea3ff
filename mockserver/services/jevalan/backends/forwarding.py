"""Real calls, for the backends and providers that the start-up fixtures list under `forward`.

Import this module on first use, not at start-up.
"""

import ssl
from functools import cache

import httpx2

from mockserver.services.jevalan.backends.outcome import CUT_SHORT, REDIRECT_LOOP, UNREACHABLE, Outcome
from mockserver.unpatched import asyncio

MAX_REPLY_BYTES = 32 * 2**20


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


async def post(url: str, body: bytes, api_key: str | None, patience_ms: int, follow_redirects: bool) -> Outcome:
    headers = {"content-type": "application/json", "accept": "*/*"}
    if api_key:
        headers["authorization"] = f"Bearer {api_key}"
    loop = asyncio.get_running_loop()
    started, status, received = loop.time(), 0, bytearray()
    outcome = Outcome()
    # A client for each call leaves no socket behind for anyone to close.
    client = httpx2.AsyncClient(verify=_certificates(), timeout=None, max_redirects=10, trust_env=False)
    try:
        async with client, asyncio.timeout(patience_ms / 1000):
            # Built apart from the client, which would add headers that the daemon does not send.
            request = httpx2.Request("POST", url, headers=headers, content=body)
            response = await client.send(request, stream=True, follow_redirects=follow_redirects)
            status = response.status_code
            async for piece in response.aiter_raw():
                received += piece
                if len(received) > MAX_REPLY_BYTES:
                    raise httpx2.ReadError("the reply is too large")
    except httpx2.TooManyRedirects:
        outcome = Outcome(failure=REDIRECT_LOOP)
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
        outcome = Outcome(failure=CUT_SHORT if status else UNREACHABLE, timed_out=isinstance(error, TimeoutError))
    return outcome._replace(status=status, body=bytes(received), elapsed_ms=int((loop.time() - started) * 1000))
