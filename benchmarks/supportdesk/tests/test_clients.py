import asyncio

import pytest

from supportdesk.clients.breaker import CircuitBreaker
from supportdesk.clients.errors import CircuitOpen
from supportdesk.clients.evoai import AgentClient, CachingAgentClient
from supportdesk.clients.sse import read_events
from tests.helpers import CUSTOMER


def test_the_profile_is_fetched_once(evoai):
    client = CachingAgentClient()
    first = asyncio.run(client.profile())
    second = asyncio.run(client.profile())
    assert first == second
    evoai.assert_called("GET /v1/agent", times=1)


def test_an_upload_gives_the_files_id(evoai):
    file_id = asyncio.run(AgentClient().upload(CUSTOMER, "notes.txt", b"The box was open."))
    assert [(each.id, each.content) for each in evoai.files(user=CUSTOMER)] == [(file_id, b"The box was open.")]


def test_events_may_span_lines_and_chunks():
    async def chunks():
        yield b"data: one\nda"
        yield b"ta: two\n\n"

    async def read():
        return [event async for event in read_events(chunks())]

    assert asyncio.run(read()) == [("message", "one\ntwo")]


def test_the_breaker_opens_after_repeated_failures():
    breaker = CircuitBreaker("test", threshold=2)
    breaker.record_failure()
    breaker.check()
    breaker.record_failure()
    with pytest.raises(CircuitOpen):
        breaker.check()
