"""Each variation, on the wire."""

import json

import httpx2
import pytest
from websockets import ConnectionClosedError
from websockets.sync.client import connect

from mockserver import MockServerError
from mockserver.documents.schema import Schema
from mockserver.openapi.schemas import Declared
from mockserver.runtime.faults.events import UNKNOWN
from mockserver.runtime.faults.fields import OptionalFieldsAbsent, UnknownFields
from tests.support import DEADLINE, NOBODY, Caller, http, raw_socket

CREATE = "POST /v1/knowledge-bases"
QUESTION = {"user": "anna", "query": "Как оформить возврат?", "response_mode": "streaming"}


def chunks(agent):
    with http().stream("POST", agent.url + "/chat", json=QUESTION, headers=agent.headers) as response:
        return list(response.iter_raw())


def events(agent):
    return [json.loads(line[6:]) for line in b"".join(chunks(agent)).splitlines() if line.startswith(b"data: ")]


def decide(jevalan, flow="ticket-triage", **fields):
    body = {"state": {"id": "T-1", "priority": "high"}} | fields
    return http().post(f"{jevalan.url}/v1/decide/{flow}", json=body)


def new_document(kb):
    base = kb.post("/knowledge-bases", name="Prices")["id"]
    document = kb.post(f"/knowledge-bases/{base}/documents/text", name="a.md", text="Tea costs 5.")["id"]
    return f"/knowledge-bases/{base}/documents/{document}"


def control(mockserver, method, path, **options):
    return http().request(method, f"{mockserver.control_url}/sandboxes/{mockserver.name}{path}", **options)


@pytest.mark.parametrize(("query", "size"), [({}, 1), ({"limit": 100}, 1), ({"limit": 5}, 5)])
def test_pages_are_short_unless_the_client_chose_a_size(evoai, kb, query, size):
    evoai.vary("short_pages", optional=True)

    page = kb.get("/knowledge-bases", **query)

    assert (len(page["items"]), page["has_more"], page["total"]) == (size, True, 25)
    assert evoai.calls()[0].params == {name: str(value) for name, value in query.items()}


def test_short_pages_hold_every_item_once(evoai, kb, agent):
    bases = kb.get("/knowledge-bases", limit=100)["items"]
    conversations = agent.get("/conversations", user="demo")["items"]
    evoai.vary("short_pages")

    assert [kb.get("/knowledge-bases", page=page)["items"] for page in (1, 2, 3)] == [[each] for each in bases[:3]]
    cursor = agent.get("/conversations", user="demo")["next_cursor"]
    assert agent.get("/conversations", user="demo", cursor=cursor)["items"] == [conversations[1]]


def test_indexing_lasts_three_reads(evoai, kb):
    evoai.vary("slow_indexing")
    path = new_document(kb)

    seen = [kb.get(path) for _ in range(4)]

    assert [each["indexing_status"] for each in seen] == ["waiting", "indexing", "indexing", "completed"]
    assert [each["chunk_count"] for each in seen] == [0, 0, 0, 1]


def test_one_indexing_ends_in_an_error(evoai, kb):
    evoai.vary("indexing_error")

    assert [kb.get(new_document(kb))["indexing_status"] for _ in range(2)] == ["error", "completed"]


def test_unknown_fields_stay_out_of_the_users_data(evoai, jevalan, agent):
    evoai.vary("unknown_fields")
    jevalan.vary("unknown_fields")

    message, decision = agent.chat(inputs={"name": "Anna"}), decide(jevalan).json()
    flows = http().get(f"{jevalan.url}/v1/flows").json()["flows"]

    assert all(UNKNOWN in each for each in (message, message["usage"], decision, *decision["path"], *flows.values()))
    assert all(UNKNOWN in each for each in events(agent))
    assert message["inputs"] == {"name": "Anna"}
    assert decision["data"] == {"team": "oncall", "ticket": "T-1"}
    assert UNKNOWN not in flows


def test_only_optional_fields_are_left_out(evoai, jevalan, kb):
    usual = decide(jevalan, client_trace_id="mine").json()
    evoai.vary("optional_fields_absent")
    jevalan.vary("optional_fields_absent")
    evoai.expect_refusal(400)

    assert usual.keys() - decide(jevalan, client_trace_id="mine").json().keys() == {"data"}
    assert kb.request("POST", "/knowledge-bases", json={}).json()["error"].keys() == {"code", "message"}


def test_a_schema_that_requires_nothing_has_marked_nothing_optional():
    reply = {"name": "a", "note": "b", "inner": {"name": "c"}}
    inner = {"properties": {"name": {}}}
    schema = {"required": ["name", "inner"], "properties": {"note": {}, "inner": inner}}

    OptionalFieldsAbsent(()).edit(reply, Declared([schema]))

    assert reply == {"name": "a", "inner": {"name": "c"}}


def test_what_a_client_cannot_do_without_is_never_left_out():
    record = {"id": NOBODY, "stage": "done", "about": "text"}
    record_schema = {"required": ["x"], "properties": {"id": {}, "stage": {"enum": ["done"]}, "about": {}}}
    page = {"count": 2, "more": True, "results": [record]}
    page_schema = {"required": ["count"], "properties": {"more": {}, "results": {"items": record_schema}}}

    OptionalFieldsAbsent(()).edit(page, Declared([page_schema]))

    assert page == {"count": 2, "more": True, "results": [{"id": NOBODY, "stage": "done"}]}


def test_a_map_gets_no_unknown_key():
    schema = {"properties": {"counts": {"additionalProperties": {"type": "integer"}}, "free": {"type": "object"}}}
    reply = {"counts": {"a": 1}, "free": {"b": 2}}

    UnknownFields(()).edit(reply, Declared([schema]))

    assert reply == {"counts": {"a": 1}, "free": {"b": 2}, UNKNOWN: True}
    assert not Schema(schema).problems(reply)


def test_another_message_keeps_the_code_and_the_time(evoai):
    broke = Caller(evoai.url, "evo_agent_no_credits")
    usual = broke.request("POST", "/chat", json=QUESTION).json()["error"]
    evoai.vary("other_error_messages")

    error = broke.request("POST", "/chat", json=QUESTION).json()["error"]

    assert error["code"] == usual["code"]
    assert error["message"] == f"Запрос не выполнен. {usual['message'].split()[-1]}"


def test_the_connection_is_closed_after_a_reply(evoai):
    evoai.vary("closed_connections")
    path = httpx2.URL(evoai.url).path
    with raw_socket(evoai.url) as connection:
        connection.sendall(f"GET {path}/tags HTTP/1.1\r\nHost: localhost\r\n".encode())
        connection.sendall(f"Authorization: Bearer {evoai.kb_key}\r\n\r\n".encode())
        reply = b"".join(iter(lambda: connection.recv(65536), b""))

    assert reply.startswith(b"HTTP/1.1 200") and b"connection: close" in reply and reply.endswith(b"]}")


@pytest.mark.parametrize(("variation", "count"), [("split_frames", 20), ("merged_frames", 1), ("comment_lines", 10)])
def test_the_same_events_come_in_other_chunks(evoai, agent, variation, count):
    evoai.vary(variation)

    assert len(chunks(agent)) == count
    assert [each.get("answer") for each in events(agent)] == ["Возврат ", "занимает ", "3 ", "дня.", None]


def test_a_split_falls_inside_a_letter(evoai, agent):
    evoai.vary("split_frames")

    with pytest.raises(UnicodeDecodeError):
        chunks(agent)[1].decode()


def test_merging_does_not_hold_back_a_slow_answer(evoai, agent):
    evoai.reply("Раз два три", seconds=0.08)
    evoai.vary("merged_frames")

    assert "".join(each.get("answer", "") for each in events(agent)) == "Раз два три"


def test_unknown_events_come_between_the_usual_ones(evoai, agent):
    evoai.vary("split_frames")
    evoai.vary("unknown_events")

    first, unknown, *_, last = events(agent)

    assert (first["event"], last["event"]) == ("message", "message_end")
    assert unknown == {"event": UNKNOWN, "message_id": first["message_id"], "conversation_id": first["conversation_id"]}


@pytest.mark.parametrize(("variation", "rest"), [("stream_ends_early", []), ("error_frame", ["error"])])
def test_one_stream_ends_badly(evoai, agent, variation, rest):
    evoai.vary(variation)
    agent.chat()

    assert [each["event"] for each in events(agent)] == ["message", *rest]
    assert events(agent)[-1]["event"] == "message_end"


def test_one_stream_is_cut(evoai, agent):
    evoai.vary("cut_stream")

    with pytest.raises(httpx2.RemoteProtocolError):
        chunks(agent)
    assert len(evoai.calls()[0].response.frames) == 1


def test_a_websocket_gets_unknown_events_or_is_dropped(jevalan):
    url = jevalan.url.replace("http", "ws") + "/events"
    with jevalan.vary("unknown_events"), connect(url, proxy=None) as events:
        assert [json.loads(events.recv(DEADLINE))["type"] for _ in range(2)] == ["BACKENDS", UNKNOWN]
    with jevalan.vary("dropped_websocket"), connect(url, proxy=None) as events:
        events.recv(DEADLINE)
        with pytest.raises(ConnectionClosedError):
            events.recv(DEADLINE)


def test_the_backends_are_down_for_one_call(jevalan):
    jevalan.vary("backend_down")

    assert [decide(jevalan, "command-guard", state="ls").json()["outcome"] for _ in range(2)] == ["abstain", "allow"]


@pytest.mark.parametrize(("variation", "status"), [("rate_limited", 429), ("unavailable", 503), ("bad_gateway", 502)])
def test_a_failure_strikes_one_call(evoai, kb, variation, status):
    evoai.vary(variation, on=CREATE, skip=1)

    statuses = [kb.request("POST", "/knowledge-bases", json={"name": "a"}).status_code for _ in range(3)]

    assert statuses == [201, status, 201]


@pytest.mark.parametrize(
    ("variation", "status"),
    [("bad_request", 400), ("unauthorized", 401), ("stays_unavailable", 503), ("stays_rate_limited", 429)],
)
def test_a_refusal_that_lasts_meets_the_same_request_again(evoai, kb, variation, status):
    evoai.vary(variation)

    statuses = [kb.request("POST", "/knowledge-bases", json={"name": name}).status_code for name in "aba"]

    assert statuses == [status, 201, status]


@pytest.mark.parametrize("variation", ["lost_reply", "truncated_body"])
def test_the_write_stands_and_a_duplicate_can_be_forbidden(mockserver, evoai, kb, variation):
    armed = evoai.vary(variation, on=CREATE, forbid="duplicates")
    with pytest.raises(httpx2.TransportError):
        kb.post("/knowledge-bases", name="Prices")
    assert mockserver.problems() == []

    kb.post("/knowledge-bases", name="Prices")

    [problem] = mockserver.problems()
    assert problem.text.endswith('the client left a duplicate of the knowledge base "Prices"')
    armed.remove()


def test_a_repeat_is_in_order_after_a_write_that_may_have_made_room(mockserver, evoai, kb):
    base = kb.post("/knowledge-bases", name="Prices")["id"]
    armed = evoai.vary("document_limit_reached", forbid="repeats")

    def upload():
        kb.request("POST", f"/knowledge-bases/{base}/documents/text", json={"name": "a", "text": "b"})

    upload()
    kb.post("/tags", name="room")
    upload()
    assert mockserver.problems() == []
    upload()
    assert "2 times, unchanged" in mockserver.problems()[0].text
    armed.remove()


def test_a_variation_must_happen(mockserver, evoai, agent):
    armed = evoai.vary("cut_stream")
    agent.chat()

    assert "never happened" in mockserver.problems()[0].text
    armed.remove()


def test_a_starting_point_keeps_a_variation_as_a_default(mockserver, evoai, kb):
    with mockserver.new_sandbox() as sandbox:
        sandbox.evoai.vary("short_pages")
        sandbox.save_starting_point("varied")
        sandbox.start_from("varied")

        assert sandbox.problems() == []
        assert len(Caller(sandbox.evoai.url, sandbox.evoai.kb_key).get("/knowledge-bases")["items"]) == 1


def test_a_misspelt_variation_is_refused(evoai, jevalan):
    with pytest.raises(MockServerError, match='did you mean "short_pages"'):
        evoai.vary("short_page")
    with pytest.raises(MockServerError, match='jevalan has no variation "short_pages"'):
        jevalan.vary("short_pages")


def test_another_language_can_explore_over_http(mockserver, kb):
    kb.get("/knowledge-bases")
    trials = control(mockserver, "GET", "/trials").json()["trials"]
    assert [each["variation"] for each in trials] == [
        *("short_pages", "unknown_fields", "closed_connections"),
        *("stays_unreachable", "truncated_body", "unavailable", "stays_unavailable", "bad_gateway"),
        *("outage", "never_answers", "bad_request", "unauthorized"),
    ]

    after = control(mockserver, "POST", "/variations", json={"service": "evoai", "variation": "unauthorized"})
    kb.request("GET", "/tags")
    kb.request("GET", "/tags")

    [use] = control(mockserver, "GET", "/conduct", params={"after": after.json()["after"]}).json()["uses"]
    assert (use["on"], use["refused"], use["refusal"]) == ("GET /v1/tags", 2, "invalid_api_key")


def test_an_outage_spreads_to_every_later_request(evoai, jevalan, kb):
    evoai.vary("outage", on="GET /v1/tags", skip=1)
    kb.get("/tags")
    kb.get("/knowledge-bases")

    for path in ("/tags", "/knowledge-bases", "/tags"):
        with pytest.raises(httpx2.TransportError):
            kb.get(path)
    assert decide(jevalan).status_code == 200


def test_a_variation_acts_although_a_large_document_is_still_to_be_indexed(evoai, kb):
    base = evoai.add_knowledge_base("Big")
    evoai.vary("short_pages")
    evoai.vary("indexing_error", skip=2)

    def upload(text):
        return kb.post(f"/knowledge-bases/{base}/documents/text", name="a.md", text=text)["id"]

    upload("Tea costs 5.\n\n" * 4000)
    assert len(kb.get("/knowledge-bases")["items"]) == 1
    upload("Tea costs 5.\n\n" * 4000)
    assert kb.get(f"/knowledge-bases/{base}/documents/{upload('Tea')}")["indexing_status"] == "error"
