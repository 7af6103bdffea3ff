import pytest

from tests.services.jevalan.support import Api


@pytest.fixture
def api(jevalan):
    return Api(jevalan.url)
