"""`transport(httpx)` beside real sockets. The tests in `tests/services` also run over both."""

import asyncio
import gc
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import httpx2
import pytest
import trio

from mockserver import MockServer, MockServerError, connect
from mockserver.wire import listener
from tests.support import http, posix_only

AGENT = {"Authorization": "Bearer evo_agent_test"}
CHAT = {"query": "Привет", "user": "anna"}
STREAM = CHAT | {"response_mode": "streaming"}


@pytest.fixture(params=[httpx, httpx2], ids=["httpx", "httpx2"])
def library(request):
    return request.param


@pytest.fixture
def client(mockserver, library):
    return library.Client(transport=mockserver.transport(library), headers=AGENT)


def outcome(send):
    try:
        response = send()
    except Exception as error:
        return type(error)
    return response.status_code, response.reason_phrase, response.headers.multi_items(), response.content


CASES = {
    "a reply": (None, {}),
    "a stream": (None, {"json": STREAM}),
    "a refusal": (None, {"json": {}}),
    "HEAD": (None, {"method": "HEAD"}),
    "too large": (None, {"json": None, "content": b" " * 17_000_000}),
    "a header that ends in a space": (None, {"headers": {"Authorization": "Bearer "}}),
    "a header with a line break": (None, {"headers": {"Authorization": "Bearer key\n"}}),
    "a bad header name": (None, {"headers": {"X Key": "a"}}),
    "a timeout": (lambda evoai: evoai.hold(), {"timeout": httpx.Timeout(30, read=0.01).as_dict()}),
    "a delay": (lambda evoai: evoai.delay(0.001), {}),
    **{
        error: (lambda evoai, error=error: evoai.fail(error), {})
        for error in ("connection_refused", "connection_reset", "empty_reply", "truncated_body", "malformed_body", 503)
    },
    **{
        error: (lambda evoai, error=error: evoai.fail(error, after_frames=1), {"json": STREAM})
        for error in ("stream_cut", "stream_error")
    },
}


@pytest.mark.parametrize("case", CASES)
def test_a_client_meets_what_it_meets_on_a_socket(mockserver, evoai, library, case):
    arrange, changes = CASES[case]
    request = {"method": "POST", "url": f"{evoai.url}/chat", "json": CHAT, "headers": AGENT} | changes
    request["timeout"] = library.Timeout(**request["timeout"]) if "timeout" in request else 30

    def run(send):
        mockserver.start_from(keep_problems=False)
        mockserver.clock.freeze("2030-01-01T00:00:00Z")
        if arrange:
            arrange(evoai)
        result = outcome(send)
        if case == "a timeout":
            evoai.wait_for(done=True)
        calls = [(call.status, call.error, call.notes, call.mistake, call.body) for call in evoai.calls()]
        problems = mockserver.problems()
        mockserver.start_from(keep_problems=False)
        return result, calls, problems

    async def send_async():
        async with library.AsyncClient(transport=mockserver.transport(library)) as client:
            return await client.request(**request)

    with library.Client(verify=False, trust_env=False) as plain:
        expected = run(lambda: plain.request(**request))
    assert run(lambda: library.Client(transport=mockserver.transport(library)).request(**request)) == expected
    assert run(lambda: asyncio.run(send_async())) == expected


def test_a_stream_comes_frame_by_frame_and_closing_it_is_a_hang_up(evoai, client):
    evoai.fail("stream_stall", after_frames=1)
    with client.stream("POST", f"{evoai.url}/chat", json=STREAM) as response:
        lines = response.iter_lines()  # kept, because httpx2 closes the response when its iterator is dropped
        assert next(lines).startswith("data: ")
        assert not evoai.calls()[0].done
    assert "the client hung up" in evoai.wait_for(done=True)[0].notes


def test_a_stalled_stream_times_out_and_a_reset_cuts_it(mockserver, evoai, library, client):
    evoai.fail("stream_stall", after_frames=1)
    with pytest.raises(library.ReadTimeout):
        client.post(f"{evoai.url}/chat", json=STREAM, timeout=0.01)
    with client.stream("POST", f"{evoai.url}/chat", json=STREAM) as response:
        mockserver.reset()
        with pytest.raises(library.RemoteProtocolError):
            response.read()


def test_a_held_request_blocks_no_other_task_and_can_be_cancelled(mockserver, evoai, library):
    async def scenario():
        client = library.AsyncClient(transport=mockserver.transport(library), headers=AGENT)
        with evoai.hold(on="getAgent"):
            kept, cancelled = (asyncio.create_task(client.get(f"{evoai.url}/agent")) for _ in range(2))
            await evoai.async_wait_for("getAgent", times=2)
            assert (await client.post(f"{evoai.url}/chat", json=CHAT)).is_success
            cancelled.cancel()
            await evoai.async_wait_for("getAgent", done=True)
        return (await kept).status_code

    assert asyncio.run(scenario()) == 200


def test_it_works_under_trio(mockserver, evoai):
    async def stream():
        client = httpx.AsyncClient(transport=mockserver.transport(httpx), headers=AGENT)
        return await client.post(f"{evoai.url}/chat", json=STREAM)

    assert trio.run(stream).text.count("data: ") > 1


def test_a_spent_generator_cannot_be_sent_again(evoai, library, client):
    body = (piece for piece in [b'{"query": "a", ', b'"user": "a"}'])
    request = client.build_request(
        "POST", f"{evoai.url}/chat", content=body, headers={"Content-Type": "application/json"}
    )
    assert client.send(request).is_success
    with pytest.raises(library.StreamConsumed):
        client.send(request)


def test_a_wrong_content_length_is_not_sent(evoai, library, client):
    with pytest.raises(library.LocalProtocolError):
        client.post(f"{evoai.url}/chat", content="я".encode(), headers={"Content-Length": "1"})
    assert evoai.calls() == []


def test_only_the_fakes_urls_are_served(sandbox, library):
    client = library.Client(transport=sandbox.transport(library))
    assert client.get(f"{sandbox.jevalan.url}/healthz").text == "ok"
    for url in ("http://jevalan.invalid", "http://127.0.0.1:9", sandbox.jevalan.url.replace("http:", "https:")):
        with pytest.raises(MockServerError, match=f"is not for the fake.*{sandbox.jevalan.url}"):
            client.get(f"{url}/healthz")
    assert len(sandbox.journal) == 1


def test_a_url_reaches_the_sandbox_that_it_would_reach_on_a_socket(mockserver, client):
    with mockserver.new_sandbox() as ported, mockserver.new_sandbox(own_ports=False) as prefixed:
        for each in (ported, prefixed, mockserver):
            client.get(f"{each.jevalan.url.replace('127.0.0.1', 'localhost')}/healthz")
        assert [len(each.journal) for each in (ported, prefixed, mockserver)] == [1, 1, 1]


def test_against_a_sidecar_an_async_client_works_too(sidecar):
    with connect(sidecar.control_url).new_sandbox() as sandbox:
        client = httpx.AsyncClient(transport=sandbox.transport(httpx))
        assert asyncio.run(client.get(f"{sandbox.jevalan.url}/healthz")).text == "ok"


def test_another_library_is_refused(mockserver):
    with pytest.raises(MockServerError, match="takes the module httpx or httpx2"):
        mockserver.transport(httpx.Client)


@pytest.mark.disable_socket
def test_it_works_under_pytest_socket():
    with MockServer() as server, server.new_sandbox() as sandbox:
        client = httpx.Client(transport=sandbox.transport(httpx), headers=AGENT)
        assert client.post(f"{sandbox.evoai.url}/chat", json=STREAM).is_success


@pytest.mark.disable_socket
def test_under_pytest_socket_a_sidecars_transport_says_what_to_do(sidecar):
    with connect(sidecar.control_url).new_sandbox(own_ports=True) as sandbox:
        client = httpx.Client(transport=sandbox.transport(httpx))
        with pytest.raises(MockServerError, match="--allow-hosts"):
            client.get(f"{sandbox.jevalan.url}/healthz")


def test_it_works_where_no_port_can_be_opened(monkeypatch):
    def forbidden(*_, **__):
        raise PermissionError

    monkeypatch.setattr(listener, "_bound", forbidden)
    with MockServer() as server, server.new_sandbox() as sandbox:
        client = httpx.Client(transport=server.transport(httpx))
        with sandbox.jevalan.fail("connection_refused"), pytest.raises(httpx.ConnectError):
            client.get(f"{sandbox.jevalan.url}/healthz")
        assert client.get(f"{sandbox.jevalan.url}/healthz").text == "ok"
    with pytest.raises(httpx.ConnectError, match="has stopped"):
        client.get(f"{server.jevalan.url}/healthz")


@contextmanager
def on_each_call_in_the_pipeline(action):
    """Interrupts this thread wherever it does the fake's work, as a signal or the garbage collector may."""

    def trace(frame, event, argument):
        if frame.f_globals["__name__"].startswith("mockserver.services"):
            action()

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(earlier)


@posix_only
def test_a_signal_handlers_exception_reaches_the_client_and_is_no_crash():
    def give_up(*_):
        raise ZeroDivisionError

    def signal_once_it_waits():
        server.jevalan.wait_for("health", done=False)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)

    with MockServer() as server, httpx.Client(transport=server.transport(httpx)) as client:
        url, earlier = f"{server.jevalan.url}/healthz", signal.signal(signal.SIGTERM, give_up)
        try:
            with on_each_call_in_the_pipeline(lambda: signal.raise_signal(signal.SIGTERM)):
                assert client.get(url).text == "ok"
            with server.jevalan.hold(), pytest.raises(ZeroDivisionError):
                threading.Thread(target=signal_once_it_waits).start()
                client.get(url)
        finally:
            signal.signal(signal.SIGTERM, earlier)
        assert server.problems() == []


def test_a_finalizer_that_sends_a_request_is_served_after_the_one_in_hand():
    class Session:
        def __init__(self):
            self.itself = self

        def __del__(self):
            statuses.append(client.get(f"{server.jevalan.url}/v1/flows").status_code)

    def make_garbage():
        if not made:
            made.append(Session() and [[] for _ in range(2 * gc.get_threshold()[0])])

    statuses, made = [], []
    with MockServer() as server, httpx.Client(transport=server.transport(httpx)) as client:
        with on_each_call_in_the_pipeline(make_garbage):
            client.get(f"{server.jevalan.url}/healthz")
        gc.collect()
        assert (statuses, [call.path for call in server.journal.calls()]) == ([200], ["/healthz", "/v1/flows"])


def test_a_request_in_the_middle_of_another_gets_a_clear_error():
    def send_another():
        with pytest.raises(MockServerError, match="in the middle of its own work") as raised:
            client.get(f"{server.jevalan.url}/v1/flows")
        errors.append(raised.value)

    errors = []
    with MockServer() as server, httpx.Client(transport=server.transport(httpx)) as client:
        with on_each_call_in_the_pipeline(send_another):
            assert client.get(f"{server.jevalan.url}/healthz").text == "ok"
        assert errors and len(server.journal) == 1


def test_threads_on_the_transport_and_on_sockets_lose_no_write(mockserver, evoai):
    direct = httpx2.Client(transport=mockserver.transport(httpx2))

    def create(number):
        client, headers = direct if number % 8 else http(), {"Authorization": "Bearer evo_kb_test"}
        return client.post(f"{evoai.url}/knowledge-bases", json={"name": str(number)}, headers=headers).json()["id"]

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(create, range(48)))) == 48
    assert [call.number for call in evoai.calls(status=201)] == list(range(1, 49))
