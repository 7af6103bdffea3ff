import re

import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator
from schemathesis.checks import CHECKS, load_all_checks

from mockserver.bundled import CONTRACTS
from mockserver.conformance.generated import is_excused
from mockserver.control.contract import control_contract
from mockserver.documents.yamltree import load_bundled
from mockserver.services import DEFINITIONS
from tests.conformance.support import dialect

NAMES = ["evoai", "jevalan", "control"]


def contract(name):
    return control_contract(DEFINITIONS.values()) if name == "control" else dialect(name).contract


@pytest.mark.parametrize("name", NAMES)
def test_the_contract_is_valid_openapi(name):
    # The control contract is spread over several files, and is served as one.
    document = contract(name).document if name == "control" else load_bundled(CONTRACTS / f"{name}.yaml")
    assert [error.message for error in OpenAPIV31SpecValidator(document).iter_errors()] == []


@pytest.mark.parametrize("name", NAMES)
def test_each_exception_names_a_check_and_excuses_only_some_replies(name):
    load_all_checks()
    operations = contract(name).operations.values()
    entries = [(each, *entry) for each in operations for entry in each.spec.get("x-check-exceptions", {}).items()]
    assert entries
    for operation, check, entry in entries:
        assert check in CHECKS.get_all_names()
        assert entry["reason"]
        assert re.match(r"\^[45]", entry["reply"])
        assert not is_excused(operation, check, 500, b"crashed")


def test_an_exception_does_not_excuse_another_refusal():
    operation = contract("evoai").operations["createTextDocument"]
    check = "positive_data_acceptance"
    assert is_excused(operation, check, 400, b'{"details":{"chunking.overlap":"-"}}')
    assert not is_excused(operation, check, 400, b'{"details":{"name":"-"}}')
