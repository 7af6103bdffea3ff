"""Each example on the daemon's HTTP API page, byte for byte apart from the trace id."""

import re

from tests.services.jevalan.support import QUESTION


def without_trace_id(response):
    return re.sub(r'"trace_id":"[0-9a-f]{20}"', '"trace_id":""', response.text)


def test_decide(api):
    state = {"id": "T-43", "priority": "low", "topic": "billing"}
    response = api.post("/v1/decide/ticket-triage", {"state": state, "client": "docs"})
    assert response.headers["content-type"] == "application/json"
    assert without_trace_id(response) == (
        '{"data":{"team":"finance","ticket":"T-43"},"flow":"ticket-triage","outcome":"ok","path":['
        '{"answer":false,"backend":"-","confidence":1.0,"duration_ms":0,"model":"-","node":"urgent","port":"false"},'
        '{"answer":true,"backend":"-","confidence":1.0,"duration_ms":0,"model":"-","node":"billing","port":"true"}'
        '],"trace_id":""}'
    )


def test_decide_without_state(api, jevalan):
    jevalan.expect_refusal(400)
    response = api.post("/v1/decide/ticket-triage", {})
    assert (response.status_code, response.text) == (400, '{"error":"falta «state»"}')


def test_decide_on_an_unknown_flow(api, jevalan):
    jevalan.expect_refusal(404)
    response = api.post("/v1/decide/nope", {"state": 1})
    assert (response.status_code, response.text) == (404, '{"error":"flujo desconocido: nope"}')


def test_validate_with_broken_cel(api):
    text = (
        "description: t\ndefaults: { backend: ollama, model: nimble }\nstart: a\nnodes:\n  a:\n    type: rule\n"
        '    when: "input.x =="\n    out: { "true": y, "false": z }\noutputs:\n  y: { outcome: ok }\n'
    )
    response = api.post("/v1/flows/validate", {"flow": "x", "yaml": text})
    assert response.status_code == 200
    assert response.text.startswith(
        '{"error":"a: expresión CEL inválida: ERROR: <input>:1:11: Syntax error: mismatched input \'<EOF>\' '
    )
    assert response.text.endswith('","ok":false}')


def test_draft_run(api):
    text = (
        "start: a\nnodes: {a: {type: rule, when: input.x == 1, out: {true: y, false: y}}}\n"
        "outputs: {y: {outcome: ok, data: {r: yes}}}"
    )
    response = api.post("/v1/flows/draft/run", {"flow": "x", "yaml": text, "input": {"x": 1}, "transport": "live"})
    assert without_trace_id(response) == (
        '{"confidence":null,"data":{"r":"yes"},"flow":"x","outcome":"ok","path":[{"answer":true,"backend":"-",'
        '"confidence":1.0,"duration_ms":0,"model":"-","node":"a","port":"true"}],"trace_id":""}'
    )


def test_passthrough_and_its_502(api, jevalan):
    jevalan.answer("q", 0.0)
    response = api.post("/ollama/v1/systemone", QUESTION, headers={"X-Jevalan-Client": "my-agent"})
    assert response.json()["answers"] == {"q": {"type": "noul", "noul": 0.0}}
    jevalan.take_down("ollama")
    response = api.post("/ollama/v1/systemone", QUESTION)
    assert (response.status_code, response.text) == (502, '{"error":"error sending request"}')


def test_health(api):
    response = api.get("/healthz")
    assert (response.text, response.headers["content-type"]) == ("ok", "text/plain; charset=utf-8")
