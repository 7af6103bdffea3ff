"""Faults, the journal, coverage, scripts, the command and the pytest plugin on a vendor's operations."""

import subprocess
import sys

import pytest

from mockserver import MockServerError
from tests.services.evoai.adoption.support import COLLECTIONS, LIBRARIES, callers
from tests.support import NOBODY, Caller, Sidecar, http


def test_faults_assertions_and_coverage_use_the_vendors_names(collections):
    evoai, (_, kb) = collections.evoai, callers(collections)
    evoai.fail("rate_limited", on="POST /api/v1/collections", times=1)
    evoai.fail("duplicate_title", on="newCollection", times=1)

    def met():
        return next(each for each in collections.coverage() if each["operation"] == "newCollection")

    before = met()
    statuses = [kb.request("POST", "/collections", json={"title": "Логистика"}).status_code for _ in range(3)]
    assert statuses == [429, 409, 201]
    evoai.assert_called("newCollection", times=3, json={"title": "Логистика"})
    assert met()["errors"]["duplicate_title"] - before["errors"]["duplicate_title"] == 1
    with pytest.raises(MockServerError, match="unknown operation"):
        evoai.assert_not_called("POST /v1/knowledge-bases")
    with pytest.raises(MockServerError, match='has no field "name"'):
        evoai.assert_not_called("newCollection", json={"name": "Логистика"})


def test_a_stream_fault_is_in_the_vendors_shape(collections):
    collections.evoai.fail("stream_error", on="ask", times=1)
    body = {"prompt": "a", "endUserId": "anna", "delivery": "sse"}
    response = callers(collections)[0].request("POST", "/chat", json=body)
    assert response.text == 'data: {"type":"failure","code":"internal_error"}\n\n'


def test_an_unbound_operation_is_checked_before_its_501(libraries):
    agent, kb = callers(libraries)
    assert kb.refusal("GET", "/bot/limits") == (401, "invalid_api_key")
    assert agent.refusal("GET", "/bot/limits?x=1") == (400, "invalid_request", "x")
    assert kb.refusal("POST", f"/libraries/{NOBODY}/articles/{NOBODY}/reindex") == (404, "not_found")
    _, message = agent.not_served("GET", "/bot/limits")
    assert 'evoai.respond(json, on="GET /v1/bot/limits")' in message
    assert "--evoai-bindings" in message


def test_a_scripted_response_must_be_asked_for(libraries):
    agent, _ = callers(libraries)
    libraries.evoai.respond({"credits_left": 7}, on="GET /v1/bot/limits")
    with pytest.raises(AssertionError, match="never asked for"):
        libraries.verify()
    assert agent.get("/bot/limits") == {"credits_left": 7}
    libraries.reset()
    assert agent.not_served("GET", "/bot/limits")[0] == "unbound_operation"


def test_a_script_can_be_for_one_id_and_without_a_body(collections):
    _, kb = callers(collections)
    collections.evoai.respond(on=f"DELETE /api/v1/webhooks/{NOBODY}")
    collections.evoai.expect_refusal(501)
    statuses = [kb.request("DELETE", f"/webhooks/{each}").status_code for each in (NOBODY, NOBODY[:-1] + "1")]
    assert statuses == [204, 501]


@pytest.mark.parametrize(
    ("json", "on", "message"),
    [
        ({"credits_left": "7"}, "GET /v1/bot/limits", "credits_left"),
        (None, "GET /v1/bot/limits", "the contract does not allow"),
        ([], "listTags", "is served by the model"),
    ],
)
def test_a_script_that_the_contract_rules_out_is_refused(libraries, json, on, message):
    with pytest.raises(MockServerError, match=message):
        libraries.evoai.respond(json, on=on)


@pytest.fixture(scope="module")
def vendor_sidecar():
    with Sidecar("--quiet", env={"MOCKSERVER_EVOAI_CONTRACT": str(COLLECTIONS)}) as process:
        yield process


def test_start_up_lists_what_is_unbound_and_a_request_that_works(vendor_sidecar):
    banner = vendor_sidecar.banner
    assert "24 of 27 operations are bound" in banner
    assert "unbound (501): POST /api/v1/webhooks" in banner
    url = banner.partition("Try: curl ")[2].split()[0]
    assert http().get(url, headers=Caller(url, "evo_kb_test").headers).json()["data"]


def run_project(pytester, contract, *options):
    pytester.makeini(f"[pytest]\nmockserver_evoai_contract = {contract}\n")
    pytester.makepyfile(
        """
        import json, urllib.request

        def test_it(evoai):
            request = urllib.request.Request(f"{evoai.url}/collections", None, {"Authorization": "Bearer evo_kb_test"})
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
                assert len(json.load(response)["data"]) == 10
        """
    )
    return pytester.runpytest_subprocess("-p", "no:randomly", "-p", "no:schemathesis", *options)


def test_the_pytest_setting(pytester):
    result = run_project(pytester, COLLECTIONS)
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["*unbound (501): POST /api/v1/webhooks*"])


def test_a_sidecar_must_serve_the_projects_contract(pytester, vendor_sidecar):
    run_project(pytester, COLLECTIONS, "--mockserver-url", vendor_sidecar.control_url).assert_outcomes(passed=1)
    result = run_project(pytester, LIBRARIES, "--mockserver-url", vendor_sidecar.control_url)
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*the sidecar serves EvoAI by another contract*"])


def test_without_a_vendors_contract_none_of_this_is_imported():
    code = "import sys, mockserver\nwith mockserver.MockServer() as s: s.snapshot()\nprint(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "mockserver.services.evoai.service" in modules
    assert "mockserver.services.evoai.adoption" not in modules


def test_an_optional_script_need_not_be_asked_for(libraries):
    libraries.evoai.respond({"credits_left": 7}, on="GET /v1/bot/limits", optional=True)
    assert libraries.problems() == []
