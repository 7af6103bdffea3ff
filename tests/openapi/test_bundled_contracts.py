"""The files of `contracts/`, which people also give to other tools."""

import json
from typing import get_args

import pytest
import yaml

from mockserver.bundled import CONTRACTS
from mockserver.documents.yamltree import load_bundled
from mockserver.openapi.contract import Action, Contract
from mockserver.openapi.references import bundled_contract


@pytest.mark.parametrize("path", sorted(CONTRACTS.glob("*.yaml")), ids=lambda path: path.name)
def test_a_yaml_1_1_reader_gets_the_same_data(path):
    # Compared as text, because in Python 1 == 1.0 == True.
    assert repr(yaml.safe_load(path.read_bytes())) == repr(load_bundled(path))


def test_a_contract_in_another_folder_names_its_neighbours(tmp_path):
    (tmp_path / "a.yaml").write_text(json.dumps({"name": {"$ref": "b.yaml#/name"}}))
    (tmp_path / "b.yaml").write_text(json.dumps({"name": {"$ref": "#/text"}, "text": {"type": "string"}}))
    assert bundled_contract(tmp_path / "a.yaml") == {"name": {"type": "string"}}


@pytest.mark.parametrize("name", ["evoai", "jevalan"])
def test_each_operation_says_what_it_is_and_each_id_is_named_after_a_kind(name):
    operations = Contract(bundled_contract(CONTRACTS / f"{name}.yaml")).operations.values()
    assert [each.id for each in operations if not each.kind or each.action not in get_args(Action)] == []
    ids = {parameter for each in operations for parameter in each.path_schemas if each.takes_uuid(parameter)}
    assert ids <= {each.kind.replace(" ", "_") + "_id" for each in operations}
