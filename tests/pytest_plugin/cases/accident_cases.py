"""Accidents of a single test, each beside its correct twin. The cases may run in any order."""

import httpx
import pytest
from helpers import ask, get
from hypothesis import assume, example, given, settings, strategies

expect = pytest.mark.expect


@pytest.mark.parametrize("tries", [True, pytest.param(False, marks=expect("failed", "never fired", "optional=True"))])
def test_a_refused_connection_under_a_prefix(mockserver, tries):
    jevalan = mockserver.new_sandbox(own_ports=False).jevalan
    jevalan.fail("connection_refused")
    url = f"{jevalan.url}/healthz"
    if tries:
        with pytest.raises(httpx.TransportError):
            httpx.get(url, verify=False)


def test_a_refused_connection_on_a_port_cannot_be_counted(jevalan):
    jevalan.fail("connection_refused")
    with pytest.raises(httpx.ConnectError):
        httpx.get(jevalan.url, verify=False)


@expect("failed", "disconnect found no WebSocket", "optional=True")
def test_a_disconnect_that_drops_nothing(jevalan):
    jevalan.disconnect()


def test_a_disconnect_that_need_not(jevalan):
    assert jevalan.disconnect(optional=True) == 0


@pytest.fixture
def asserts_a_refusal(evoai):
    yield
    evoai.assert_called(status=401)


def test_a_mistake_that_a_teardown_asserts(evoai, asserts_a_refusal):
    get(evoai, "/tags", "wrong")


@expect("failed", "GET /v1/tag ")
def test_a_teardown_excuses_only_what_it_asserts(evoai, asserts_a_refusal):
    get(evoai, "/tags", "wrong")
    get(evoai, "/tag")


@pytest.mark.parametrize("is_late", [False, pytest.param(True, marks=expect("failed", "call assume before"))])
@settings(max_examples=3, database=None, deadline=None, derandomize=True)
@given(name=strategies.sampled_from("ab"))
@example(name="a")
def test_assume(mockserver_session, is_late, name):
    mockserver_session.reset()
    assume(is_late or name != "a")
    mockserver_session.evoai.reply(name)
    assume(name != "a")
    assert ask(mockserver_session.evoai) == name
