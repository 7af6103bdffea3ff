"""The two model-written contracts, and small ones made for a test."""

import json
import re
from pathlib import Path

from mockserver.services.evoai.adoption.service import VendorEvoAI
from mockserver.services.evoai.conformance.profile import PROFILE
from mockserver.services.evoai.conformance.vendor_dialect import VendorDialect
from tests.support import Caller

COLLECTIONS = Path(__file__).parent / "contracts" / "collections.yaml"
LIBRARIES = Path(__file__).parent / "contracts" / "libraries.yaml"

ANSWER = "Возврат занимает 3 дня."
BINARY = {"type": "string", "format": "binary"}
TEXT, COUNT = {"type": "string"}, {"type": "integer"}


class VendorCaller(Caller):
    """A caller whose `refusal` says that the test errs on purpose."""

    def __init__(self, server, key):
        super().__init__(server.evoai.url, key)
        self._evoai = server.evoai

    def refusal(self, method, path, **options):
        refused = super().refusal(method, path, **options)
        self._evoai.expect_refusal(refused[0])
        return refused

    def not_served(self, method, path, **options):
        """The code and the message of a 501."""
        response = self.request(method, path, **options)
        assert response.status_code == 501, response.text
        self._evoai.expect_refusal(501)
        return tuple(response.json()["mockserver_error"].values())


def callers(server):
    return VendorCaller(server, server.evoai.agent_key), VendorCaller(server, server.evoai.kb_key)


def target_of(server, *files):
    server.strict = False  # conformance rules err on purpose
    return PROFILE.arrange(server.evoai, VendorDialect(VendorEvoAI(*files)))


def fields(*required, **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def many(item):
    return {"type": "array", "items": item}


def page(item):
    return fields(items=many(item), total=COUNT, has_more={"type": "boolean"}, next_cursor=TEXT)


def form(schema, reply):
    return operation(reply=reply) | {"requestBody": {"content": {"multipart/form-data": {"schema": schema}}}}


def operation(body=None, reply=None, query=(), **rest):
    spec = {"responses": {"204": {"description": ""}}, **rest}
    spec["parameters"] = [{"name": name, "in": "query", "schema": schema} for name, schema in dict(query).items()]
    if body:
        spec["requestBody"] = {"required": True, "content": {"application/json": {"schema": body}}}
    if reply:
        spec["responses"] = {"200": {"description": "", "content": {"application/json": {"schema": reply}}}}
    return spec


CHAT = {"POST /chat": operation(fields("query", "user", query=TEXT, user=TEXT), fields(id=TEXT, answer=TEXT))}


def write_contract(folder, operations, **top):
    """With a chat, unless `operations` has its own or None for it."""
    paths = {}
    for label, spec in (CHAT | operations).items():
        method, path = label.split()
        if spec:
            paths.setdefault(path, {})[method.lower()] = spec
    file = folder / "contract.json"
    file.write_text(json.dumps({"openapi": "3.1.0", "info": {"title": "Small"}, "paths": paths, **top}, indent=1))
    return file


def bound(contract, bindings=None):
    """Our operationId, or None, by the vendor's method and path."""
    adoption = VendorEvoAI(contract, bindings).adoption
    return {
        re.sub(r" (/api)?/v1", " ", each.endpoint.label): each.target and each.target.operation.id
        for each in adoption.bindings
    }
