"""The token, routing and the reading of bodies."""

import pytest
from websockets.exceptions import InvalidStatus

from tests.services.jevalan.support import contract, envelope, validator

DECIDE = "/v1/decide/ticket-triage"
TICKET = {"priority": "high"}


@pytest.mark.parametrize("header", [None, "Bearer wrong", "bearer s3", "Bearer  s3", "s3"])
def test_a_missing_or_inexact_token_is_refused(api, jevalan, header):
    jevalan.expect_refusal(401)
    jevalan.require_token("s3")
    response = api.get("/v1/flows?token=s3", headers={"Authorization": header} if header else {})
    assert (response.status_code, response.text) == (401, "token requerido")
    assert response.headers["www-authenticate"] == "Bearer"


def test_the_token_is_checked_before_the_path_and_method_but_not_on_healthz(api, jevalan):
    jevalan.expect_refusal(401)
    jevalan.expect_refusal(405)
    jevalan.require_token("s3")
    assert jevalan.token == "s3"
    assert api.get("/v1/flows", headers={"Authorization": "Bearer s3"}).status_code == 200
    assert api.get("/nowhere").status_code == 401
    assert api.get("/v1/hub").headers["allow"] == "POST"
    assert api.get("/healthz").status_code == 200
    assert api.post("/healthz").status_code == 405
    jevalan.require_token(None)
    assert api.get("/v1/flows", headers={"Authorization": "Bearer anything"}).status_code == 200


def test_events_take_the_raw_token_from_the_query(api, jevalan):
    jevalan.expect_refusal(401)
    jevalan.require_token("a+b")
    with api.events("?x=1&token=a+b", additional_headers={"Authorization": "Bearer wrong"}) as events:
        assert events.next()["type"] == "BACKENDS"
    with pytest.raises(InvalidStatus) as refused, api.events("?token=a%2Bb"):
        pass
    assert refused.value.response.status_code == 401


@pytest.mark.parametrize(
    ("method", "path", "status", "allow"),
    [
        ("GET", "/v1/flows/", 404, None),
        ("GET", "/V1/flows", 404, None),
        ("POST", "/v1/decide/", 404, None),
        ("GET", DECIDE, 405, "POST"),
        ("OPTIONS", "/v1/flows", 405, "GET,HEAD"),
        ("HEAD", "/events", 405, None),
    ],
)
def test_router_errors_are_empty(api, jevalan, method, path, status, allow):
    jevalan.expect_refusal(status)
    response = api.request(method, path)
    assert (response.status_code, response.content, response.headers.get("allow")) == (status, b"", allow)
    assert "content-type" not in response.headers


def test_head_has_the_headers_of_get(api):
    head = api.request("HEAD", "/v1/flows")
    assert (head.content, int(head.headers["content-length"])) == (b"", len(api.get("/v1/flows").content))


def test_path_parameters_are_decoded(api, jevalan):
    jevalan.expect_refusal(400)
    jevalan.expect_refusal(404)
    assert api.post("/v1/decide/a%2Fñ").json() == {"error": "flujo desconocido: a/ñ"}
    assert api.post("/v1/v1/systemone").json() == {"error": "backend desconocido: v1"}
    assert api.post("/%ff/v1/systemone").text == "Invalid URL: Invalid UTF-8 in `backend`"


def test_the_body_limit_is_64_kib(api, jevalan):
    jevalan.expect_refusal(413)
    body = b'{"state":{"priority":"high"}}'.ljust(65536)
    assert api.post(DECIDE, content=body).status_code == 200
    response = api.post("/v1/decide/nope", content=body + b" ")
    assert (response.status_code, response.text) == (413, "Failed to buffer the request body: length limit exceeded")


@pytest.mark.parametrize("body", [b"", b"NaN", b"\xef\xbb\xbf{}", b'"\xff"', b'"\\ud800"', b"1e999", b"[" * 5000])
def test_what_is_not_json(api, jevalan, body):
    jevalan.expect_refusal(400)
    response = api.post(DECIDE, content=body)
    assert response.status_code == 400
    assert response.json()["error"].startswith("JSON inválido: ")


def test_127_containers_pass_and_128_do_not(api, jevalan):
    jevalan.expect_refusal(400)

    def nested(depth):
        return b'{"state":{"priority":"high","id":' + b"[" * (depth - 2) + b"]" * (depth - 2) + b"}}"

    assert api.post(DECIDE, content=nested(127)).status_code == 200
    assert api.post(DECIDE, content=nested(128)).json() == {"error": "JSON inválido: recursion limit exceeded"}


def test_echoed_values_are_sorted_and_keep_their_number_types(api):
    body = b'{"state":{"priority":"high","id":{"z":1e2,"\xc3\xb1":18446744073709551616,"a":[1,0.0000001]}}}'
    assert '{"a":[1,1e-7],"z":100.0,"ñ":1.8446744073709552e+19}' in api.post(DECIDE, content=body).text


def test_client_trace_id(api, jevalan):
    jevalan.expect_refusal(502)
    jevalan.expect_refusal(400)
    assert api.decide("ticket-triage", TICKET, client_trace_id="я" * 128)["client_trace_id"] == "я" * 128
    assert api.decide("ticket-triage", None, client_trace_id="")["client_trace_id"] == ""
    for bad in (None, 7, "x" * 129):
        error = api.decide("ticket-triage", TICKET, client_trace_id=bad)["error"]
        assert error == "«client_trace_id» debe ser un string de hasta 128 caracteres"


def test_only_requests_that_pass_their_checks_use_a_trace_id(api, jevalan):
    jevalan.expect_refusal(400)
    api.post(DECIDE, [])
    assert [api.decide("ticket-triage", TICKET)["trace_id"][16:] for _ in range(2)] == ["0001", "0002"]


DRAFT = {"flow": "x", "yaml": "{start: y, nodes: {}, outputs: {y: {outcome: ok}}}", "input": None, "transport": "live"}
HUB = envelope("a.b", None)


@pytest.mark.parametrize(
    ("path", "body", "error"),
    [
        ("/v1/flows/validate", {"flow": "x"}, "JSON inválido: missing field `yaml` at line 1 column 12"),
        ("/v1/flows/validate", {"yaml": 4}, "JSON inválido: invalid type: integer `4`, expected a string"),
        ("/v1/flows/validate", "x", 'JSON inválido: invalid type: string "x", expected struct Validate'),
        ("/v1/flows/draft/run", DRAFT | {"cassette": []}, "JSON inválido: invalid type: sequence, expected a map"),
        ("/v1/flows/draft/run", DRAFT | {"transport": "Live"}, "transporte desconocido: Live"),
        ("/v1/hub", HUB | {"constraints": None}, "envoltura inválida: invalid type: null, expected struct Constraints"),
        ("/v1/hub", HUB | {"constraints": {"deadline_ms": -4}}, "envoltura inválida: invalid value: integer `-4`"),
        ("/v1/hub", HUB | {"constraints": {"deadline_ms": 4.0}}, "envoltura inválida: invalid type: floating point"),
        ("/v1/hub", HUB | {"constraints": {"max_cost_usd": True}}, "envoltura inválida: invalid type: boolean `true`"),
        ("/v1/hub", HUB | {"protocol_version": "1", "request_id": ""}, "protocol_version debe ser jev-hub/0.1"),
        ("/v1/hub", HUB | {"request_id": ""}, "request_id debe tener entre 1 y 128 caracteres"),
    ],
)
def test_typed_bodies(api, jevalan, path, body, error):
    jevalan.expect_refusal(400)
    response = api.post(path, body)
    assert response.status_code == 400
    assert response.json()["error"].startswith(error)


def test_an_invalid_draft_is_reported_before_its_transport(api):
    response = api.post("/v1/flows/draft/run", DRAFT | {"yaml": "", "transport": "?"})
    assert (response.status_code, response.json()) == (
        422,
        {"error": "YAML inválido: missing field `start`", "flow": "x"},
    )


@pytest.mark.parametrize(
    ("headers", "text"),
    [
        ({}, "Connection header did not include 'upgrade'"),
        ({"Connection": "Upgrade"}, "`Upgrade` header did not include 'websocket'"),
        ({"Connection": "Upgrade", "Upgrade": "websocket"}, "`Sec-WebSocket-Key` header missing"),
        (
            {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ=="},
            "`Sec-WebSocket-Version` header did not include '13'",
        ),
    ],
)
def test_broken_handshakes(api, jevalan, headers, text):
    jevalan.expect_refusal(400)
    response = api.get("/events", headers=headers)
    assert (response.status_code, response.text) == (400, text)


def operations():
    return [(path, method, spec) for path, item in contract()["paths"].items() for method, spec in item.items()]


def send_example(api, path, method, spec):
    examples = {parameter["name"]: parameter.get("example") for parameter in spec.get("parameters", ())}
    body = spec["requestBody"]["content"]["application/json"]["example"] if "requestBody" in spec else None
    return api.request(method, path.format(**examples), json=body)


def check_against_contract(response, path, method):
    media = response.headers["content-type"].partition(";")[0]
    schema = validator("paths", path, method, "responses", str(response.status_code), "content", media, "schema")
    schema.validate(response.json() if media == "application/json" else response.text)


@pytest.mark.mockserver(strict=False)
def test_each_example_in_the_contract_succeeds(api):
    for path, method, spec in operations():
        if "200" in spec["responses"]:
            response = send_example(api, path, method, spec)
            assert (response.status_code, '"error":' in response.text and method == "post") == (200, False)
            check_against_contract(response, path, method)


def test_each_documented_error_can_be_asked_for(api, jevalan):
    jevalan.expect_refusal("bad_handshake")
    for path, method, spec in operations():
        for status, described in spec["responses"].items():
            for error in described.get("x-errors", ()):
                jevalan.fail(error, on=spec["operationId"], times=1)
                response = send_example(api, path, method, spec)
                assert response.status_code == int(status)
                assert status != "200" or "error" in response.json()
                check_against_contract(response, path, method)
