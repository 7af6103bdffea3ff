import pytest
from helpdesk import services


@pytest.fixture(scope="session", autouse=True)
def close_clients():
    yield
    for client in (services.agent, services.knowledge, services.jevalan):
        client.close()
