"""The server inside a user's process."""

import logging
import os
import subprocess
import sys
import time
from importlib.machinery import SourceFileLoader

import freezegun
import pytest
import time_machine
from websockets.sync.client import connect

from mockserver import MockServer, MockServerError
from mockserver.server import Server
from mockserver.services.evoai.service import EvoAIService
from mockserver.settings import FREE_PORTS, Settings
from mockserver.wire.listener import AbsentListener
from tests.support import DEADLINE, ROOT, Caller, environment, raw_socket


def test_two_servers_get_ports_and_seeds_of_their_own():
    with MockServer(seed=1) as first, MockServer(seed=2) as second, MockServer(seed=1) as third:
        ids = [
            Caller(server.evoai.url, "evo_kb_test").post("/tags", name="a")["id"] for server in (first, second, third)
        ]
    assert ids[0] == ids[2] != ids[1]


@pytest.mark.skipif(sys.platform != "linux", reason="counts descriptors in /proc")
def test_stopping_ends_the_thread_the_streams_and_the_sockets(mockserver):
    others, descriptors = set(sys._current_frames()), len(os.listdir("/proc/self/fd"))
    with MockServer() as server:
        (thread,) = set(sys._current_frames()) - others
        server.evoai.fail("stream_stall", on="sendMessage")
        with Caller(server.evoai.url, "evo_agent_test").stream():
            server.stop()
    give_up = time.monotonic() + DEADLINE
    while thread in sys._current_frames():  # `stop` returns just before the thread's last line
        assert time.monotonic() < give_up
    assert len(os.listdir("/proc/self/fd")) <= descriptors
    with pytest.raises(MockServerError, match="has stopped"):
        server.reset()


@pytest.mark.parametrize("travel", [freezegun.freeze_time, lambda to: time_machine.travel(to, tick=False)])
def test_it_works_while_the_process_time_is_frozen(travel):
    with travel("2020-01-01T00:00:00Z"), MockServer() as server:
        server.evoai.delay(0.001, on="sendMessage")
        assert Caller(server.evoai.url, "evo_agent_test").chat()["created_at"] == "2020-01-01T00:00:00Z"
        with pytest.raises(AssertionError, match="found 0"):
            server.evoai.wait_for("getAgent", timeout=0.001)


def test_no_request_reaches_the_users_log_handlers(jevalan, caplog):
    caplog.set_level(logging.DEBUG, logger="uvicorn")
    with connect(f"ws{jevalan.url[4:]}/events?token=real", sock=raw_socket(jevalan.url), close_timeout=0.1) as socket:
        socket.recv()
    assert "/events" not in caplog.text


def test_a_handler_without_an_operation_stops_start_up():
    contract = EvoAIService().contract
    with pytest.raises(MockServerError, match="getAgent, spare"):
        contract.require_handlers({*contract.operations, "spare"} - {"getAgent"})


def test_each_control_operation_has_a_handler():
    server = Server(Settings(ports=FREE_PORTS), listener_type=AbsentListener)
    operations = server.control.api.contract.operations.values()
    assert len({server.control.api.handler_of(each) for each in operations}) > 50


def test_a_suite_imports_only_the_service_and_the_features_that_it_uses(pytester):
    pytester.makepyfile("""
        import sys, httpx

        def test_tags(evoai):
            evoai.add_knowledge_base("Prices")
            httpx.get(f"{evoai.url}/tags", headers={"Authorization": f"Bearer {evoai.kb_key}"}, verify=False)
            evoai.assert_called("listTags")

        def test_imports(evoai):
            unused = ("starlette", "control.recording", "evoai.adoption", "evoai.variations", "jevalan.state")
            unused += ("evoai.stored", "client.remote", "variation_operations")
            assert [name for name in sys.modules if name.endswith(unused)] == []
    """)
    variables = environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", NO_PROXY="*")
    words = [sys.executable, "-m", "pytest", "-p", "mockserver"]
    result = subprocess.run(words, env=variables, capture_output=True, text=True)
    assert "2 passed" in result.stdout, result.stdout


def test_by_default_nothing_opens_a_connection_a_process_or_an_outside_file(mockserver, tmp_path):
    # Python's audit hooks do not see native code, so the URL is a server of ours and the file would be accepted.
    secret = tmp_path / "secret.json"
    secret.write_text("{}")
    words = [sys.executable, ROOT / "tests/runtime/stays_home.py", secret, mockserver.jevalan.url]
    assert subprocess.check_output(words, text=True, cwd=ROOT) == "[]\n"
    assert (len(mockserver.journal), list(tmp_path.iterdir())) == (0, [secret])


def test_pytest_does_not_compile_the_package_again_to_rewrite_its_assertions():
    assert type(sys.modules[MockServer.__module__].__loader__) is SourceFileLoader
