"""A small Jevalan client, sync and async. It stands for your code, and knows nothing of mockserver."""

import json
from contextlib import asynccontextmanager

import httpx2
from websockets.asyncio.client import connect


class Guard:
    """Asks the flow `command-guard` whether a shell command may run. When in doubt, it may not."""

    def __init__(self, url, token=None):
        self._http = httpx2.Client(base_url=url, headers=_headers(token), transport=httpx2.HTTPTransport())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._http.close()

    def allows(self, command):
        try:
            response = self._http.post("/v1/decide/command-guard", json={"state": command})
        except httpx2.TransportError:
            return False
        if response.is_server_error:
            return False
        return response.raise_for_status().json()["outcome"] == "allow"


class AsyncJevalanClient:
    def __init__(self, url, token=None):
        self._url, self._token = url, token
        self._http = httpx2.AsyncClient(base_url=url, headers=_headers(token), transport=httpx2.AsyncHTTPTransport())

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self._http.aclose()

    async def decide(self, flow, state):
        response = await self._http.post(f"/v1/decide/{flow}", json={"state": state})
        return response.raise_for_status().json()

    @asynccontextmanager
    async def events(self):
        """Subscribes on entering, so nothing that happens inside is missed."""
        url = self._url.replace("http", "ws", 1) + "/events"
        async with connect(url, additional_headers=_headers(self._token), proxy=None) as socket:
            yield Events(socket)


class Events:
    def __init__(self, socket):
        self._socket = socket

    async def next(self, kind):
        """Skips to the next event of this type."""
        while True:
            event = json.loads(await self._socket.recv())
            if event["type"] == kind:
                return event


def _headers(token):
    return {"Authorization": f"Bearer {token}"} if token else {}
