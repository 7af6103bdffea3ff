"""The contracts as reference pages."""

import subprocess

import pytest

from tests.sidecar.programs import program
from tests.support import NOBODY, environment, http

OPEN_ALL = "for (const each of document.querySelectorAll(arguments[0])) each.open = true"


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
    program("curl")
    mockserver.jevalan.answer("q", 0.5, optional=True)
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
    assert [(call.operation, call.reason) for call in calls if call.status >= 400 and call.status != 404] == []


def test_an_operation_says_how_to_call_it_and_the_filter_counts(visit, mockserver, evoai):
    page = visit(mockserver, f"#/contract/evoai/createKnowledgeBase?sandbox={mockserver.name}")
    page.shows(".operation[open]", "POST /v1/knowledge-bases", "inferred", "length ≤ 40", "rate_limited")
    page.shows(".pairs", "address POST http://", f"Authorization: Bearer {evoai.kb_key}")
    page.find("[type=search]").send_keys("credits_exhausted")
    assert page.texts(".operation > summary code") == ["/v1/chat", "/v1/chat-messages"]
    page.find("[type=search]").send_keys(" nothing")
    assert page.texts(".title h2")[0].startswith("0 of ")
