import pytest

from tests.support import Caller

BAD = (400, "invalid_request")


def only_message(agent, conversation_id):
    [message] = agent.get(f"/conversations/{conversation_id}/messages", user="anna")["items"]
    return message


def test_a_message_is_read_back_as_it_was_answered(agent):
    message = agent.chat("Как оформить ВОЗВРАТ?", inputs={"language": "ru"})
    assert message["answer"] == "Возврат занимает 3 дня."
    assert message["usage"] == {"prompt_tokens": 3, "completion_tokens": 4, "total_tokens": 7}
    assert only_message(agent, message["conversation_id"]) == message
    conversation = agent.get(f"/conversations/{message['conversation_id'].upper()}", user="anna")
    assert (conversation["name"], conversation["inputs"]) == ("Как оформить ВОЗВРАТ?", {"language": "ru"})


@pytest.mark.parametrize("query", ["возврат", "Сколько стоит доставка?", "  нет  такого\n"])
def test_a_stream_has_the_same_content_as_a_blocking_reply(agent, query):
    whole = agent.chat(query)
    with agent.stream(query) as events:
        *pieces, end = events
    assert len(pieces) > 1
    assert {piece["event"] for piece in pieces} == {"message"}
    assert "".join(piece["answer"] for piece in pieces) == whole["answer"]
    assert (end["event"], end["usage"], end["sources"]) == ("message_end", whole["usage"], whole["sources"])
    assert only_message(agent, end["conversation_id"])["status"] == "completed"


def test_the_answer_quotes_the_best_enabled_chunks(agent, kb):
    base = "/knowledge-bases/" + kb.post("/knowledge-bases", name="Zoo", retrieval={"top_k": 2})["id"]
    text = "Жирафы высокие\n\nЖирафы едят листья акации\n\nЛьвы едят мясо\n\nНежирафы"
    document = f"{base}/documents/" + kb.post(f"{base}/documents/text", name="zoo.md", text=text)["id"]

    def found():
        return [(source["content"], source["score"]) for source in agent.chat("жирафов едят")["sources"]]

    assert found() == [("Жирафы едят листья акации", 1), ("Жирафы высокие", 0.5)]
    assert "«Жирафы едят листья акации»" in agent.chat("жирафов едят")["answer"]
    kb.patch(f"{document}/chunks/{kb.get(f'{document}/chunks')['items'][1]['id']}", enabled=False)
    assert found() == [("Жирафы высокие", 0.5), ("Львы едят мясо", 0.5)]
    kb.patch(base, retrieval={"score_threshold": 0.6})
    assert found() == []
    kb.patch(base, retrieval={"score_threshold": 0})
    kb.patch(document, enabled=False)
    assert found() == []


def test_an_agent_searches_only_its_own_bases(evoai):
    limited = Caller(evoai.url, evoai.add_agent("Narrow", knowledge_bases=["Handbook"]).key)
    assert [source["document_name"] for source in limited.chat("доставка weekdays")["sources"]] == ["hours.txt"]


def test_the_newest_scripted_reply_comes_first(evoai, agent):
    evoai.reply("любой")
    evoai.reply("Нет.", contains="возврат")
    assert [agent.chat(query)["answer"] for query in ("Возврат?", "другое")] == ["Нет.", "любой"]


def test_stop_keeps_the_partial_answer(evoai, agent):
    evoai.fail("stream_stall", on="POST /v1/chat", after_frames=2, times=1)
    with agent.stream("возврат") as events:
        first, _ = next(events), next(events)
        stop = f"/chat/{first['message_id']}/stop"
        assert agent.refusal("POST", stop, json={"user": "boris"}) == (404, "not_found")
        agent.post(stop, user="anna")
        assert [event["event"] for event in events] == ["message_end"]
    agent.post(stop, user="anna")
    message = only_message(agent, first["conversation_id"])
    assert (message["status"], message["answer"]) == ("stopped", "Возврат занимает ")
    assert message["usage"]["completion_tokens"] == 2


def test_a_client_that_hangs_up_frees_its_slot(evoai, agent):
    evoai.set_plan(concurrent_chats=1)
    evoai.reply("очень долгий ответ", contains="долго", seconds=3600)
    with agent.stream("долго"):
        assert agent.refusal("POST", "/chat", json={"query": "a", "user": "anna"}) == (429, "rate_limited")
    evoai.wait_for("POST /v1/chat", status=200, done=True)
    [conversation] = agent.get("/conversations", user="anna")["items"]
    assert only_message(agent, conversation["id"])["status"] == "stopped"
    assert agent.chat()["status"] == "completed"


def test_a_reply_that_was_overtaken_is_listed_by_when_it_was_asked(evoai, agent):
    conversation = agent.chat("первый")["conversation_id"]
    stall = evoai.fail("stream_stall", on="POST /v1/chat", times=1)
    with agent.stream("медленный", conversation_id=conversation) as events:
        agent.chat("быстрый", conversation_id=conversation)
        stall.release()
        list(events)
    queries, cursor = [], {}
    while cursor is not None:
        page = agent.get(f"/conversations/{conversation}/messages", user="anna", limit=1, **cursor)
        queries.append(page["items"][0]["query"])
        cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}
    assert queries == ["быстрый", "медленный", "первый"]


def test_a_conversation_deleted_during_a_stream_stays_deleted(evoai, agent):
    stall = evoai.fail("stream_stall", on="POST /v1/chat", after_frames=1, times=1)
    with agent.stream() as events:
        first = next(events)
        agent.delete(f"/conversations/{first['conversation_id']}", user="anna")
        stall.release()
        list(events)
    rating = {"user": "anna", "rating": "like"}
    assert agent.refusal("PUT", f"/messages/{first['message_id']}/feedback", json=rating) == (404, "not_found")


@pytest.mark.parametrize(
    ("inputs", "fields"),
    [
        ({}, ["inputs.city"]),
        ({"city": ""}, ["inputs.city"]),
        ({"city": "Тверь", "age": "5", "size": "XL", "colour": "red"}, ["inputs.age", "inputs.colour", "inputs.size"]),
    ],
)
def test_inputs_are_checked_against_the_agent(evoai, inputs, fields):
    evoai.expect_refusal(400, on="POST /v1/chat")
    variables = [
        {"variable": "city", "required": True},
        {"variable": "age", "type": "number"},
        {"variable": "size", "type": "select", "options": ["S", "M"]},
    ]
    caller = Caller(evoai.url, evoai.add_agent("Form", inputs=variables).key)
    assert caller.refusal("POST", "/chat", json={"query": "a", "user": "anna", "inputs": inputs}) == (*BAD, *fields)
    first = caller.chat(inputs={"city": "Тверь", "age": 5, "size": "S"})
    assert caller.chat(conversation_id=first["conversation_id"])["inputs"] == first["inputs"]


def test_files_are_checked_against_the_agent(evoai):
    evoai.expect_refusal(400)
    settings = {"allowed_extensions": [".PNG"], "max_files": 1, "max_size_mb": 1}
    caller = Caller(evoai.url, evoai.add_agent("Pictures", file_upload=settings).key)

    def upload(name, size):
        return {"data": {"user": "anna"}, "files": {"file": (name, b"x" * size)}}

    file = caller.ok("POST", "/files", **upload("Кот.png", 2**20))
    assert (file["name"], file["size"], file["extension"], file["mime_type"]) == ("Кот.png", 2**20, "png", "image/png")
    assert caller.chat(file_ids=[file["id"]])["files"] == [file]
    assert caller.refusal("POST", "/files", **upload("a.txt", 1)) == (*BAD, "file")
    assert caller.refusal("POST", "/files", **upload("a.png", 2**20 + 1)) == (*BAD, "file")
    two = {"query": "a", "user": "anna", "file_ids": [file["id"]] * 2}
    assert caller.refusal("POST", "/chat", json=two) == (*BAD, "file_ids")
    closed = Caller(evoai.url, evoai.add_agent("Closed", file_upload={"enabled": False}).key)
    assert closed.refusal("POST", "/files", **upload("a.png", 1)) == (*BAD, "file")


def test_feedback_is_replaced_listed_newest_first_and_goes_with_its_conversation(agent):
    first, second = agent.chat(), agent.chat()
    liked = agent.put(f"/messages/{first['id']}/feedback", user="anna", rating="like", content="да")
    other = agent.put(f"/messages/{second['id']}/feedback", user="anna", rating="like")
    changed = agent.put(f"/messages/{first['id']}/feedback", user="anna", rating="dislike")
    assert (changed["id"], changed["rating"], changed["content"]) == (liked["id"], "dislike", "")
    assert agent.get("/feedbacks", limit=2) == {"items": [other, changed], "total": 3, "has_more": True}
    assert [len(agent.get("/feedbacks", limit=2, page=page)["items"]) for page in (2, 3)] == [1, 0]
    agent.delete(f"/messages/{first['id']}/feedback", user="anna")
    agent.delete(f"/conversations/{second['conversation_id']}", user="anna")
    assert agent.get("/feedbacks")["total"] == 1
    assert only_message(agent, first["conversation_id"])["feedback"] is None


def test_all_bundled_conversations_are_paged_by_cursor(agent):
    pages = [agent.get("/conversations", user="demo")]
    while pages[-1]["has_more"]:
        pages.append(agent.get("/conversations", user="demo", cursor=pages[-1]["next_cursor"]))
    names = [conversation["name"] for page in pages for conversation in page["items"]]
    assert names == [f"Где заказ {number}?" for number in range(1045, 1001, -1)] + ["Привет"]
    assert ([len(page["items"]) for page in pages], pages[-1]["next_cursor"]) == ([20, 20, 5], None)
