"""The contracts as reference pages."""

import subprocess

import pytest
import yaml

from mockserver import MockServer
from tests.services.evoai.adoption.support import COLLECTIONS, LIBRARIES
from tests.sidecar.programs import program
from tests.support import NOBODY, environment, http

OPEN_ALL = "for (const each of document.querySelectorAll(arguments[0])) each.open = true"
# Its example names an input, a conversation and a file that only the vendor's own account has.
VENDOR = """
openapi: 3.0.3
info: {title: Vendor, version: "1"}
paths:
  /v1/chat-messages:
    post:
      requestBody:
        content:
          application/json:
            example: {query: Hello, user: u, inputs: {city: Oslo}, conversation_id: c-1, files: [{id: f-1}]}
            schema:
              type: object
              required: [inputs, user]
              properties:
                query: {type: string}
                user: {type: string}
                inputs: {type: object, example: {city: Oslo}}
                conversation_id: {type: string}
                files: {type: array, items: {type: object, properties: {id: {type: string}}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {properties: {answer: {type: string}}}}}}
  /v1/info:
    get:
      responses:
        "200": {description: OK, content: {application/json: {schema: {properties: {name: {type: string}}}}}}
  /v1/invoices:
    get:
      responses: {"204": {description: OK}}
"""


@pytest.mark.parametrize("name", ["evoai", "jevalan", "control"])
def test_every_operation_of_a_contract_opens(visit, mockserver, name):
    paths = http().get(f"{mockserver.control_url}/contracts/{name}").json()["paths"]
    labels = [f"{method.upper()} {path}" for path in paths for method in paths[path] if method != "parameters"]
    page = visit(mockserver)
    page.click(f".bar a[href$={name}]")
    page.shows("h2", f"{len(labels)} operations")
    assert [" ".join(text.split()[:2]) for text in page.texts(".operation > summary")] == labels
    page.run(OPEN_ALL, ".operation")
    page.until(lambda: len(page.texts(".curl")) == len(labels))
    page.run(OPEN_ALL, ".response[open] .fold")
    page.until(lambda: page.run("return !document.querySelector('.fold[open]:not(:has(pre))')"))
    text = page.run("return document.body.textContent")
    assert "undefined" not in text
    assert "[object" not in text


@pytest.mark.parametrize("name", ["evoai", "jevalan"])
def test_no_curl_line_is_a_mistake(visit, mockserver, name, tmp_path):
    mockserver.jevalan.answer("q", 0.5, optional=True)
    assert refusals_of_curl_lines(visit, mockserver, name, tmp_path) == []


@pytest.mark.parametrize("contract", [COLLECTIONS, LIBRARIES])
def test_no_curl_line_of_a_vendors_contract_is_a_mistake(visit, contract, tmp_path):
    with MockServer(evoai_contract=contract, strict=False) as server:
        assert {status for _, status, _ in refusals_of_curl_lines(visit, server, "evoai", tmp_path)} <= {409, 501}


def test_a_vendors_operations_show_their_states_and_a_501_its_cure(visit, tmp_path):
    (tmp_path / "vendor.yaml").write_text(VENDOR)
    with MockServer(evoai_contract=tmp_path / "vendor.yaml", strict=False) as server:
        assert [status for _, status, _ in refusals_of_curl_lines(visit, server, "evoai", tmp_path)] == [501, 501]
        page = visit(server, "#/contract/evoai?state=unbound")
        page.shows("h2", "1 of 3 operations")
        assert page.texts(".title button") == ["served (1)", "501 undecided (1)", "501 unbound (1)"]
        page.shows(".operation", "/v1/invoices", "not bound: the model has no such object")
        page.click("button[value=undecided]")
        page.shows(".operation", "/v1/info", "may be getAgent")

        page.follow("Sandboxes")
        page.follow("Problems")
        page.click(".problem a")
        lines = page.find(".why pre").get_property("textContent")
        assert yaml.safe_load(lines)["operations"] == {"GET /v1/info": "getAgent"}
        assert page.run("return document.body.innerText").count("GET /v1/info: getAgent") == 1


def refusals_of_curl_lines(visit, mockserver, name, tmp_path):
    program("curl")
    page = visit(mockserver, f"#/contract/{name}?sandbox={mockserver.name}")
    page.find(".operation")
    page.run(OPEN_ALL, ".operation:not([data-operation=streamEvents])")  # that one never ends
    page.until(lambda: len(page.texts(".curl")) == len(page.texts(".operation[open] > summary")))
    fill = "for (const e of document.querySelectorAll('.pairs input')) { e.value ||= arguments[0]; e.oninput() }"
    page.run(fill, NOBODY)
    lines = page.run("return [...document.querySelectorAll('.curl')].map(each => each.textContent)")
    (tmp_path / "example.txt").write_text("Пример")
    script = "\n".join(lines)
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment(NO_PROXY="*"), capture_output=True, check=True)
    calls = mockserver.journal.calls()
    assert len({call.operation for call in calls} - {None}) == len(lines)
    assert [call.mistake for call in calls if call.mistake] == []
    return [(call.operation, call.status, call.reason) for call in calls if call.status >= 400 and call.status != 404]


def test_an_operation_says_how_to_call_it_and_the_filter_counts(visit, mockserver, evoai):
    page = visit(mockserver, f"#/contract/evoai/createKnowledgeBase?sandbox={mockserver.name}")
    page.shows(".operation[open]", "POST /v1/knowledge-bases", "inferred", "length ≤ 40", "rate_limited")
    page.shows(".pairs", "address POST http://", f"Authorization: Bearer {evoai.kb_key}")
    page.find("[type=search]").send_keys("credits_exhausted")
    assert page.texts(".operation > summary code") == ["/v1/chat", "/v1/chat-messages"]
    page.find("[type=search]").send_keys(" nothing")
    assert page.texts(".title h2")[0].startswith("0 of ")
