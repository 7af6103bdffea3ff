"""A wider fixture that is first asked for in the middle of a module. The cases run in this order."""

import pytest
from helpers import added, ask, create, get


@pytest.mark.expect("failed", "GET /v1/tag ")
def test_the_first_to_reach_the_fake(request):
    get(request.getfixturevalue("evoai"), "/tag")


@pytest.fixture(scope="module")
def module_data(request):
    evoai = request.getfixturevalue("mockserver_session").evoai
    evoai.reply("From the module")
    return create(evoai, "Module")


def test_before(evoai, module_data):
    assert added(evoai) == ["Module"]
    create(evoai, "Left over")


def test_the_first_to_ask(evoai, module_data, package_data):
    found = [get(evoai, f"/knowledge-bases/{base}")["name"] for base in (module_data, package_data)]
    assert found == added(evoai) == ["Module", "Package"]
    assert ask(evoai) == "From the module"
