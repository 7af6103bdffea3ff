import pytest

from mockserver import MockServer
from tests.services.evoai.adoption.support import COLLECTIONS, LIBRARIES


@pytest.fixture(scope="package")
def servers():
    with MockServer(evoai_contract=COLLECTIONS) as first, MockServer(evoai_contract=LIBRARIES) as second:
        yield {"collections": first, "libraries": second}


def fresh(server):
    server.reset()
    server.strict = True
    yield server
    server.verify()


@pytest.fixture
def collections(servers):
    yield from fresh(servers["collections"])


@pytest.fixture
def libraries(servers):
    yield from fresh(servers["libraries"])
