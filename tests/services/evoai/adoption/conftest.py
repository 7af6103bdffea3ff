from contextlib import ExitStack

import pytest

from mockserver import MockServer
from tests.services.evoai.adoption.support import COLLECTIONS, LIBRARIES, callers, write_contract


@pytest.fixture(scope="package")
def servers(tmp_path_factory):
    bindings = tmp_path_factory.mktemp("libraries") / "bindings.yaml"
    bindings.write_text("version: 1\nevents: bundled\n")
    libraries = {"evoai_contract": LIBRARIES, "evoai_bindings": bindings}
    with MockServer(evoai_contract=COLLECTIONS) as first, MockServer(**libraries) as second:
        yield {"collections": first, "libraries": second}


@pytest.fixture
def serve(tmp_path):
    """Starts a server on a small contract, and gives it with its two callers. It is verified after the test."""
    with ExitStack() as servers:

        def serve(operations, bindings=""):
            (tmp_path / "b.yaml").write_text(bindings if bindings.startswith("version") else f"version: 1\n{bindings}")
            contract = write_contract(tmp_path, operations)
            server = servers.enter_context(MockServer(evoai_contract=contract, evoai_bindings=tmp_path / "b.yaml"))
            return server, *callers(server)

        yield serve


def fresh(server):
    server.start_from(keep_problems=False)
    server.strict = True
    yield server
    server.verify()


@pytest.fixture
def collections(servers):
    yield from fresh(servers["collections"])


@pytest.fixture
def libraries(servers):
    yield from fresh(servers["libraries"])
