import json

import pytest

from mockserver.cli import main
from tests.services.jevalan.support import Api, flow, manifest, rule
from tests.support import ROOT, http

PROJECT = {
    "jevalan.yaml": "version: 1\ndaemon: config.yaml",
    "config.yaml": "default_backend: ollama",
    "config/flows/mine.yaml": flow(rule("signals.on")) + " # señal",
    "config/signals/on.yaml": "{type: rule, when: true}",
    "config/capabilities/a.b.yaml": manifest({"flow": "mine"}, input_schema={"$file": "in.json"}),
    "config/capabilities/in.json": '{"type": "string"}',
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in PROJECT.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


def test_a_bundle_is_ready_to_be_put(project, mockserver, capsysbinary):
    assert main(["bundle", "jevalan.yaml", str(ROOT / "fixtures/evoai.yaml")]) == 0
    bundle = capsysbinary.readouterr().out
    assert list(json.loads(bundle)) == ["jevalan", "evoai"]
    with mockserver.new_sandbox() as sandbox:
        url = f"{sandbox.control_url}/sandboxes/{sandbox.name}/fixtures"
        assert http().put(url, content=bundle).status_code == 204
        assert Api(sandbox.jevalan.url).hub("a.b", "text")["trace"]["path"][0]["signals"] == {"on": True}

    (project / "all.json").write_bytes(bundle)
    assert main(["check", "all.json"]) == 0
    assert capsysbinary.readouterr().out == b"all.json, read as a bundle: ok\n"
    assert main(["bundle", "all.json"]) == 2


@pytest.mark.parametrize(("name", "text"), [("config/flows/bad.yaml", "start: ["), ("jevalan.yaml", "version: 2")])
def test_nothing_is_printed_for_fixtures_with_a_problem(project, capsys, name, text):
    (project / name).write_text(text)
    assert main(["bundle", "jevalan.yaml"]) == 1
    printed = capsys.readouterr()
    assert (printed.out, printed.err.partition(":")[0]) == ("", name)


@pytest.mark.parametrize("files", [["jevalan.yaml", "jevalan.yaml"], ["config.yaml"], ["missing.yaml"]])
def test_bad_usage(project, capsys, files):
    assert (main(["bundle", *files]), capsys.readouterr().out) == (2, "")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"evoai": {"version": 1,\n"workspaces": null}}', 'all.json:2: evoai.workspaces: null is not of type "array"'),
        ('\ufeff{"evoai": {"version": 1}}', "it must be plain JSON"),
    ],
)
def test_check_passes_no_bundle_that_the_server_would_refuse(project, capsys, text, problem):
    (project / "all.json").write_text(text, encoding="utf-8")
    assert main(["check", "all.json"]) == 1
    assert problem in capsys.readouterr().out
