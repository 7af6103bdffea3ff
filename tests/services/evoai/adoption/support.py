"""The two model-written contracts, and small ones made for a test."""

import json
import re
from pathlib import Path

from mockserver.services.evoai.adoption.service import VendorEvoAI
from mockserver.services.evoai.conformance.kit import KIT
from mockserver.services.evoai.conformance.vendor_dialect import VendorDialect
from tests.support import Caller

COLLECTIONS = Path(__file__).parent / "contracts" / "collections.yaml"
LIBRARIES = Path(__file__).parent / "contracts" / "libraries.yaml"

TEXT, COUNT = {"type": "string"}, {"type": "integer"}


def callers(server):
    evoai = server.evoai
    return Caller(evoai.url, evoai.agent_key), Caller(evoai.url, evoai.kb_key)


def target_of(server, contract):
    return KIT.arrange(server.evoai, VendorDialect(VendorEvoAI(contract)))


def fields(*required, **properties):
    return {"type": "object", "required": list(required), "properties": properties}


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
