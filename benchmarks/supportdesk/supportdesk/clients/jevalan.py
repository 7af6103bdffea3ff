import uuid

from django.conf import settings

from supportdesk.clients.breaker import CircuitBreaker
from supportdesk.clients.errors import UpstreamError
from supportdesk.clients.transport import Transport, require

breaker = CircuitBreaker("Jevalan")


class NoDecision(UpstreamError):
    """The hub abstained, or its provider failed."""


class JevalanClient:
    """Decisions change nothing, so each of these requests may be repeated."""

    def __init__(self):
        self.http = Transport(settings.JEVALAN_URL, settings.JEVALAN_TOKEN, settings.JEVALAN_TIMEOUT, breaker)

    async def decide(self, flow: str, state: object) -> dict:
        body = {"state": state, "client": "supportdesk"}
        return require(await self.http.request("POST", f"/v1/decide/{flow}", json=body, idempotent=True), outcome=str)

    async def ask_hub(self, capability: str, arguments: dict) -> dict:
        envelope = {
            "protocol_version": "jev-hub/0.1",
            "request_id": uuid.uuid4().hex,
            "capability": capability,
            "capability_version": "1",
            "input": arguments,
        }
        reply = require(await self.http.request("POST", "/v1/hub", json=envelope, idempotent=True), status=str)
        if reply["status"] != "ok":
            raise NoDecision(f"{capability}: {reply.get('error') or reply.get('abstain')}")
        return require(reply, decision=dict)["decision"]
