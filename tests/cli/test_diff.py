"""`mockserver diff`, on the bundled contract and a recording of real tests."""

import json
import re
import subprocess
import sys

import pytest

from mockserver.bundled import CONTRACTS
from mockserver.cli import main
from mockserver.documents.yamltree import load_bundled
from tests.support import ROOT, environment

OLD = CONTRACTS / "evoai.yaml"
SUITE = """
import httpx

def call(evoai, key, method, path, **options):
    httpx.request(method, evoai.url + path, headers={"Authorization": f"Bearer {key}"}, **options).raise_for_status()

def test_listing(evoai):
    call(evoai, evoai.kb_key, "GET", "/knowledge-bases")

def test_stream(evoai):
    call(evoai, evoai.agent_key, "POST", "/chat", json={"query": "a", "user": "anna", "response_mode": "streaming"})

def test_upload(evoai):
    call(evoai, evoai.agent_key, "POST", "/files", data={"user": "anna"}, files={"file": ("a.txt", b"a")})
"""


@pytest.fixture(scope="module")
def usage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("usage")
    (folder / "test_app.py").write_text(SUITE)
    words = [sys.executable, "-m", "pytest", "-p", "mockserver", "--mockserver-record", "usage.har"]
    variables = environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", NO_PROXY="127.0.0.1")
    subprocess.run(words, cwd=folder, env=variables, check=True)
    return folder / "usage.har"


@pytest.fixture
def new():
    return json.loads(json.dumps(load_bundled(OLD)))


@pytest.fixture
def diff(new, tmp_path, capsys):
    def run(*options):
        (tmp_path / "new.json").write_text(json.dumps(new))
        return main(["diff", str(OLD), str(tmp_path / "new.json"), *map(str, options)]), capsys.readouterr().out

    return run


def schema(document, name):
    return document["components"]["schemas"][name]


def test_the_same_contract(diff, usage):
    assert diff("--all") == (0, "No change would break a client.\n")
    assert diff("--usage", usage) == (0, "No change would break this traffic.\n")


def test_the_manuals_example(diff, new, usage):
    listing = new["paths"]["/v1/knowledge-bases"]["get"]
    limit = new["components"]["parameters"]["limit"]
    listing["parameters"] = [each for each in listing["parameters"] if not each.get("$ref", "").endswith("/limit")]
    listing["parameters"].append(limit | {"schema": limit["schema"] | {"maximum": 50}})
    renamed = json.loads(json.dumps(schema(new, "KnowledgeBase")).replace('"name"', '"title"'))
    schema(new, "KnowledgeBasePage")["properties"]["items"]["items"] = renamed
    whole, used = re.findall(r"```text\n(.*?)```", (ROOT / "docs" / "diff.md").read_text(encoding="utf-8"), re.S)
    assert diff() == (1, whole)
    assert diff("--usage", usage) == (1, used)
    assert "  (harmless) reply 200: items[].title: is new" in diff("--all")[1]


def test_changes_that_the_traffic_does_not_touch(diff, new, usage):
    del new["paths"]["/v1/agent"], schema(new, "Message")["properties"]["answer"]
    schema(new, "ChatRequest")["properties"]["response_mode"]["enum"].remove("blocking")
    del schema(new, "ChatRequest")["properties"]["response_mode"]["default"]
    assert diff()[0] == 1
    assert diff("--usage", usage)[0] == 0


def test_a_request_an_event_and_a_form_name_their_tests(diff, new, usage):
    schema(new, "ChatRequest")["required"].append("inputs")
    new["paths"]["/v1/uploads"] = new["paths"].pop("/v1/files")
    frames = json.dumps(schema(new, "Frame"))
    new["components"]["schemas"]["Frame"] = {"anyOf": [json.loads(frames), {"type": "string"}]}
    status, output = diff("--usage", usage)
    assert status == 1
    assert "  request: inputs: became required\n      test_app.py::test_stream\n" in output
    assert "  reply 200 event: may now be a string\n      test_app.py::test_stream\n" in output
    assert "POST /v1/files\n  moved to POST /v1/uploads\n      test_app.py::test_upload\n" in output
    assert "test_listing" not in output


def test_a_recording_of_another_service_is_refused(usage, capsys):
    other = str(CONTRACTS / "jevalan.yaml")
    assert main(["diff", other, other, "--usage", str(usage)]) == 2
    assert "none of its requests calls an operation of the old contract" in capsys.readouterr().err


def test_what_was_not_understood_fails(diff, new, usage):
    schema(new, "ChatRequest")["properties"]["query"]["contentEncoding"] = "base64"
    for options, whom in (((), "a client"), (("--usage", usage), "this traffic")):
        status, output = diff(*options)
        assert '  (not judged) request: query: contentEncoding is now "base64"; it was unset\n' in output
        assert (status, output.splitlines()[-1]) == (1, f"1 change could not be judged, and may break {whom}.")


@pytest.mark.parametrize("item", [{"get": {"parameters": [{"name": "a"}]}}, {"$ref": "#/nothing"}])
def test_what_could_not_be_read_fails_even_if_it_has_not_changed(new, tmp_path, capsys, item):
    new["paths"]["/v1/broken"] = item
    (tmp_path / "api.json").write_text(json.dumps(new))
    assert main(["diff", str(tmp_path / "api.json"), str(tmp_path / "api.json")]) == 1
    output = capsys.readouterr().out
    assert "(not judged) could not be read: " in output
    assert "No change" not in output


def test_a_shared_change_names_only_the_operations_that_the_traffic_calls(diff, new, usage):
    del schema(new, "KnowledgeBase")["properties"]["name"]
    assert diff()[1].count("was removed") == 1
    assert "POST /v1/knowledge-bases" in diff()[1]
    assert diff("--usage", usage)[1].startswith("GET /v1/knowledge-bases\n  reply: KnowledgeBase.name: was removed\n")
