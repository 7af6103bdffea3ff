"""The module's data has ended, and the package's has not."""

import pytest
from helpers import OWN_DATA, added, ask, get, names


def test_the_wider_fixture_outlasts_the_module(evoai, package_data):
    assert get(evoai, f"/knowledge-bases/{package_data}")["name"] == "Package"
    assert (added(evoai), ask(evoai)) == (["Package"], "From the package")


@pytest.fixture(scope="module")
def late(mockserver_session):
    mockserver_session.evoai.add_knowledge_base("Late")


@pytest.mark.mockserver(evoai=OWN_DATA)
class TestMarked:
    def test_before(self, evoai):
        assert names(evoai) == ["Own"]

    def test_a_late_fixture_stays_beneath_the_marker(self, evoai, late):
        assert names(evoai) == ["Own"]


def test_after_the_marker(evoai):
    assert added(evoai) == ["Late", "Package"]
