import pytest
from helpers import added, create


@pytest.fixture(scope="package")
def package_data(mockserver_session):
    assert added(mockserver_session.evoai) == []
    base = create(mockserver_session.evoai, "Package")
    mockserver_session.evoai.reply("From the package")
    yield base
    assert added(mockserver_session.evoai) == ["Package"]
