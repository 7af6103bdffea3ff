import pytest

from tests.jevalan.support import Api


@pytest.fixture
def api(jevalan):
    return Api(jevalan.url)
