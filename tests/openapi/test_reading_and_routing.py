"""A user's contract, read and routed with no service's policy."""

import json

import pytest

from mockserver import MockServerError
from mockserver.openapi.contract import Contract
from mockserver.openapi.reader import describe
from tests.openapi.support import contract, holding, written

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


@pytest.mark.parametrize(
    ("method", "responses", "status", "title"),
    [
        ("post", ["2XX", "201"], 201, "201"),
        ("post", ["201", "2xx"], 201, "201"),
        ("post", ["200", "201"], 201, "201"),
        ("put", ["201", "200"], 200, "200"),
        ("get", ["2XX", "default"], 200, "2XX"),
        ("delete", ["default"], 200, "default"),
        ("get", ["404", "default"], 200, "default"),
    ],
)
def test_the_success(tmp_path, method, responses, status, title):
    spec = {"responses": {key: holding({"description": key}, "application/vnd.api+json") for key in responses}}
    [operation] = describe(written(tmp_path, contract(spec, method=method))).operations
    assert (operation.status, operation.reply) == (status, {"description": title})
    assert operation.reply_media == "application/vnd.api+json"


@pytest.mark.parametrize(
    ("top", "base_path"),
    [
        ({}, "/usual"),
        ({"servers": [{"url": "{base}"}]}, "/usual"),
        ({"servers": [{"url": "https://api.example.test"}]}, ""),
        ({"servers": [{"url": "api.example.test"}]}, ""),
        ({"servers": [{"url": "/"}]}, ""),
        ({"swagger": "2.0", "host": "api.example.test"}, ""),
        ({"servers": [{"url": "api/v2"}]}, "/api/v2"),
        ({"servers": [{"url": "./v2.1/"}]}, "/v2.1"),
        ({"servers": [{"url": "localhost:80/v2"}]}, "/v2"),
        ({"servers": [{"url": "//{host}/{v}", "variables": {"v": {"default": "v2"}}}]}, "/v2"),
    ],
)
def test_the_server(tmp_path, top, base_path):
    description = describe(written(tmp_path, contract({}, **top)), "/usual")
    assert (description.base_path, description.operations[0].path) == (base_path, f"{base_path}/pets")


def test_an_operation_may_have_its_own_server(tmp_path):
    document = contract({"servers": [{"url": "/files"}]}, servers=[{"url": "/api"}])
    assert describe(written(tmp_path, document)).operations[0].path == "/files/pets"


@pytest.mark.parametrize("path", ["/b/%D1%8F%20a/7.json", "/b/%d1%8f%20a/7.json"])
def test_a_path_with_other_letters_and_a_suffix(tmp_path, path):
    routes = Contract({}, read(tmp_path, {"/b/я a/{id}.json": {"get": {"operationId": "read"}}}).operations)
    assert routes.match(path)[1] == routes.find(f"GET {path}")[1] == {"id": "7"}


def test_a_broken_path_or_an_unused_schema_spoils_nothing_else(tmp_path):
    paths = {"/a": {"$ref": "#/no"}, "/b": {"get": {}}}
    description = read(tmp_path, paths, openapi="3.0.3", components={"schemas": {"Unused": {"$ref": "#/no"}}})
    assert [(each.label, each.problem) for each in description.operations] == [("GET /b", None)]
    assert description.unreadable == [f'{tmp_path / "c.json"}:1: paths./a: "#/no" names nothing in the file']
