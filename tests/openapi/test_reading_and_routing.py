"""A user's contract, read and routed with no service's policy."""

import json

import pytest

from mockserver import MockServerError
from mockserver.openapi.contract import Contract
from mockserver.openapi.reader import describe

ID = "0f0f0f0f-0000-4000-8000-000000000000"
PET = {"type": "object", "properties": {"age": {"type": "integer"}}}


def read(folder, paths, **top):
    (folder / "c.json").write_text(json.dumps({"paths": paths, **(top or {"openapi": "3.0.3"})}))
    return describe(folder / "c.json")


def test_swagger_and_openapi_give_the_same_operation_and_add_no_policy(tmp_path):
    content = {"content": {"application/json": {"schema": PET}}}
    new = {"requestBody": content, "responses": {"201": content, "default": content}}
    old = {
        "parameters": [{"name": "pet", "in": "body", "schema": PET}],
        "responses": {"201": {"schema": PET}, "default": {"schema": PET}},
    }
    [operation] = read(tmp_path, {"/pets": {"post": new}}).operations
    [from_swagger] = read(tmp_path, {"/pets": {"post": old}}, swagger="2.0").operations
    assert operation.spec == from_swagger.spec
    assert (operation.label, operation.status) == ("POST /pets", 201)
    assert operation.body.problems({"age": 2**70, "colour": "red"}) == []
    assert operation.response(418).schema == operation.reply == PET | {"required": []}


def test_a_verb_after_a_parameter(tmp_path):
    uuid = [{"name": "id", "in": "path", "schema": {"type": "string", "format": "uuid"}}]
    paths = {
        "/jobs/{name}": {"post": {"operationId": "change"}},
        "/jobs/{name}:stop": {"post": {"operationId": "stop"}},
        "/runs/{id}:stop": {"post": {"operationId": "stopRun", "parameters": uuid}},
    }
    contract = Contract({}, read(tmp_path, paths).operations)
    for path, name, values in [
        ("/jobs/a:stop", "stop", {"name": "a"}),
        ("/jobs/a:go", "change", {"name": "a:go"}),
        (f"/runs/{ID.upper()}:stop", "stopRun", {"id": ID}),
    ]:
        route, found = contract.match(path)
        assert (route.operations["POST"], found) == contract.find(f"POST {path}") == (contract.operations[name], values)
    assert contract.find("POST /jobs/{any}:stop") == (contract.operations["stop"], {})
    assert contract.match("/jobs/a/:stop") == contract.match(f"/runs/{ID}") == (None, {})
    assert contract.malformed_id("/runs/7:stop") == "id"
    with pytest.raises(MockServerError, match="unknown operation"):
        contract.find("POST /runs/7:stop")
