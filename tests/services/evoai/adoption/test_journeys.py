"""A client of each contract, written from the file alone, with no bindings."""

import re

import pytest

from tests.services.evoai.adoption.support import VendorCaller, callers
from tests.support import NOBODY, Caller

INVALID, MISSING = (400, "invalid_request"), (404, "not_found")


def events(caller, path, body):
    with caller.events(path, **body) as frames:
        return list(frames)


def as_user(caller, user):
    caller.headers["X-Client-Id"] = user
    return caller


def test_knowledge_by_flat_paths_in_envelopes(collections):
    _, kb = callers(collections)
    assert kb.url.endswith("/api/v1")
    base = kb.post("/collections", title="Логистика")["data"]
    added = kb.post("/documents", collectionId=base["id"], title="Адреса", body="Пермь\n\nОмск\n\nТверь")["data"]
    assert (added["state"], added["collectionId"]) == ("PENDING", base["id"])

    document = f"/documents/{added['id']}"
    assert kb.get(document)["data"] | {"state": "READY", "passageCount": 3} == kb.get(document)["data"]
    page = kb.get(f"{document}/passages", offset=1, pageSize=1)
    assert [(each["text"], each["ordinal"]) for each in page["data"]] == [("Омск", 2)]
    assert page["meta"] == {"totalCount": 3, "offset": 1, "hasNext": True}
    assert [each["title"] for each in kb.get("/documents", collectionId=base["id"], state="READY")["data"]] == [
        "Адреса"
    ]
    assert kb.get("/documents", collectionId=base["id"], state="FAILED")["data"] == []

    kb.delete(f"/passages/{page['data'][0]['id']}")
    assert [each["text"] for each in kb.get(f"{document}/passages")["data"]] == ["Пермь", "Тверь"]
    for path in (document, f"/collections/{base['id']}"):
        assert [kb.request("DELETE", path).status_code for _ in range(2)] == [204, 204]
        assert kb.refusal("GET", path) == MISSING


def test_one_route_takes_text_or_a_file(collections):
    _, kb = callers(collections)
    base = kb.post("/collections", title="Логистика")["data"]["id"]
    added = kb.ok("POST", "/documents", data={"collectionId": base}, files={"blob": ("прайс.txt", "Чай".encode())})
    assert added["data"]["title"] == "прайс.txt"
    assert kb.get(f"/documents/{added['data']['id']}/passages")["data"][0]["text"] == "Чай"


def test_chat_threads_and_reactions(collections):
    agent, _ = callers(collections)
    upload = agent.ok("POST", "/uploads", data={"endUserId": "anna"}, files={"blob": ("a.txt", b"12345")})["data"]
    assert (upload["fileName"], upload["sizeBytes"]) == ("a.txt", 5)
    asked = {"prompt": "Нужен возврат", "endUserId": "anna"}
    turn = agent.post("/chat", **asked, attachments=[{"uploadId": upload["id"]}])["data"]
    assert (turn["reply"], turn["tokens"], turn["vote"]) == ("Возврат занимает 3 дня.", {"input": 2, "output": 4}, None)
    assert agent.refusal("POST", "/chat", json=asked | {"attachments": [{"uploadId": NOBODY}]}) == MISSING

    *pieces, end = events(agent, "/chat", asked | {"threadId": turn["threadId"], "delivery": "sse"})
    assert "".join(each["delta"] for each in pieces) == turn["reply"]
    assert ({each["type"] for each in pieces}, end) == ({"delta"}, {"type": "done", "threadId": turn["threadId"]})

    agent.post("/reactions", turnId=turn["id"], vote="DOWN", note="Долго")
    assert [each["vote"] for each in agent.get("/turns", threadId=turn["threadId"])["data"]] == [None, "DOWN"]
    assert agent.get("/reactions", vote="DOWN")["data"] == [{"turnId": turn["id"], "vote": "DOWN", "note": "Долго"}]
    thread = agent.put(f"/threads/{turn['threadId']}", subject="Возврат")["data"]
    assert (thread["subject"], thread["endUserId"], thread["turnCount"]) == ("Возврат", "anna", 2)


def test_a_cursor_outlives_its_thread(collections):
    agent, _ = callers(collections)
    seen, cursor = [], {}
    while True:
        page = agent.get("/threads", endUserId="demo", **cursor)
        seen += [each["id"] for each in page["data"]]
        if not page["meta"]["hasNext"]:
            break
        cursor = {"after": page["meta"]["nextAfter"]}
        agent.delete(f"/threads/{cursor['after']}")
    assert (len(seen), len(set(seen)), len(page["data"])) == (45, 45, 5)
    assert "nextAfter" not in page["meta"]


def test_knowledge_by_nested_paths_and_page_numbers(libraries):
    _, kb = callers(libraries)
    base = kb.post("/libraries", caption="Логистика", about="Адреса")
    assert base["created"] == pytest.approx(libraries.clock.now().timestamp(), abs=600)
    library = f"/libraries/{base['uuid']}"
    added = kb.post(f"{library}/articles", caption="Города", raw_text="Пермь\n\nОмск\n\nТверь")
    assert (added["job"], added["article"]["stage"]) == ("job-1", "new")

    fragments = f"{library}/articles/{added['article']['uuid']}/fragments"
    page = kb.get(fragments, page=2, per_page=2)
    assert (page["count"], page["current_page"], page["last_page"]) == (3, 2, 2)
    assert [(each["body"], each["disabled"]) for each in page["results"]] == [("Тверь", False)]
    fragment = f"{fragments}/{page['results'][0]['uuid']}"
    assert kb.post(fragment, disabled=True, terms=["город"])["terms"] == ["город"]
    changed = kb.post(fragment, terms=None)
    assert (changed["disabled"], changed["terms"], changed["body"]) == (True, [], "Тверь")

    label = kb.post("/labels", caption="Новое")["uuid"]
    kb.post(f"{library}/labels", label_id=label)
    assert [each["label_ids"] for each in kb.get("/libraries", labels=f"{NOBODY},{label}")["results"]] == [[label]]
    assert len(kb.get("/libraries")["results"]) == 15
    assert kb.post(library, about=None) | {"about": "", "caption": "Логистика", "articles_total": 1} == kb.get(library)
    assert [kb.request("DELETE", library).status_code for _ in range(2)] == [204, 204]


def test_chat_with_the_user_in_a_header(libraries):
    agent, _ = callers(libraries)
    assert agent.refusal("POST", "/chat", json={"phrase": "возврат"}) == (*INVALID, "X-Client-Id")
    said = as_user(agent, "anna").post("/chat", phrase="возврат")
    assert (said["phrase"], said["bot_says"]) == ("возврат", "Возврат занимает 3 дня.")
    frames = events(agent, "/chat/stream", {"phrase": "возврат", "dialog": said["dialog"]})
    assert "".join(each.get("answer", "") for each in frames) == said["bot_says"]
    assert agent.post(f"/messages/{said['uuid']}/rate", score=-1) is None
    assert [each["score"] for each in agent.get(f"/dialogs/{said['dialog']}/history")] == [None, -1]

    first = as_user(agent, "demo").get("/dialogs", count=40)
    last = agent.get("/dialogs", cursor=first["next"])
    assert (first["more"], len(last["dialogs"]), last["more"], last["next"]) == (True, 5, False, None)
    assert agent.refusal("GET", f"/dialogs/{said['dialog']}/history") == MISSING


def test_each_documented_error(collections):
    chat = {"json": {"prompt": "Привет", "endUserId": "anna"}}
    assert VendorCaller(collections, "evo_kb_test").refusal("POST", "/chat", **chat) == (401, "invalid_api_key")
    assert VendorCaller(collections, "evo_agent_disabled").refusal("POST", "/chat", **chat) == (403, "api_disabled")
    assert VendorCaller(collections, "evo_agent_rate_limited").refusal("POST", "/chat", **chat) == (429, "rate_limited")
    spent = VendorCaller(collections, "evo_agent_no_credits").request("POST", "/chat", **chat).json()
    assert (spent["error"]["code"], spent["requestId"]) == ("credits_exhausted", "req-1")
    assert re.search(r"\d{4}-\d\d-\d\dT", spent["error"]["message"])
    assert (
        VendorCaller(collections, "evo_kb_rate_limited").refusal("POST", "/collections", json={"title": "a"})[1]
        == "rate_limited"
    )
    for key, code in (("documents", "document_limit_reached"), ("storage", "storage_limit_reached")):
        kb = VendorCaller(collections, f"evo_kb_{key}_full")
        body = {"collectionId": kb.get("/collections")["data"][0]["id"], "title": "a", "body": "b"}
        assert kb.refusal("POST", "/documents", json=body) == (403, code)


def test_a_switch_and_a_workspace_hold_on_flat_paths(collections):
    collections.evoai.expect_refusal(204)
    _, kb = callers(collections)
    base = collections.evoai.add_knowledge_base("Закрытая")
    document = f"/documents/{collections.evoai.add_document(base, 'a', 'Текст')}"
    stranger = Caller(kb.url, collections.evoai.add_workspace("other").key)
    assert stranger.refusal("GET", document) == MISSING
    stranger.delete(document)
    passage = kb.get(f"{document}/passages")["data"][0]["id"]

    collections.evoai.set_api(False, knowledge_base=base)
    collections.evoai.expect_refusal(400)  # the switch hides it
    assert kb.refusal("GET", document, params={"unknown": 1}) == (403, "api_disabled")
    assert kb.refusal("DELETE", f"/passages/{passage}") == (403, "api_disabled")
    assert kb.refusal("GET", "/documents", params={"collectionId": base}) == (403, "api_disabled")
