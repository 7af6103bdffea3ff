import asyncio

import pytest
from jevalan_client import AsyncJevalanClient
from websockets import ConnectionClosedError


def test_a_decision_is_announced(jevalan):
    async def scenario():
        async with AsyncJevalanClient(jevalan.url, jevalan.token) as client, client.events() as events:
            decision = await client.decide("ticket-triage", {"id": "T-1", "priority": "high"})
            event = await events.next("DECISION_MADE")

        assert decision["data"] == {"team": "oncall", "ticket": "T-1"}
        assert event["trace_id"] == decision["trace_id"]

    asyncio.run(scenario())


def test_a_dropped_subscription_is_noticed(jevalan):
    async def scenario():
        async with AsyncJevalanClient(jevalan.url, jevalan.token) as client, client.events() as events:
            assert jevalan.disconnect() == 1
            with pytest.raises(ConnectionClosedError):
                await events.next("DECISION_MADE")

    asyncio.run(scenario())


def test_a_route_falls_back_to_its_second_backend(jevalan):
    jevalan.take_down("ollama")
    jevalan.answer("desk", "billing", backend="typesafe")

    async def scenario():
        async with AsyncJevalanClient(jevalan.url, jevalan.token) as client:
            return await client.decide("mail-desk", "I was charged twice.")

    assert asyncio.run(scenario())["data"] == {"desk": "billing"}
