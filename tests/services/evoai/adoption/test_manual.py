"""The examples of docs/vendor-contract.md run, with a contract of ours in place of the vendor's."""

import re
import shlex
import shutil

import pytest

from mockserver.cli import main
from mockserver.documents.document import UserDocument
from mockserver.documents.schema import Schema
from mockserver.openapi.references import bundled_contract
from tests.services.evoai.adoption.support import COLLECTIONS
from tests.support import ROOT, Sidecar

PAGE = (ROOT / "docs/vendor-contract.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGE, re.M | re.S)


def test_the_commands_succeed_in_their_order(tmp_path, monkeypatch):
    for name in ("evo-ai-api.yaml", "new-api.yaml"):
        shutil.copy(COLLECTIONS, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    commands = [shlex.split(line, comments=True)[1:] for block in blocks("sh") for line in block.splitlines()]
    for name, *arguments in commands:
        if name == "serve":
            with Sidecar(*arguments) as sidecar:
                assert "/collections" in sidecar.banner
        elif name != "conform":  # test_conform.py runs that one
            assert main([name, *arguments]) == 0
    assert (tmp_path / "new-bindings.yaml").read_text(encoding="utf-8").count("listKnowledgeBases") == 1


@pytest.mark.parametrize("block", blocks("yaml"), ids=range(len(blocks("yaml"))))
def test_the_bindings_fit_their_format(block, tmp_path):
    file = tmp_path / "bindings.yaml"
    file.write_text(block, encoding="utf-8")
    assert UserDocument.read(file, Schema(bundled_contract("evoai-bindings.yaml"))).data["version"] == 1
