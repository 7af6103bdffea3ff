"""Files that are not what they should be."""

import json
import re
import socket

import pytest

from mockserver import MockServer, MockServerError
from mockserver.documents.yamltree import load_bundled
from mockserver.openapi.reader import describe
from mockserver.services.evoai.adoption.service import VendorEvoAI
from tests.services.evoai.adoption.support import LIBRARIES, TEXT, bound, callers, fields, operation, write_contract
from tests.support import ROOT


def with_body(folder, schema, **top):
    return write_contract(folder, {"POST /datasets": operation(schema)}, **top)


def problem_of(contract):
    [problem] = [each.problem for each in describe(contract, "/v1", strict=True).operations if each.problem]
    return problem


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a contract"),
        ("<html>Sign in</html>", "not a contract"),
        ("swagger: '1.2'\npaths: {/a: {}}", "not a contract"),
        ("openapi: 3.0.0\n", 'has no "paths"'),
        ("openapi: 3.0.0\npaths: [", r"c\.yaml:\d: "),
        ("openapi: 3.0.0\npaths:\n  /chat:\n    post: text", r"c\.yaml:4: .*an operation must be a mapping"),
        ("openapi: 3.0.0\npaths:\n  /chat:\n    $ref: '#/nothing'", r'c\.yaml:3: .*"#/nothing" names nothing'),
        ("openapi: 3.0.0\npaths: {/a: {get: {parameters: [{name: a, in: qery}]}}}", 'a parameter is in "qery"'),
        ("#" * (8 * 2**20 + 1), "larger than 8 MiB"),
    ],
    ids=lambda text: text[:30],
)
def test_a_file_that_is_no_contract(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(MockServerError, match=message):
        VendorEvoAI(tmp_path / "c.yaml")


def test_another_api():
    with pytest.raises(MockServerError, match="does not look like EvoAI"):
        VendorEvoAI(ROOT / "contracts" / "jevalan.yaml")


def test_another_api_with_some_of_our_nouns(tmp_path):
    named, post = fields("name", name=TEXT), fields("text", "user", text=TEXT, user=TEXT)
    operations = {"POST /chat": None, "POST /tags": operation(named, named), "POST /messages": operation(post, post)}
    with pytest.raises(MockServerError, match="does not look like EvoAI"):
        VendorEvoAI(write_contract(tmp_path, operations))


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"type": "str"}, 'unknown type "str"'),
        ({"maxLength": "9"}, "must be a number"),
        ({"pattern": "("}, "not valid"),
        ({"minimum": float("nan")}, "must be a number"),
        ({"minLength": -1}, "must be a whole number"),
        ({"items": {"$ref": "#/nothing"}}, "names nothing"),
        ({"$ref": "absent.yaml"}, "names no file"),
    ],
)
def test_a_broken_schema_is_named_with_its_operation(tmp_path, schema, message):
    problem = problem_of(with_body(tmp_path, fields(name=schema)))
    assert re.search(rf"contract\.json:\d+: paths\./datasets\.post: .*{message}", problem)


def test_a_disabled_operation_answers_501_and_fails_the_test_while_the_rest_is_served(tmp_path):
    server = MockServer(evoai_contract=with_body(tmp_path, fields(name={"type": "str"})))
    with pytest.raises(AssertionError, match=r'POST /v1/datasets is disabled.*unknown type "str"'), server:
        agent, kb = callers(server)
        answer = agent.post("/chat", query="a", user="anna")["answer"]
        status = kb.request("POST", "/datasets", json={"name": "a"}).status_code
    assert answer
    assert status == 501


def test_references_lead_to_files_beside_the_contract(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "base.yaml").write_text(
        "Base: {properties: {name: {$ref: '#/Name'}}}\nName: {$ref: a b.json}"
    )
    (tmp_path / "parts" / "a b.json").write_text(json.dumps({"$ref": "../contract.json#/d/short"}))
    contract = with_body(tmp_path, {"$ref": "./parts/base.yaml#/Base"}, d={"short": {"maxLength": 2}})
    body = describe(contract, "/v1", strict=True).operations[-1].body
    assert body.problems({"name": "ab"}) == []
    assert [each.keyword for each in body.problems({"name": "abc"})] == ["maxLength"]


def test_no_reference_leaves_the_folder_or_opens_a_connection(tmp_path):
    outside, tmp_path = tmp_path / "other.json", tmp_path / "inner"
    outside.write_text(json.dumps(TEXT))
    tmp_path.mkdir()
    (tmp_path / "link.json").symlink_to(outside)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/schema.json"
        for reference in ("../other.json", "%2E%2E/other.json", "link.json", str(outside), outside.as_uri(), url):
            assert "leads outside the contract's folder" in problem_of(with_body(tmp_path, {"$ref": reference}))
        others = {"$schema": url, "$id": url, "$dynamicRef": url, "not": {"$dynamicRef": url}}
        assert bound(with_body(tmp_path, fields(name=TEXT | others), servers=[{"url": url}]))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("keyword", ["allOf", "oneOf"])
def test_references_that_multiply_are_refused(tmp_path, keyword):
    levels = {f"s{level}": {keyword: [fields(a={"$ref": f"#/d/s{level + 1}"})] * 9} for level in range(12)}
    with pytest.raises(MockServerError, match="expand"):
        VendorEvoAI(with_body(tmp_path, {"$ref": "#/d/s0"}, d=levels | {"s12": TEXT}))


def test_schemas_that_all_refer_to_each_other_still_load(tmp_path):
    links = {f"f{number}": {"$ref": f"#/d/s{number}"} for number in range(20)}
    tangle = {f"s{number}": fields(name=TEXT, **links) for number in range(20)}
    assert bound(with_body(tmp_path, {"$ref": "#/d/s0"}, d=tangle))["POST /datasets"] == "createKnowledgeBase"


def test_too_many_operations(tmp_path):
    with pytest.raises(MockServerError, match="more than 1000 operations"):
        VendorEvoAI(write_contract(tmp_path, {f"GET /p{number}": operation() for number in range(1000)}))


def test_a_file_as_people_save_it(tmp_path):
    text = LIBRARIES.read_text().replace('swagger: "2.0"', "swagger: 2.0").replace("maximum: 50", f"maximum: {10**20}")
    text = text.replace("library: {name: lib, in: path,", "library: {name: lib, <<: {in: path},")
    (tmp_path / "c.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "c.json").write_text(json.dumps(load_bundled(LIBRARIES)))
    assert bound(tmp_path / "c.yaml") == bound(tmp_path / "c.json") == bound(LIBRARIES)
