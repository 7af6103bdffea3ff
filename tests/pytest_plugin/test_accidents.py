"""Accidents that show only over a whole run: a client that never reaches the fake, and requests that come late."""

import pytest

from tests.pytest_plugin.inner import run_pytest

GUARD = """
import pytest
from tests.support import http

def allows(url):
    try:
        return http().get(f"{url}/healthz").is_success
    except Exception:
        return False

@pytest.fixture(scope="module")
def scripted(mockserver_session):
    mockserver_session.jevalan.answer("destructive", 0.9)

@pytest.fixture(scope="module", autouse=True)
def everywhere(mockserver_session):
    mockserver_session.jevalan.answer("destructive", 0.1)

def test_down(jevalan):
    jevalan.fail("connection_refused")
    assert not allows(URL)

def test_scripted(scripted, mockserver_session):
    jevalan = mockserver_session.jevalan
    allows(URL)

def test_on_purpose(mockserver):
    mockserver.jevalan.fail("connection_refused", optional=True)

def test_taken_back(mockserver):
    for error in (503, "connection_refused"):
        mockserver.jevalan.fail(error).remove()

def test_unrelated():
    pass
"""


def test_a_test_of_a_failure_fails_if_no_client_has_the_url(run_here, where):
    result = run_here(GUARD.replace("URL", '"no-such-scheme://"'), *where)
    result.assert_outcomes(failed=2, passed=3)
    result.stdout.fnmatch_lines(["*nothing in this run has read jevalan.url*optional=True"] * 2)
    result.stdout.fnmatch_lines(["*tests took the fixture jevalan, but jevalan got no request in this run*"])


def test_it_passes_with_the_right_url(run_here, where):
    result = run_here(GUARD.replace("URL", "jevalan.url"), *where)
    result.assert_outcomes(passed=5)
    result.stdout.no_fnmatch_line("*got no request*")


LATE = """
import threading
import pytest
from tests.support import http

go, threads = threading.Event(), []

def send_later(evoai):
    url, headers = evoai.url + PATH, {"Authorization": f"Bearer {evoai.kb_key}"}
    threads.append(threading.Thread(target=lambda: go.wait() and http().get(url, headers=headers)))
    threads[-1].start()

@pytest.mark.mockserver(strict=STRICT)
def test_a_starts_work(evoai):
    send_later(evoai)

def test_b_does_not_use_the_fake():
    go.set()
    threads[-1].join()
    go.clear()

@pytest.mark.mockserver(strict=STRICT)
def test_c_is_the_last(evoai, request):
    send_later(evoai)
    request.session.addfinalizer(go.set)
"""


def late(path="/tag", strict=True):
    return LATE.replace("PATH", repr(path)).replace("STRICT", repr(strict))


def test_a_late_wrong_request_fails_the_run(run_here, where):
    result = run_here(late(), *where)
    result.assert_outcomes(passed=3)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(
        [f"after *::{test}: a mistake in #1 * GET /v1/tag *" for test in ("test_a_starts_work", "test_c_is_the_last")]
    )


@pytest.mark.parametrize("source", [late(path="/tags"), late(strict=False)], ids=["right", "not strict"])
def test_a_late_request_that_is_right_or_allowed_passes(run_here, where, source):
    assert run_here(source, *where).ret == pytest.ExitCode.OK


def test_a_poller_that_outlives_its_key_does_not_fail_the_run(run_here, where):
    source = """
from contextlib import ExitStack
import pytest
from tests.pytest_plugin.cases.helpers import OWN_DATA, polling

leaks, handles = ExitStack(), []

@pytest.mark.mockserver(evoai=OWN_DATA)
def test_leaves_a_poller(evoai):
    leaks.enter_context(polling(f"{evoai.url}/tags", evoai.kb_key))
    evoai.wait_for("listTags", done=True)

def test_takes_its_key_away(evoai):
    handles.append(evoai)

def test_does_not_use_the_fake():
    with leaks:
        handles[0].wait_for("listTags", times=handles[0].count() + 1, done=True)
"""
    assert run_here(source, *where).ret == pytest.ExitCode.OK


def test_a_worker_reports_its_late_requests(tmp_path):
    (tmp_path / "test_inner.py").write_text(
        late().replace("from tests.support import http", "from httpx import Client as http")
    )
    result = run_pytest(tmp_path, "-p", "xdist", "-n", "1")
    assert (result.returncode, result.stdout.count("a mistake in #1")) == (1, 2), result.stdout


def test_a_refused_connection_must_be_tried_over_the_transport(run_here, where):
    source = """
import httpx, pytest
from websockets.sync.client import connect

@pytest.fixture(scope="module")
def client(mockserver_session):
    return httpx.Client(transport=mockserver_session.transport(httpx), base_url=mockserver_session.jevalan.url)

def test_tried(jevalan, client):
    jevalan.fail("connection_refused")
    pytest.raises(httpx.ConnectError, client.get, "/healthz")

def test_by_a_socket(jevalan):
    jevalan.fail("connection_refused")
    pytest.raises(httpx.ConnectError, httpx.get, jevalan.url, verify=False)

def test_by_a_websocket(jevalan, client):
    url = jevalan.url.replace("http", "ws") + "/events"
    with connect(url), jevalan.fail("connection_refused"):
        pytest.raises(OSError, connect, url)

def test_untried(jevalan, client):
    jevalan.fail("connection_refused")

def test_untried_in_another_sandbox(mockserver, client):
    mockserver.new_sandbox().jevalan.fail("connection_refused")

def test_untried_with_a_later_transport(jevalan, mockserver):
    jevalan.fail("connection_refused")
    mockserver.transport(httpx)
"""
    result = run_here(source, *where)
    result.assert_outcomes(passed=3, failed=3)
    result.stdout.fnmatch_lines(["FAILED *::test_untried *", "FAILED *::test_untried_with_a_later_transport*"])
