"""What a test does to its own process must not reach the fake."""

import asyncio
import multiprocessing
import subprocess
import sys
import time
from unittest.mock import AsyncMock

import httpx2
import pytest

from tests.support import DEADLINE, ROOT, Caller, http, raw_socket
from tests.wire import patched_tour


def test_patches_that_begin_after_the_imports_are_never_called(mockserver, sidecar):
    patched_tour.tour(mockserver)
    assert patched_tour.tour_under_patches(sidecar.control_url) == []


@pytest.mark.parametrize("patches", ["patches", "gevent"])
def test_patches_that_begin_before_the_first_import_are_never_called(sidecar, patches):
    words = [sys.executable, patched_tour.__file__, patches, sidecar.control_url]
    result = subprocess.run(words, capture_output=True, text=True, cwd=ROOT, timeout=DEADLINE * 2)
    assert (result.stdout, result.stderr) == ("[]\n", "")


def test_a_delay_still_delays_when_sleep_is_patched(evoai, agent, monkeypatch):
    monkeypatch.setattr(asyncio, "sleep", AsyncMock())
    evoai.delay(3600, on="getAgent")
    with pytest.raises(httpx2.ReadTimeout):
        agent.request("GET", "/agent", timeout=httpx2.Timeout(DEADLINE, read=0.05))
    evoai.wait_for("getAgent", done=True)
    asyncio.sleep.assert_not_called()


def test_the_clock_ignores_a_patched_time(mockserver, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 5.0)
    assert mockserver.clock.now().year > 2020


@pytest.fixture
def fork():
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("this system cannot fork")
    return multiprocessing.get_context("fork")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_uses_the_parents_fake(sandbox, fork):
    def child():
        Caller(sandbox.evoai.url, sandbox.evoai.agent_key).chat()
        assert httpx2.Client(transport=sandbox.transport(httpx2)).get(f"{sandbox.jevalan.url}/healthz").text == "ok"
        with sandbox.new_sandbox() as own:
            assert http().get(f"{own.jevalan.url}/healthz").text == "ok"

    process = fork.Process(target=child, daemon=True)
    process.start()
    process.join(DEADLINE)
    assert (process.exitcode, len(sandbox.journal)) == (0, 2)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_living_child_keeps_no_connection_and_no_port_open(sandbox, fork):
    finished = fork.Event()
    with raw_socket(sandbox.jevalan.url) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        assert connection.recv(1000).endswith(b"ok")
        process = fork.Process(target=finished.wait, daemon=True)
        process.start()
        try:
            sandbox.jevalan.fail("connection_reset", times=1)
            connection.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
            with pytest.raises(ConnectionResetError):
                connection.recv(1000)
            with sandbox.jevalan.fail("connection_refused"), pytest.raises(ConnectionRefusedError):
                raw_socket(sandbox.jevalan.url)
            assert http().get(f"{sandbox.jevalan.url}/healthz").text == "ok"
        finally:
            finished.set()
            process.join()
