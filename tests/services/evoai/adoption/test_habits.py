"""Other ways to lay out the same requests and replies."""

import re

import pytest

from tests.conformance.support import run
from tests.services.evoai.adoption.support import (
    ANSWER,
    COUNT,
    TEXT,
    fields,
    many,
    operation,
    page,
    target_of,
)
from tests.support import NOBODY

MISSING = (404, "not_found")


def test_a_history_with_roles_has_an_entry_for_each_speaker(serve):
    entry = fields("author", id=TEXT, dialog_id=TEXT, author={"enum": ["CLIENT", "BOT"]}, text=TEXT)
    history = operation(reply=page(entry), query={"cursor": TEXT, "limit": COUNT})
    _, agent, _ = serve(
        {
            "POST /chat": operation(fields("text", text=TEXT, dialog_id=TEXT), entry),
            "GET /dialogs/{id}/messages": history,
        }
    )
    said = agent.post("/chat", text="возврат")
    agent.post("/chat", text="ещё возврат", dialog_id=said["dialog_id"])
    path = f"/dialogs/{said['dialog_id']}/messages"
    first = agent.get(path, limit=2)
    entries = first["items"] + agent.get(path, cursor=first["next_cursor"])["items"]
    assert [(each["author"], each["text"]) for each in entries] == [
        ("BOT", ANSWER),
        ("CLIENT", "ещё возврат"),
        ("BOT", ANSWER),
        ("CLIENT", "возврат"),
    ]
    assert (entries[2], len({each["id"] for each in entries})) == (said, 4)


def test_a_message_may_be_a_list_of_parts(serve):
    kinds = {"text": fields("type", "text", text=TEXT), "file": fields("type", "file_id", file_id=TEXT)}
    for kind, schema in kinds.items():
        schema["properties"]["type"] = {"const": kind}
    parts = many({"oneOf": list(kinds.values())})
    chat = operation(fields("content", content=parts), fields(input=parts, output=parts))
    _, agent, _ = serve({"POST /chat": chat})
    asked = [{"type": "text", "text": "Нужен"}, {"type": "text", "text": "возврат"}]
    assert agent.post("/chat", content=asked) == {"input": asked, "output": [{"type": "text", "text": ANSWER}]}
    assert agent.refusal("POST", "/chat", json={"content": [{"type": "file", "file_id": NOBODY}]}) == MISSING


def test_of_a_list_of_turns_the_users_last_is_answered(serve):
    turns = many(fields("role", "content", role={"enum": ["system", "user", "assistant"]}, content=TEXT))
    _, agent, _ = serve({"POST /chat": operation(fields("messages", messages=turns), fields(answer=TEXT))})
    said = [("user", "возврат"), ("assistant", ANSWER), ("user", "ъъъ"), ("system", "возврат")]
    answer = agent.post("/chat", messages=[{"role": role, "content": text} for role, text in said])["answer"]
    assert answer.startswith("По запросу «ъъъ»")


def test_a_text_beside_a_history_is_the_query(serve):
    body = fields("message", message=TEXT, messages=many(fields(role=TEXT, content=TEXT)))
    _, agent, _ = serve({"POST /chat": operation(body, fields(answer=TEXT))})
    assert agent.post("/chat", message="возврат", messages=[{"role": "user", "content": "ъъъ"}])["answer"] == ANSWER


def tagged(serve, field):
    labels = {field: many(TEXT)}
    base = fields(id=TEXT, name=TEXT, tags=many(fields(id=TEXT, name=TEXT)))
    link = operation(fields("dataset_id", field, dataset_id=TEXT, **labels))
    return serve(
        {
            "GET /datasets": operation(reply=page(base)),
            "POST /datasets": operation(fields("name", name=TEXT, **labels), base),
            "PATCH /datasets/{id}": operation(fields(name=TEXT, **labels), base),
            "GET /tags": operation(reply=page(fields(id=TEXT, name=TEXT))),
            "POST /tags": operation(fields("name", name=TEXT), fields(id=TEXT, name=TEXT)),
            "PUT /datasets/{id}/tags": operation(fields(field, **labels)),
            "POST /tags/bind": link,
            "POST /tags/unbind": link,
        }
    )


def test_tags_are_set_attached_and_detached_by_lists_of_ids(serve):
    _, _, kb = tagged(serve, "tag_ids")
    one, two = (kb.post("/tags", name=name) for name in "ab")
    base = kb.post("/datasets", name="A", tag_ids=[one["id"]])
    path, both = f"/datasets/{base['id']}", [two["id"], one["id"]]
    assert base["tags"] == [one]
    kb.post("/tags/bind", dataset_id=base["id"], tag_ids=both)
    assert kb.patch(path, name="B")["tags"] == [one, two]
    kb.post("/tags/unbind", dataset_id=base["id"], tag_ids=[one["id"], NOBODY])
    assert kb.refusal("PATCH", path, json={"name": "C", "tag_ids": [one["id"], NOBODY]}) == MISSING
    assert kb.patch(path) == {"id": base["id"], "name": "B", "tags": [two]}
    kb.put(f"{path}/tags", tag_ids=[one["id"]])
    assert kb.patch(path)["tags"] == [one]
    assert kb.patch(path, tag_ids=[])["tags"] == []
    assert kb.refusal("PATCH", path, json={"tag_ids": ["a"]}) == (400, "invalid_request", "tag_ids.0")


def test_a_new_tags_name_makes_it_unless_the_request_is_refused(serve):
    server, _, kb = tagged(serve, "labels")
    before = kb.get("/tags")["total"]
    first, second = (kb.post("/datasets", name=name, labels=["новый", "новый"])["tags"] for name in "AB")
    assert (first, [tag["name"] for tag in first]) == (second, ["новый"])
    server.evoai.set_plan(knowledge_writes={"limit": 0, "per_seconds": 60})
    assert kb.refusal("POST", "/datasets", json={"name": "C", "labels": ["другой"]}) == (429, "rate_limited")
    assert kb.get("/tags")["total"] == before + 1


@pytest.mark.parametrize(("style", "name"), [("deepObject", "filter[name]"), ("form", "name")])
def test_an_object_in_the_query_is_spread_and_pages_are_whole(serve, style, name):
    query = {"filter": fields(name=TEXT), "page": {"type": "number"}}
    listing = operation(reply=page(fields(id=TEXT, name=TEXT)), query=query)
    listing["parameters"][0]["style"] = style
    server, _, kb = serve({"GET /datasets": listing})
    server.evoai.add_knowledge_base("Редкая")
    assert [each["name"] for each in kb.get("/datasets", page=1, **{name: "редк"})["items"]] == ["Редкая"]
    assert kb.refusal("GET", "/datasets", params={"filter[x]": 1}) == (400, "invalid_request", "filter[x]")
    assert kb.refusal("GET", "/datasets", params={"page": 1.5}) == (400, "invalid_request", "page")


def test_a_field_is_found_in_a_group_but_not_in_another_object(serve):
    document = fields(id=TEXT, meta=fields(title=TEXT), dataset=fields(name=TEXT))
    added = operation(fields("name", "data", name=TEXT, data=fields("text", text=TEXT, style=TEXT)), document)
    server, _, kb = serve({"POST /datasets/{id}/documents": added})
    made = kb.post(f"/datasets/{server.evoai.add_knowledge_base('A')}/documents", name="a.md", data={"text": "Чай"})
    assert made == {"id": made["id"], "meta": {"title": "a.md"}}


def test_a_list_that_names_chunks_holds_the_sources(serve):
    reply = fields(answer=TEXT, grounds=many(fields(passage_id=TEXT, quote=TEXT)), steps=many(fields(tool=TEXT)))
    _, agent, _ = serve({"POST /chat": operation(fields("query", query=TEXT), reply)})
    said = agent.post("/chat", query="Сколько стоит доставка?")
    assert said["grounds"][0]["quote"] in said["answer"]


STREAMED = operation(
    fields("query", "user", query=TEXT, user=TEXT, params={"type": "object"}),
    fields(id=TEXT, dialog_id=TEXT, answer=TEXT),
    {"stream": {"type": "boolean"}},
)
STREAMED["responses"]["200"]["content"]["text/event-stream"] = {}
HISTORY = operation(reply=page(fields(id=TEXT, answer=TEXT, status=TEXT)))


@pytest.mark.parametrize("stop", ["/dialogs/{conversation_id}/stop", "/runs/{message_id}/abort"])
def test_an_answer_is_stopped_by_its_conversation_or_its_run(serve, stop):
    label = "POST " + re.sub("{.*}", "{id}", stop)
    server, agent, _ = serve(
        {"POST /chat": STREAMED, "GET /dialogs/{id}/messages": HISTORY, label: operation(fields("user", user=TEXT))},
        "events: bundled",
    )
    server.evoai.fail("stream_stall", on="POST /v1/chat", after_frames=2, times=1)
    with agent.events("/chat?stream=true", query="возврат", user="anna") as frames:
        first, _ = next(frames), next(frames)
        assert agent.refusal("POST", stop.format(**first), json={"user": "boris"}) == MISSING
        agent.post(stop.format(**first), user="anna")
        (message,) = agent.get(f"/dialogs/{first['conversation_id']}/messages")["items"]
    assert (message["status"], message["answer"]) == ("stopped", "Возврат занимает ")


def test_a_conversation_is_renamed_by_its_topic(serve):
    rename = operation(fields("topic", topic=TEXT), fields(id=TEXT, topic=TEXT))
    _, agent, _ = serve({"POST /chat": STREAMED, "PUT /dialogs/{id}/topic": rename})
    dialog = agent.post("/chat", query="возврат", user="anna")["dialog_id"]
    assert agent.put(f"/dialogs/{dialog}/topic", topic="Чай") == {"id": dialog, "topic": "Чай"}


def test_free_parameters_are_the_agents_inputs(serve):
    confirmed = "operations: {POST /v1/chat: {operation: sendMessage, request: {params: inputs}}}"
    _, agent, _ = serve({"POST /chat": STREAMED}, confirmed)
    body = {"query": "a", "user": "anna", "params": {"no_such": 1}}
    assert agent.refusal("POST", "/chat", json=body) == (400, "invalid_request", "params.no_such")


def test_conformance_rules_stream_by_a_query_and_stop_by_a_conversation(serve, tmp_path):
    stop = operation(fields("user", user=TEXT))
    server, _, _ = serve(
        {"POST /chat": STREAMED, "GET /dialogs/{id}/messages": HISTORY, "POST /dialogs/{id}/stop": stop}
    )
    report = run(target_of(server, tmp_path / "contract.json"), "E4-action", "chat")
    assert [each.status for each in report.results] == ["passed", "passed"]
