"""The examples of docs/vendor-contract.md run, with a contract of ours in place of the vendor's."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from textwrap import indent

import pytest
import yaml

from mockserver import MockServer
from mockserver.cli import main
from mockserver.documents.document import UserDocument
from mockserver.documents.schema import Schema
from mockserver.openapi.references import bundled_contract
from tests.services.evoai.adoption.support import LIBRARIES
from tests.support import ROOT

PAGE = (ROOT / "docs/vendor-contract.md").read_text(encoding="utf-8")
# Nothing in them is as in the bundled contract.
REAL_EVENTS = """version: 1
events: |
  event: delta
  data: {"dialog": "d", "token": "Hel"}

  event: finished
  data: {"dialog": "d", "message_id": "m", "citations": [{"document_name": "a.md", "excerpt": "b"}]}
"""
SUITE = """import json

from tests.support import Caller


def test_a_streamed_answer(evoai):
    evoai.reply("Two days.", sources=["delivery.md"])
    reply = Caller(evoai.url, evoai.agent_key).request(
        "POST", "/chat/stream", json={"phrase": "Сколько стоит доставка?"}, headers={"X-Client-Id": "anna"}
    )
    *pieces, end = (json.loads(line[5:]) for line in reply.text.splitlines() if line.startswith("data:"))
    assert "".join(each["token"] for each in pieces) == "Two days."
    assert end["citations"][0]["document_name"] == "delivery.md"


def test_a_new_library(evoai):
    kb = Caller(evoai.url, evoai.kb_key)
    made = kb.post("/libraries", caption="Prices")
    assert kb.get("/libraries/" + made["uuid"])["caption"] == "Prices"


def test_the_pages_example(evoai):
EXAMPLE
    assert Caller(evoai.url, evoai.agent_key).get("/bot/limits") == {"credits_left": 3}
    assert not evoai.documents(base)[0].chunks[0].enabled
"""


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGE, re.M | re.S)


def words(text):
    return {tuple(line.split()) for line in text.splitlines()}


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    folder.mkdir()
    for name in ("evo-ai-api.yaml", "new-api.yaml"):
        shutil.copy(LIBRARIES, folder / name)
    (folder / "pytest.ini").write_text(blocks("ini")[0])
    suite = SUITE.replace("EXAMPLE", indent(blocks("python")[0], "    "))
    (folder / "test_client.py").write_text(suite, encoding="utf-8")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    return folder


@pytest.fixture
def service(tmp_path, monkeypatch):
    """A second fake in the role of the real service."""
    (tmp_path / "real.yaml").write_text(REAL_EVENTS)
    with MockServer(evoai_contract=LIBRARIES, evoai_bindings=tmp_path / "real.yaml", seed=7, strict=False) as server:
        monkeypatch.setenv("EVOAI_AGENT_KEY", server.evoai.agent_key)
        monkeypatch.setenv("EVOAI_KB_KEY", server.evoai.kb_key)
        server.evoai.respond({"credits_left": 3}, on="GET /v1/bot/limits")
        yield server


@pytest.mark.skipif(not shutil.which("curl"), reason="the first command is curl")
def test_four_commands_lead_from_the_file_to_a_suite_that_agrees_with_a_server(project, service, capsys):
    save, adopt, test, replay, *later = (
        shlex.split(os.path.expandvars(line).replace("https://HOST/v1", service.evoai.url))
        for block in blocks("sh")
        for line in block.replace("\\\n", "").splitlines()
    )
    subprocess.run(save, check=True)

    assert main(adopt[1:]) == 0
    report = capsys.readouterr().err
    assert words(blocks("text")[0]) <= words(report)
    assert "курьер" in (project / "stream.txt").read_text(encoding="utf-8")
    assert "курьер" not in (project / "bindings.yaml").read_text(encoding="utf-8")

    tests = subprocess.run([sys.executable, "-m", *test], capture_output=True, text=True, check=False)
    assert (tests.returncode, "3 passed" in tests.stdout) == (0, True), tests.stdout

    assert main([*replay[1:], "--rate", "10000", "--json", "report.json"]) == 0, capsys.readouterr().out
    results = json.loads((project / "report.json").read_text(encoding="utf-8"))["results"]
    passed = [each["name"].rpartition("::")[2] for each in results if each["status"] == "passed"]
    assert sorted(passed) == ["test_a_new_library", "test_a_streamed_answer", "test_the_pages_example"]

    assert [main(each[1:]) for each in later] == [0, 0]
    old, new = (yaml.safe_load((project / name).read_bytes()) for name in ("bindings.yaml", "new-bindings.yaml"))
    assert new == old


@pytest.mark.parametrize("block", blocks("yaml"), ids=range(len(blocks("yaml"))))
def test_the_bindings_fit_their_format(block, tmp_path):
    file = tmp_path / "bindings.yaml"
    file.write_text(block, encoding="utf-8")
    assert UserDocument.read(file, Schema(bundled_contract("evoai-bindings.yaml"))).data["version"] == 1
