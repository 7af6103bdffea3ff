"""Capability files, and calls to each kind of provider."""

import pytest

from tests.services.jevalan.support import flow, manifest

EXEC = {"exec": {"command": ["sort-it", "${HOME_OF_IT}/x"]}}
HTTP = {"http": {"url": "http://127.0.0.1:1/"}}
BAD_PROVIDER = "proveedor inválido: "


def error_of(reply):
    return reply["error"]["code"], reply["error"]["message"], reply["error"]["retryable"]


def test_the_listing_and_its_digest(api, jevalan):
    text = manifest(
        {"id": "sorter"} | HTTP,
        namespace="net.example",
        description="Pick a tray",
        input_schema={"type": "object"},
        decision_schema={"$file": "schemas/tray.json"},
        defaults={"deadline_ms": 1500},
    )
    jevalan.add_capability("mail.sort", text, schemas={"schemas/tray.json": {"type": "object", "required": ["tray"]}})
    assert api.capabilities()["capabilities"]["mail.sort"] == {
        "decision_schema": {"required": ["tray"], "type": "object"},
        "defaults": {"deadline_ms": 1500},
        "description": "Pick a tray",
        "digest": "sha256:1f23556733339d73c2489448ad6f5efa3d8185e97fc7a197f7d171fb936ad252",
        "id": "net.example/mail.sort",
        "input_schema": {"type": "object"},
        "namespace": "net.example",
        "provider": {"id": "sorter", "type": "http"},
        "publisher": None,
        "requires": {"platform": "any"},
        "version": "1",
    }
    assert api.get("/.well-known/jev-hub.json").content == api.get("/v1/hub/capabilities").content


def test_what_is_absent_is_left_out_of_publisher_and_requires(api, jevalan):
    jevalan.add_capability("a.b", manifest(publisher={"repo": "r"}, requires={"env": [], "network": ["h"]}))
    entry = api.capabilities()["capabilities"]["a.b"]
    assert (entry["publisher"], entry["requires"]) == ({"repo": "r"}, {"network": ["h"], "platform": "any"})


INVALID = [
    ("version: 1", "YAML inválido: missing field `manifest_version`"),
    (manifest(defaults={"deadline_ms": -1}), "YAML inválido: defaults.deadline_ms: "),
    (manifest(manifest_version=1), 'manifiesto inválido: manifest_version "1" no soportada: se espera "2". El '),
    (manifest(namespace=" "), "manifiesto inválido: namespace es obligatorio y no puede estar vacío"),
    (manifest(version=""), BAD_PROVIDER + "version y provider.id son obligatorios"),
    (manifest(input_schema={"$file": "./a.json"}), "$file inválido: ./a.json: debe ser relativa y sin '..'"),
    (manifest(input_schema={"$file": "command.risk.yaml"}), "$file inválido: command.risk.yaml: "),
    (manifest(input_schema="{}"), 'esquema inválido: "{}" is not of types "boolean", "object"'),
    (manifest(input_schema={"$ref": "http://127.0.0.1:1/s.json"}), "esquema inválido: Resource "),
    (manifest(HTTP | {"error_when": "a b"}), "expresión CEL inválida: ERROR: <input>:1:3: "),
    (manifest({"exec": {"command": ["a${B"]}}), BAD_PROVIDER + "exec.command: «a${B» deja un ${ sin cerrar"),
    (manifest({"exec": {"command": ["${b}"]}}), BAD_PROVIDER + "exec.command: «${b}» no es un nombre de variable"),
    (manifest({"flow": "nope"}), BAD_PROVIDER + "flujo desconocido: nope"),
    (manifest({"exec": {"command": ["a.CMD"]}}), BAD_PROVIDER + "un .cmd/.bat pasaría por cmd.exe; usa "),
    (manifest({"exec": {"command": []}}), BAD_PROVIDER + "exec.command está vacío"),
    (manifest({"http": {"url": "ftp://a"}}), BAD_PROVIDER + "http.url debe ser http(s)"),
    (manifest(HTTP | EXEC), BAD_PROVIDER + "declara exactamente uno de flow, exec o http"),
]


@pytest.mark.parametrize(("text", "reason"), INVALID, ids=range(len(INVALID)))
def test_an_invalid_capability_is_listed(api, jevalan, text, reason):
    jevalan.add_capability("a.b", text, allow_invalid=True)
    assert api.capabilities()["invalid"]["a.b"].startswith(reason)


def test_a_name_needs_a_dot(api, jevalan):
    jevalan.add_capability("ab", manifest(), allow_invalid=True)
    assert api.capabilities()["invalid"] == {"ab": 'nombre de capacidad inválido: "ab"'}


def test_a_flow_decides_or_abstains(api, jevalan):
    reply = api.hub("command.risk", {"command": "rm -rf /"})
    assert reply["decision"] == {"probability": 0.97, "verdict": "deny"}
    assert (reply["provider"], len(reply["trace"]["path"])) == ({"id": "guard", "version": "0.1.0"}, 1)
    jevalan.take_down("ollama")
    assert api.hub("command.risk", {"command": "ls"})["abstain"] == {"reason": "the model did not answer"}


def test_any_other_outcome_is_ok_and_a_failed_run_is_not(api, jevalan):
    jevalan.add_flow("x", flow(start="y", nodes={}, outputs={"y": {"outcome": "error"}}))
    jevalan.add_capability("a.b", manifest({"flow": "x"}))
    assert api.hub("a.b", None, constraints={"deadline_ms": 0})["decision"] == {}
    jevalan.add_capability("a.b", manifest({"flow": "ticket-triage"}))
    jevalan.expect_refusal("provider_failed")
    assert error_of(api.hub("a.b", {})) == ("provider_failed", "urgent: No such key: priority", True)


def test_errors_before_the_provider(api, jevalan):
    jevalan.expect_refusal("unknown_capability")
    jevalan.expect_refusal("version_mismatch")
    jevalan.expect_refusal("invalid_input")
    reply = api.hub("com.example/command.risk", {})
    assert error_of(reply) == ("unknown_capability", "capacidad desconocida: com.example/command.risk", False)
    assert reply["provider"] == {"id": "-", "version": "-"}
    reply = api.hub("command.risk", {}, capability_version="2")
    assert error_of(reply) == ("version_mismatch", "la capacidad está en la versión 1", False)
    reply = api.hub("command.risk", {"command": {"z": 1.0, "a": None}})
    assert error_of(reply) == ("invalid_input", '{"a":null,"z":1.0} is not of type "string"', False)
    jevalan.add_capability("a.b", manifest(EXEC))
    message = "los proveedores exec están desactivados (hub.allow_exec)"
    assert error_of(api.hub("a.b", {})) == ("provider_disabled", message, False)


@pytest.mark.parametrize(("asked", "elapsed"), [(None, 2000), (9000, 2000), (50, 50), (0, 0)])
def test_the_smaller_deadline_cuts_a_flow_past_its_error_port(api, jevalan, asked, elapsed):
    jevalan.set_latency("ollama", 3000)
    reply = api.hub("command.risk", {"command": "ls"}, constraints={"deadline_ms": asked})
    assert error_of(reply) == ("deadline_exceeded", "el proveedor no respondió a tiempo", True)
    assert (reply["trace"]["elapsed_ms"], "path" in reply["trace"]) == (elapsed, False)


def test_an_http_provider_gets_the_bare_input(api, jevalan):
    jevalan.set_latency("detector", 12)
    reply = api.hub("text.language", {"text": "Привет", "a": 1})
    assert (reply["decision"], reply["provider"]["version"]) == ({"language": "ru"}, "2.1")
    assert reply["trace"]["elapsed_ms"] == 12
    assert jevalan.received("detector") == ['{"a":1,"text":"Привет"}'.encode()]
    assert api.hub("text.language", {"text": ""})["abstain"] == {"reason": "too little text"}
    jevalan.reply("detector", {"lang": "ru"})
    assert error_of(api.hub("text.language", {"text": ""})) == (
        "invalid_decision",
        '"language" is a required property',
        False,
    )


@pytest.fixture
def exec_allowed(mockserver):
    snapshot = mockserver.snapshot()
    snapshot["jevalan"]["daemon"]["hub"]["allow_exec"] = True
    mockserver.restore(snapshot)


FAILURES = [
    (HTTP, None, "petición fallida: error sending request"),
    (HTTP, {"text": " " * 2**20 + "1", "status": 500}, "la respuesta del especialista supera 1 MiB"),
    (HTTP, {"cut": True}, "lectura fallida: error decoding response body"),
    (HTTP, {"status": 302}, "el especialista respondió HTTP 302"),
    (HTTP, {"text": ""}, "la respuesta del especialista no es JSON"),
    (EXEC, None, "no se pudo lanzar el especialista: NotFound"),
    (EXEC, {"text": " " * 2**20 + "1"}, "la salida del especialista supera 1 MiB"),
    (EXEC, {"exit_code": 3, "stderr": " boom\n"}, "el especialista terminó con 3: boom"),
    (EXEC, {"exit_code": -9}, "el especialista terminó con señal: "),
    (EXEC, {"text": "hi", "stderr": "x" * 3000}, "la salida del especialista no es JSON: " + "x" * 2048),
    (EXEC | {"error_when": "response.n > 1"}, {"body": {"n": 2}}, "el especialista informó de un fallo"),
    (HTTP | {"error_when": "response.n + 1 > 9"}, {"body": {"n": 2}}, "no se pudo evaluar error_when"),
]


@pytest.mark.parametrize(("provider", "scripted", "message"), FAILURES, ids=range(len(FAILURES)))
def test_provider_failures(exec_allowed, api, jevalan, provider, scripted, message):
    jevalan.add_capability("a.b", manifest(provider))
    if scripted:
        jevalan.reply("helper", **scripted)
    else:
        jevalan.take_down("helper")
    assert error_of(api.hub("a.b", {})) == ("provider_failed", message, True)


def test_abstain_when_replaces_the_status_field_and_is_false_when_it_fails(exec_allowed, api, jevalan):
    jevalan.add_capability("a.b", manifest(EXEC | {"abstain_when": "response.unsure"}))
    jevalan.reply("helper", {"unsure": True, "reason": 7}, times=1)
    jevalan.reply("helper", {"status": "abstain"}, times=1)
    assert api.hub("a.b", {})["abstain"] == {"reason": None}
    assert api.hub("a.b", {})["decision"] == {"status": "abstain"}
    jevalan.set_latency("helper", 1000)
    assert api.hub("a.b", {})["error"]["message"] == "el especialista no respondió a tiempo"


def test_a_schema_that_doubles_its_work_at_each_level_is_refused(api, jevalan):
    jevalan.expect_refusal("invalid_input")
    jevalan.add_capability("a.b", manifest(input_schema={"type": "array", "items": {"allOf": [{"$ref": "#"}] * 2}}))
    assert error_of(api.hub("a.b", [[[1]]]))[:2] == ("invalid_input", '1 is not of type "array"')
    value = []
    for _ in range(60):
        value = [value]
    assert api.hub("a.b", value)["error"]["message"].startswith("mockserver limit: ")
