import asyncio
import http.client
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import aiohttp
import httpx2
import pytest
import requests
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from mockserver import MockServerError
from mockserver.services.evoai.service import EvoAIService
from tests import support
from tests.support import DEADLINE, NOBODY, Caller

CREATE = "POST /v1/knowledge-bases"
STREAMED = {"query": "возврат", "user": "anna", "response_mode": "streaming"}


def create(kb):
    return kb.request("POST", "/knowledge-bases", json={"name": "New"})


def created(kb):
    return kb.get("/knowledge-bases")["total"] - 25


def test_a_counted_fault_fires_so_many_times_and_changes_nothing(evoai, kb):
    fault = evoai.fail("rate_limited", on=CREATE, times=2, retry_after=7)
    replies = [create(kb) for _ in range(3)]
    assert [(reply.status_code, reply.headers.get("retry-after")) for reply in replies] == [
        (429, "7"),
        (429, "7"),
        (201, None),
    ]
    assert (fault.fired, created(kb)) == (2, 1)


def test_every_documented_error_of_every_operation_can_be_injected(evoai, agent):
    for operation in EvoAIService().contract.operations.values():
        path = operation.path.removeprefix("/v1").format_map(dict.fromkeys(operation.path_schemas, NOBODY))
        schemas = operation.spec["responses"]
        for error in operation.errors:
            evoai.fail(error, on=operation.id, times=1)
        for error, status in operation.errors.items():
            response = agent.request(operation.method, path)
            body = response.json()
            assert (response.status_code, body.get("error", body)["code"]) == (status, error)
            assert sorted(body) == sorted(schemas[str(status)]["content"]["application/json"]["schema"]["required"])


def test_a_fault_without_times_fires_until_it_is_removed(evoai, kb):
    fault = evoai.fail(503, on="createKnowledgeBase")
    assert [create(kb).json()["error"]["code"] for _ in range(2)] == ["internal_error"] * 2
    fault.remove()
    assert create(kb).status_code == 201


def test_a_fault_ends_with_its_block_and_is_still_verified(mockserver, evoai, kb):
    with evoai.fail(503, on=CREATE), evoai.fail(503, on="getAgent", times=1):
        assert create(kb).status_code == 503
    assert create(kb).status_code == 201
    with pytest.raises(AssertionError, match="on getAgent never fired"):
        mockserver.verify()


def test_a_client_that_gives_up_waiting_leaves_the_next_fault_for_its_retry(evoai, agent):
    evoai.hold(on="getAgent", times=1)
    failure = evoai.fail(503, on="getAgent", times=1)
    with support.raw_socket(evoai.url) as impatient:
        impatient.sendall(f"GET {urlsplit(evoai.url).path}/agent HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        evoai.wait_for("getAgent")
    evoai.wait_for("getAgent", done=True)
    assert failure.fired == 0
    assert [agent.request("GET", "/agent").status_code for _ in range(2)] == [503, 200]


def test_a_handle_from_before_a_reset_cannot_reach_a_later_fault(mockserver, evoai):
    old = evoai.fail(503, on="getAgent")
    mockserver.reset()
    evoai.fail(502, on="getAgent", times=1)
    old.remove()
    with pytest.raises(MockServerError, match="a reset removes them all"):
        old.release()
    with pytest.raises(AssertionError, match="never fired"):
        mockserver.verify()


def test_a_path_pins_its_values_and_braces_match_any(evoai, kb):
    first, second = (f"/knowledge-bases/{base['id']}" for base in kb.get("/knowledge-bases", limit=2)["items"])
    evoai.fail(502, on=f"GET /v1{second}")
    evoai.fail(504, on="GET /v1/knowledge-bases/{whatever}")
    assert [kb.request("GET", path).status_code for path in (first, second)] == [504, 502]


def test_a_rate_picks_the_same_calls_after_each_reset(mockserver, evoai, agent):
    def statuses():
        mockserver.reset()
        evoai.fail(500, on="getAgent", rate=0.5)
        return [agent.request("GET", "/agent").status_code for _ in range(30)]

    first = statuses()
    assert first == statuses()
    assert 5 < first.count(500) < 25


def test_a_one_shot_fault_fires_once_among_fifty_requests_at_once(evoai, kb):
    with ThreadPoolExecutor(50) as pool, evoai.hold(on=CREATE):
        evoai.fail(500, on=CREATE, times=1)
        replies = [pool.submit(create, kb) for _ in range(50)]
        evoai.wait_for(CREATE, times=50, timeout=DEADLINE)
    assert Counter(reply.result().status_code for reply in replies) == {201: 49, 500: 1}


@pytest.mark.parametrize(("when", "written"), [("before", 0), ("after", 1)])
def test_a_held_request_is_seen_in_flight_and_stalls_no_other(evoai, kb, when, written):
    with ThreadPoolExecutor() as pool:
        with evoai.hold(on=CREATE, when=when):
            reply = pool.submit(create, kb)
            [request] = evoai.wait_for(CREATE, timeout=DEADLINE)
            assert (request.done, request.status, request.json) == (False, None, {"name": "New"})
            assert created(kb) == written
        assert reply.result().status_code == 201


def test_a_client_that_gives_up_on_a_delay_leaves_nothing_behind(evoai, kb):
    evoai.delay(3600, on=CREATE, times=1)
    with pytest.raises(httpx2.ReadTimeout):
        kb.request("POST", "/knowledge-bases", json={"name": "New"}, timeout=httpx2.Timeout(DEADLINE, read=0.01))
    [request] = evoai.wait_for(CREATE, done=True, timeout=DEADLINE)
    assert (request.notes[-1], created(kb)) == ("the client hung up", 0)


def test_a_delay_ends(evoai, kb):
    fault = evoai.delay(0.001, on=CREATE)
    assert (create(kb).status_code, fault.fired) == (201, 1)


def with_httpx(url, headers, body):
    return support.http().post(url, headers=headers, json=body).json()


def with_requests(url, headers, body):
    with requests.Session() as session:
        session.trust_env = False
        return session.post(url, headers=headers, json=body, timeout=DEADLINE).json()


def with_aiohttp(url, headers, body):
    async def post():
        async with aiohttp.ClientSession() as session, session.post(url, headers=headers, json=body) as response:
            return await response.json()

    return asyncio.run(asyncio.wait_for(post(), DEADLINE))


def with_http_client(url, headers, body):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=DEADLINE)
    try:
        connection.request("POST", urlsplit(url).path, json.dumps(body), headers | {"Content-Type": "application/json"})
        return json.load(connection.getresponse())
    finally:
        connection.close()


FAULTS = ("connection_reset", "empty_reply", "truncated_body", "malformed_body")
RAISED = {
    with_httpx: ("ReadError", "RemoteProtocolError", "RemoteProtocolError", "JSONDecodeError"),
    with_requests: ("ConnectionError", "ConnectionError", "ChunkedEncodingError", "JSONDecodeError"),
    with_aiohttp: ("ClientOSError", "ServerDisconnectedError", "ClientPayloadError", "JSONDecodeError"),
    with_http_client: ("ConnectionResetError", "RemoteDisconnected", "IncompleteRead", "JSONDecodeError"),
}


@pytest.mark.parametrize("client", RAISED)
@pytest.mark.parametrize(("when", "written"), [("before", 0), ("after", 1)])
def test_socket_faults_reach_real_clients(evoai, kb, client, when, written):
    for count, (fault, raised) in enumerate(zip(FAULTS, RAISED[client], strict=True), 1):
        evoai.fail(fault, on=CREATE, times=1, when=when)
        with pytest.raises(check=lambda error, raised=raised: type(error).__name__ == raised):
            client(f"{kb.url}/knowledge-bases", kb.headers, {"name": "New"})
        assert created(kb) == written * count


def test_a_fault_after_the_write_passes_over_a_refused_request(evoai, kb):
    fault = evoai.fail(500, on=CREATE, times=1, when="after")
    assert (kb.refusal("POST", "/knowledge-bases", json={})[0], fault.fired) == (400, 0)
    assert (create(kb).status_code, created(kb)) == (500, 1)


def stored(agent, event):
    [message] = agent.get(f"/conversations/{event['conversation_id']}/messages", user="anna")["items"]
    return message["status"], message["answer"]


def test_a_stream_is_cut_after_so_many_frames(evoai, agent):
    evoai.fail("stream_cut", on="POST /v1/chat", after_frames=2, times=1)
    with agent.stream("возврат") as events:
        first, _ = next(events), next(events)
        with pytest.raises(httpx2.RemoteProtocolError):
            next(events)
    evoai.wait_for("POST /v1/chat", done=True)
    assert stored(agent, first) == ("stopped", "Возврат занимает ")


def test_a_stream_fails_after_so_many_frames(evoai, agent):
    evoai.fail("stream_error", on="POST /v1/chat", after_frames=1, times=1)
    with agent.stream("возврат") as events:
        first, last = events
    assert (last["event"], last["error"]["code"]) == ("error", "internal_error")
    assert stored(agent, first) == ("error", "Возврат ")


def test_a_stream_splits_a_letter_across_chunks(evoai, agent):
    evoai.fail("stream_split", on="POST /v1/chat", times=1)
    with support.http().stream("POST", f"{evoai.url}/chat", json=STREAMED, headers=agent.headers) as response:
        chunks = list(response.iter_raw())
    assert chunks[0].endswith("В".encode()[:1])
    assert b"".join(chunks).decode().count("data: ") == 5


@pytest.mark.parametrize(("mode", "after_frames"), [("blocking", 1), ("streaming", 5), ("streaming", 99)])
def test_a_stream_fault_that_had_no_effect_fails_verify(mockserver, evoai, agent, mode, after_frames):
    evoai.fail("stream_cut", on="POST /v1/chat", after_frames=after_frames, times=1)
    assert agent.request("POST", "/chat", json=STREAMED | {"response_mode": mode}).status_code == 200
    with pytest.raises(AssertionError, match='"stream_cut" on POST /v1/chat never fired'):
        mockserver.verify()


def events(jevalan):
    return connect(f"ws{jevalan.url[4:]}/events", proxy=None)


def test_a_websocket_is_refused_and_then_dropped(jevalan):
    jevalan.fail(503, on="GET /events", times=1)
    jevalan.fail("websocket_drop", on="GET /events", after_frames=1, times=1)
    with pytest.raises(InvalidStatus, match="503"):
        events(jevalan).close()
    with events(jevalan) as socket:
        assert json.loads(socket.recv(DEADLINE))["type"] == "BACKENDS"
        with pytest.raises(ConnectionClosedError):
            socket.recv(DEADLINE)


def test_disconnect_drops_an_open_websocket(evoai, jevalan):
    with events(jevalan) as socket:
        assert (evoai.disconnect(optional=True), jevalan.disconnect()) == (0, 1)
        with pytest.raises(ConnectionClosedError):
            list(socket)


def test_reset_cancels_delays_streams_and_sockets_and_nothing_lands_late(mockserver, evoai, jevalan, agent, kb):
    evoai.delay(3600, on=CREATE)
    evoai.fail("stream_stall", on="POST /v1/chat", after_frames=1)
    with ThreadPoolExecutor() as pool, agent.stream() as stream, events(jevalan) as socket:
        delayed = pool.submit(create, kb)
        evoai.wait_for(CREATE, timeout=DEADLINE)
        mockserver.reset()
        for rest in (delayed.result, lambda: list(stream), lambda: list(socket)):
            with pytest.raises((httpx2.TransportError, ConnectionClosedError)):
                rest()
    assert len(mockserver.journal) == 0
    assert (created(kb), agent.get("/conversations", user="anna")["items"]) == (0, [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"error": "rate_limit", "on": CREATE}, 'did you mean "rate_limited"'),
        ({"error": "credits_exhausted", "on": CREATE}, 'has no error "credits_exhausted"'),
        ({"error": "stream_cut", "on": CREATE}, 'has no error "stream_cut"'),
        ({"error": 429, "on": CREATE}, "expected one of: rate_limited"),
        ({"error": 500, "on": "POST /v1/knowledge_bases"}, f'did you mean "{CREATE}"'),
        ({"error": 500, "on": "POST /chat"}, 'did you mean "POST /v1/chat"'),
        ({"error": 500, "on": "sendMesage"}, 'did you mean "sendMessage"'),
        ({"error": 500, "on": "GET /v1/knowledge-bases/:id"}, "unknown operation"),
        ({"error": 500, "on": CREATE, "times": 0}, "times: 0 is less than the minimum"),
        ({"error": 500, "on": CREATE, "after_frames": 1}, "after_frames goes with"),
        ({"error": "stream_cut", "on": "sendMessage", "when": "before"}, "acts on a reply that has begun"),
    ],
)
def test_bad_usage_raises_at_once(evoai, arguments, message):
    with pytest.raises(MockServerError, match=message):
        evoai.fail(**arguments)


def test_verify_names_what_was_arranged_in_vain(mockserver, evoai):
    evoai.fail(500, on="getAgent", optional=True)
    mockserver.verify()
    evoai.fail("rate_limited", on=CREATE, times=1)
    evoai.reply("used", contains="a")
    evoai.reply("unused", contains="b")
    Caller(evoai.url, evoai.agent_key).chat("a")
    with pytest.raises(AssertionError) as failed:
        mockserver.verify()
    fault, reply = failed.value.problems
    assert fault == f'the fault "rate_limited" on {CREATE} never fired; if it need not, pass optional=True'
    assert reply.startswith('the scripted reply "unused" was never asked for')
