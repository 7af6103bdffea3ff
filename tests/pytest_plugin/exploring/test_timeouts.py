"""A client's timeout is found without waiting it out."""

import asyncio
import subprocess
import sys
import urllib.request
from contextlib import suppress

import aiohttp
import httpx
import pytest
import requests

from mockserver.pytest_plugin.exploring import timeouts


def by_httpx(url, headers, seconds, transport=None):
    with httpx.Client(timeout=seconds, transport=transport, verify=False, trust_env=False) as client:
        client.get(url, headers=headers)


def by_requests(url, headers, seconds, transport=None):
    requests.get(url, headers=headers, timeout=(1, seconds))


def by_urllib(url, headers, seconds, transport=None):
    urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=seconds).close()


async def by_async_httpx(url, headers, seconds, transport=None):
    async with httpx.AsyncClient(timeout=seconds, transport=transport, verify=False, trust_env=False) as client:
        await client.get(url, headers=headers)


async def by_deadline(url, headers, seconds, transport=None):
    async with asyncio.timeout(seconds):
        await by_async_httpx(url, headers, None, transport)


async def by_aiohttp(url, headers, seconds, transport=None):
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=seconds)) as session:
        await session.get(url, headers=headers)


async def by_blocking_in_a_loop(url, headers, seconds, transport=None):
    by_requests(url, headers, seconds)


def has_timeout(evoai, send):
    probe = timeouts.TimeoutProbe(evoai.url, evoai.vary("never_answers"))
    with probe.watching(), suppress(TimeoutError, httpx.TimeoutException):
        if sending := send(f"{evoai.url}/tags", {"Authorization": f"Bearer {evoai.kb_key}"}):
            asyncio.run(sending)
    return probe.has_timeout


@pytest.mark.parametrize("seconds", [600, None])
@pytest.mark.parametrize(
    "client", [by_httpx, by_requests, by_urllib, by_async_httpx, by_deadline, by_aiohttp, by_blocking_in_a_loop]
)
def test_over_a_socket(evoai, client, seconds):
    assert has_timeout(evoai, lambda url, headers: client(url, headers, seconds)) is (seconds is not None)


@pytest.mark.parametrize("seconds", [600, None])
@pytest.mark.parametrize("client", [by_httpx, by_async_httpx, by_deadline])
def test_over_the_transport(mockserver, evoai, client, seconds):
    transport = mockserver.transport(httpx)

    assert has_timeout(evoai, lambda url, headers: client(url, headers, seconds, transport)) is (seconds is not None)


def test_another_process_is_answered_and_not_judged(evoai):
    def send(url, headers):
        program = f"from urllib.request import *; urlopen(Request({url!r}, headers={headers!r}))"
        subprocess.run([sys.executable, "-c", program], check=True)

    assert has_timeout(evoai, send) is None
