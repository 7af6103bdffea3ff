"""A user's own configuration and folders."""

import asyncio
import json
import os

import pytest

from mockserver import MockServer, MockServerError
from mockserver.server import Server
from mockserver.services.jevalan.service import JevalanService
from mockserver.settings import FREE_PORTS, Settings
from tests.services.jevalan.support import NOUL, QUESTION, YES_NO, Api, flow, manifest, rule

CONFIG = """
server: {addr: "0.0.0.0:9", token_env: MY_TOKEN}
backends:
  kev: {url: "http://127.0.0.2:1/", timeout_ms: 100}
  far: {url: "https://127.0.0.1.example", api_key_env: NOT_SET_ANYWHERE, cloud: true}
routes:
  near: [{backend: far, model: big}, {backend: kev, model: "1.10"}]
default_backend: near
sessions: {enabled: true, capture: off}
hub: {allow_exec: true}
"""


@pytest.fixture(scope="module")
def service():
    return JevalanService()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        # Moved into place, so that a watcher never sees half a file.
        (folder / "draft").write_bytes(content if isinstance(content, bytes) else content.encode())
        (folder / "draft").replace(folder / name)
    return folder / "jevalan.yaml"


@pytest.fixture
def project(tmp_path):
    files = {
        "jevalan.yaml": "version: 1\ndaemon: config.yaml\nkinds: {kev: ollama}\nanswers: [{question: a, answer: 1}]",
        "config.yaml": CONFIG,
        "config/flows/ask.yml": flow(NOUL | {"out": YES_NO}, defaults={}),
        "config/flows/check.yaml": flow(rule("signals.on")),
        "config/flows/latin.yaml": b"description: se\xf1al",
        "config/flows/huge.yaml": b"#" * (2**20 + 1),
        "config/flows/notes.txt": "not a flow",
        "config/signals/on.yaml": "{type: rule, when: true}",
        "config/capabilities/a.b.yaml": manifest({"flow": "ask"}, input_schema={"$file": "schemas/in.json"}),
        "config/capabilities/schemas/in.json": '{"type": "string"}',
    }
    return write(tmp_path, files)


def test_a_daemons_configuration_loads_unchanged(project, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "ignored in tests")
    with MockServer(jevalan_fixtures=project) as server:
        api = Api(server.jevalan.url)
        for refusal in ("invalid_input", "unknown_backend", "backend_refused"):
            server.jevalan.expect_refusal(refusal)
        (step,) = api.hub("a.b", "text")["trace"]["path"]
        assert (step["backend"], step["model"], step["port"], "tried" in step) == ("kev", "1.10", "true", False)
        assert api.hub("a.b", 1)["error"]["message"] == '1 is not of type "string"'
        assert api.post("/v1/systemone", QUESTION).json() == {"error": "backend desconocido: near"}
        assert api.post("/kev/v1/systemone", QUESTION | {"model": ""}).json() == {"error": "model is required"}
        assert api.flows()["invalid"] == {
            "huge": "no se puede leer huge.yaml: mockserver limit: a file may have 1 MiB",
            "latin": "no se puede leer latin.yaml: stream did not contain valid UTF-8",
        }
        with api.events() as events:
            assert events.next()["payload"] == {"backends": ["far", "kev"], "routes": ["near"], "remote": ["far"]}


def test_the_files_can_be_sent_to_another_server(project, mockserver, api):
    with mockserver.new_sandbox() as other:
        other.use_fixtures(jevalan=project)
        assert Api(other.jevalan.url).hub("a.b", "text")["status"] == "ok"
        assert list(Api(other.jevalan.url).flows()["invalid"]) == ["huge", "latin"]


def test_a_schema_file_may_not_lead_out_of_its_folder(project, service):
    link = project.parent / "config/capabilities/schemas/in.json"
    link.rename(project.parent / "outside.json")
    link.symlink_to(project.parent / "outside.json")
    assert "must lie inside the capabilities folder" in service.load_file(project).warnings()[-1]


def test_serve_takes_the_token_from_the_environment_and_follows_edits(project):
    def scenario(api):
        assert api.get("/v1/flows").status_code == 401
        with api.events("?token=s3") as events:
            events.take(4)
            write(project.parent, {os.fsdecode(b"config/flows/se\xf1al.yaml"): "ignored, as its name is not UTF-8"})
            for name, content, expected in [
                ("config/signals/on.yaml", "{type: rule, when: false}", "flow:check:2"),
                ("config/flows/check.yaml", "start: [", "flow:check:invalid:3"),
                ("config/capabilities/schemas/in.json", "{}", "capability:a.b:2"),
            ]:
                write(project.parent, {name: content})
                assert events.next()["trace_id"] == expected
            decision = api.post("/v1/decide/check", {"state": 1}, headers={"Authorization": "Bearer s3"})
            assert decision.json()["outcome"] == "no"
            events.until("DECISION_MADE")
            (project.parent / "config/flows/ask.yml").unlink()
            assert [event["type"] for event in events.take(3)] == [
                "FLOW_REMOVED",
                "CAPABILITY_INVALID",
                "CAPABILITY_REMOVED",
            ]

    async def serve():
        follower = asyncio.create_task(sandboxes.baseline.fixtures["jevalan"].follow())
        try:
            await asyncio.to_thread(scenario, Api(server.urls["jevalan"]))
            exported = json.dumps(sandboxes.default.world.states["jevalan"].export())
            assert "start: [" not in exported and "s3" not in exported
            sandboxes.default.reset()
            assert "ask" not in sandboxes.default.world.states["jevalan"].export()["flows"]
        finally:
            follower.cancel()

    server = Server(Settings(ports=FREE_PORTS, files={"jevalan_fixtures": project}), {"MY_TOKEN": "s3"})
    sandboxes = server.sandboxes
    asyncio.run(server.serve_until(serve))


BACKEND = "daemon:\n  backends:\n    ollama: {url: 'http://127.0.0.1:1', cloud: true}\n"


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("answer: []", 2, 'unknown key "answer"; did you mean "answers"?'),
        ("answers:\n  - {question: q}", 3, 'missing key "answer"'),
        ("down:\n  - ollama\n  - olama", 4, 'did you mean "ollama"?'),
        ("kinds:\n  kev: ollama", 3, '"kev" is not a backend'),
        ("down: [helper]\ncapabilities: {a.b: '['}", 2, "(capability a.b: YAML inválido: "),
        ("root: nowhere", 2, "there is no folder"),
        ("daemon:\n  hub:\n    signals_dir: nowhere", 4, "there is no folder"),
        ("daemon:\n  backends:\n    v1: {url: 'http://a'}", 4, "nombre de backend inválido «v1»"),
        ("daemon:\n  backends:\n    a: {url: a}", 4, "la url del backend «a» no es http(s): a"),
        ("daemon:\n  backends:\n    a: {url: 'http://a', path: /..}", 4, "el path del backend «a» debe empezar por /"),
        ("daemon:\n  default_backend: a", 3, "default_backend «a» no figura entre los backends ni las rutas"),
        (BACKEND + "  routes:\n    ollama: []", 6, "la ruta «ollama» tiene el nombre de un backend"),
        (BACKEND + "  routes:\n    r: {members: []}", 6, "la ruta «r» no tiene miembros"),
        (BACKEND + "  routes:\n    r: [{backend: b, model: m}]", 6, "nombra el backend «b», que no existe"),
        (BACKEND + "  routes:\n    r: [{backend: ollama, model: ' '}]", 6, "el miembro «ollama» necesita un model"),
        (BACKEND + "  routes:\n    r: [{backend: ollama, model: m}]", 6, "solo tiene miembros en la nube"),
        (BACKEND.replace("cloud: true", "api_key_env: NOT_SET_ANYWHERE") + "forward: [ollama]", 5, "set the variable"),
        (f"capabilities:\n  a.b: '{manifest({'exec': {'command': ['x']}})}'\nforward: [helper]", 4, "is ever started"),
    ],
)
def test_a_problem_is_reported_with_its_file_and_line(service, tmp_path, text, line, message):
    path = write(tmp_path, {"jevalan.yaml": f"version: 1\n{text}"})
    with pytest.raises(MockServerError) as error:
        service.load_file(path)
    assert str(error.value).startswith(f"{path}:{line}: ")
    assert message in str(error.value)


def test_a_problem_in_the_daemons_own_file_names_that_file(service, project):
    write(project.parent, {"config.yaml": "\nflows_dir: flows"})
    with pytest.raises(MockServerError, match=r"config\.yaml:2: flows_dir: there is no folder"):
        service.load_file(project)


OLLAMA = "backends:\n  ollama:\n    url: http://127.0.0.1:1\n"


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (OLLAMA + "  two:\n", 4, "backends.two: missing field `url`"),
        (OLLAMA + "    timeout_ms: 5e3", 4, "invalid type: floating point `5000.0`, expected u64"),
        (OLLAMA + "    timeout_ms: 0500", 4, 'invalid type: string "0500", expected u64'),
        (OLLAMA + "    cloud:\n", 4, "invalid type: unit value, expected a boolean"),
        (OLLAMA + "routes:\n  r: [{backend: ollama, model: 3.5}]", 5, "in quotes if it reads as a number"),
        (OLLAMA + "routes:\n  r:\n    - {backend: ollama, model: m}\n    -\n", 6, "untagged enum RawRoute"),
        (OLLAMA + "routes:\n  r:\n", 5, "untagged enum RawRoute"),
        (OLLAMA + "hub: ~", 4, "invalid type: unit value, expected struct RawHub"),
        (OLLAMA + "sessions: {capture: some}", 4, "sessions.capture"),
        ("\ufeffdefault_backend: ollama\nhub: {}", 2, "the file starts with a byte-order mark"),
    ],
)
def test_the_daemons_own_file_is_refused_where_the_daemon_refuses_it(service, project, text, line, message):
    write(project.parent, {"config.yaml": text})
    with pytest.raises(MockServerError) as error:
        service.load_file(project)
    assert str(error.value).startswith(f"{project.with_name('config.yaml')}:{line}: ")
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "routes"),
    [
        ("", {}),
        ("backends: ~\r\nserver:\r\nroutes:\r\nhub: {allow_exec: ~}\r\n", {}),
        ("routes: {r: {members: [{backend: ollama, model: no}], note: 1}}", {"r": (("ollama", "no"),)}),
    ],
)
def test_the_daemons_own_file_is_taken_where_the_daemon_takes_it(service, tmp_path, text, routes):
    config = service.load_file(write(tmp_path, {"jevalan.yaml": "version: 1\ndaemon: c.yaml", "c.yaml": text})).config
    assert (list(config.backends), config.routes, config.allow_exec) == (["ollama"], routes, False)


def test_a_folder_is_an_unreadable_flow_and_a_name_that_is_not_utf8_is_none(service, tmp_path):
    files = {"jevalan.yaml": "version: 1", "config/flows/d.yaml/x": "", os.fsdecode(b"config/flows/\xff.yaml"): ""}
    assert service.load_file(write(tmp_path, files)).warnings() == [
        "flow d: no se puede leer d.yaml: Is a directory (os error 21); "
        'if it is invalid on purpose, add to the fixtures: allow_invalid: {flows: ["d"]}'
    ]
