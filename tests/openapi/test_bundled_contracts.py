"""The files of `contracts/`, which people also give to other tools."""

import json

import pytest
import yaml

from mockserver.bundled import CONTRACTS
from mockserver.documents.yamltree import load_bundled
from mockserver.openapi.references import bundled_contract


@pytest.mark.parametrize("path", sorted(CONTRACTS.glob("*.yaml")), ids=lambda path: path.name)
def test_a_yaml_1_1_reader_gets_the_same_data(path):
    # Compared as text, because in Python 1 == 1.0 == True.
    assert repr(yaml.safe_load(path.read_bytes())) == repr(load_bundled(path))


def test_a_contract_in_another_folder_names_its_neighbours(tmp_path):
    (tmp_path / "a.yaml").write_text(json.dumps({"name": {"$ref": "b.yaml#/name"}}))
    (tmp_path / "b.yaml").write_text(json.dumps({"name": {"$ref": "#/text"}, "text": {"type": "string"}}))
    assert bundled_contract(tmp_path / "a.yaml") == {"name": {"type": "string"}}
