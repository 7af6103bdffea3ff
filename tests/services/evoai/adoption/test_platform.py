"""The habits of platforms that serve many kinds of application from one file."""

from uuid import UUID

import pytest

from mockserver import MockServer
from tests.conformance.support import run
from tests.services.evoai.adoption.support import (
    BINARY,
    COUNT,
    TEXT,
    bound,
    callers,
    fields,
    form,
    many,
    operation,
    target_of,
    write_contract,
)
from tests.support import NOBODY

ID = TEXT | {"format": "uuid"}
THING = fields(id=TEXT, name=TEXT)
DONE = fields(result=TEXT | {"example": "success"})
USER = fields("user", user=TEXT)
CONTINUED = TEXT | {"description": "Leave it empty to begin anew."}
ATTACHED = many(fields(url=TEXT, upload_file_id=TEXT))
SAID = fields(task_id=ID, message_id=ID, conversation_id=ID, answer=TEXT)
ENTRY = fields(id=ID, query=TEXT, answer=TEXT, feedback=fields(rating=TEXT) | {"type": ["object", "null"]})
ENTRY["properties"] |= {"message_tokens": COUNT, "answer_tokens": COUNT}
SEGMENTS = fields(data=many(fields(id=TEXT, content=TEXT)))
DOCUMENT = "/datasets/{dataset_id}/documents/{document_id}"
OPERATIONS = {
    "POST /chat": None,
    "POST /chat-messages": operation(
        fields("query", "user", query=TEXT, user=TEXT, conversation_id=CONTINUED, files=ATTACHED), SAID
    ),
    "POST /chat-messages/{task_id}/stop": operation(USER, DONE),
    "POST /draft-messages": operation(fields("user", query=TEXT, user=TEXT), SAID),
    "POST /draft-messages/{task_id}/stop": operation(USER, DONE),
    "POST /files/upload": form(fields("file", file=BINARY, user=TEXT), fields(id=ID, created_by=ID)),
    "POST /datasets/robot/file-upload": form(fields("file", file=BINARY), THING),
    "GET /messages": operation(
        reply=fields(data=many(ENTRY), has_more={"type": "boolean"}),
        query={"conversation_id": TEXT, "user": TEXT, "first_id": TEXT, "limit": COUNT},
    ),
    "POST /messages/{message_id}/feedbacks": operation(
        fields("user", user=TEXT, rating={"enum": ["like", "dislike", None]}), DONE
    ),
    "POST /datasets": operation(fields("name", name=TEXT), THING),
    "DELETE /datasets/{dataset_id}": operation(),
    "POST /datasets/{dataset_id}/document/create-by-text": operation(
        fields("name", "text", name=TEXT, text=TEXT), fields(document=THING, batch=TEXT)
    ),
    "GET /datasets/{dataset_id}/documents/{batch}/indexing-status": operation(
        reply=fields(data=many(fields(id=TEXT, indexing_status=TEXT)))
    ),
    f"DELETE {DOCUMENT}": operation(),
    f"GET {DOCUMENT}/segments": operation(reply=SEGMENTS),
    f"POST {DOCUMENT}/segments": operation(
        fields("segments", segments=many(fields("content", content=TEXT))), SEGMENTS
    ),
    f"DELETE {DOCUMENT}/segments/{{segment_id}}": operation(),
    "POST /datasets/tags": operation(fields("name", name=TEXT), THING),
    "POST /datasets/tags/binding": operation(fields("tag_ids", "target_id", tag_ids=many(TEXT), target_id=TEXT)),
    "GET /datasets/{dataset_id}/tags": operation(reply=fields(data=many(THING))),
}


@pytest.fixture(scope="module")
def contract(tmp_path_factory):
    return write_contract(tmp_path_factory.mktemp("platform"), OPERATIONS)


@pytest.fixture(scope="module")
def running(contract):
    with MockServer(evoai_contract=contract) as server:
        yield server


@pytest.fixture
def server(running):
    running.start_from(keep_problems=False)
    running.strict = True
    yield running
    running.verify()


def test_only_the_routes_of_other_applications_are_left(contract):
    assert [label for label, name in bound(contract).items() if not name] == [
        "POST /draft-messages",
        "POST /draft-messages/{task_id}/stop",
        "POST /datasets/robot/file-upload",
    ]


def test_chat_stop_and_feedback_that_is_taken_back(server):
    agent, _ = callers(server)
    upload = agent.ok("POST", "/files/upload", data={"user": "anna"}, files={"file": ("a.txt", b"1")})
    assert UUID(upload["created_by"])
    files = [{"upload_file_id": upload["id"]}, {"url": "https://example.invalid/a.png"}]
    said = agent.post("/chat-messages", query="возврат", user="anna", conversation_id="", files=files)
    assert agent.post(f"/chat-messages/{said['task_id']}/stop", user="anna") == {"result": "success"}
    for rating, shown in (("like", {"rating": "like"}), (None, None)):
        agent.post(f"/messages/{said['message_id']}/feedbacks", user="anna", rating=rating)
        (entry,) = agent.get("/messages", conversation_id=said["conversation_id"], user="anna")["data"]
        assert (entry["feedback"], entry["message_tokens"], entry["answer_tokens"]) == (shown, 1, 4)
    for wrong in ({"conversation_id": "None"}, {"files": [{}]}):
        assert agent.refusal("POST", "/chat-messages", json={"query": "a", "user": "anna"} | wrong)[0] == 400


def test_a_history_goes_on_from_the_first_entry_of_a_page(server):
    agent, _ = callers(server)
    own = {"user": "anna", "conversation_id": ""}
    for query in "abc":
        own["conversation_id"] = agent.post("/chat-messages", query=query, **own)["conversation_id"]
    last = agent.get("/messages", limit=2, **own)["data"]
    earlier = agent.get("/messages", first_id=last[0]["id"], **own)["data"]
    assert [each["query"] for each in earlier + last] == ["a", "b", "c"]


def test_a_batch_is_polled_and_segments_are_added_together(server):
    _, kb = callers(server)
    base = kb.post("/datasets", name="a")["id"]
    added = kb.post(f"/datasets/{base}/document/create-by-text", name="b", text="Чай")
    polled = kb.get(f"/datasets/{base}/documents/{added['batch']}/indexing-status")
    assert polled == {"data": [{"id": added["document"]["id"], "indexing_status": "completed"}]}
    segments = f"/datasets/{base}/documents/{added['document']['id']}/segments"
    made = kb.post(segments, segments=[{"content": "Кофе"}, {"content": "Сок"}])["data"]
    server.evoai.set_plan(knowledge_writes={"limit": 0, "per_seconds": 60})
    assert kb.refusal("POST", segments, json={"segments": [{"content": "Квас"}]}) == (429, "rate_limited")
    assert ([each["content"] for each in made], kb.get(segments)["data"][1:]) == (["Кофе", "Сок"], made)


def test_a_tag_is_bound_to_a_target(server):
    _, kb = callers(server)
    base, tag = kb.post("/datasets", name="a")["id"], kb.post("/datasets/tags", name="b")
    kb.post("/datasets/tags/binding", tag_ids=[tag["id"]], target_id=base)
    assert kb.get(f"/datasets/{base}/tags") == {"data": [tag]}


def test_conformance_rules_follow_these_habits(server, contract):
    report = run(target_of(server, contract), "E4-action", "E8-repeated-delete", "E10-messages")
    assert [each.status for each in report.results] == ["passed"] * 3


@pytest.mark.parametrize("fault", [None, "internal_error"])
@pytest.mark.parametrize("mistake", ["no id", "another kind", "a refused body", None])
def test_a_mistake_is_blamed_also_behind_a_fault(server, mistake, fault):
    _, kb = callers(server)
    base = {"no id": "None", "another kind": kb.post("/datasets/tags", name="a")["id"]}.get(mistake, NOBODY)
    if fault:
        server.evoai.fail(fault, optional=True)
    body = {"name": "a"} if mistake == "a refused body" else {"name": "a", "text": "b"}
    kb.request("POST", f"/datasets/{base}/document/create-by-text", json=body)
    assert [each.kind for each in server.problems()] == (["mistake"] if mistake else [])
    server.evoai.expect_refusal(400 if mistake == "a refused body" else 404)


def test_a_handle_and_an_id_cannot_stand_for_each_other(server):
    agent, kb = callers(server)
    said = agent.post("/chat-messages", query="возврат", user="anna")
    base = kb.post("/datasets", name="a")["id"]
    added = kb.post(f"/datasets/{base}/document/create-by-text", name="b", text="Чай")
    mixed_up = [
        agent.request("POST", f"/chat-messages/{said['message_id']}/stop", json={"user": "anna"}),
        agent.request("POST", f"/messages/{said['task_id']}/feedbacks", json={"user": "anna", "rating": "like"}),
        kb.request("GET", f"/datasets/{base}/documents/{added['document']['id']}/indexing-status"),
        kb.request("GET", f"/datasets/{base}/documents/{added['batch']}/segments"),
    ]
    assert [each.status_code for each in mixed_up] == [404] * 4
    assert ["for its batch or task_id" in each.text for each in server.problems()] == [True] * 4
    server.evoai.expect_refusal(404)


@pytest.mark.parametrize(("parameter", "switch"), [("id", {}), ("task_id", {"stream": {"type": "boolean"}})])
def test_a_second_id_is_the_id_if_no_request_takes_it_or_the_stream_lacks_it(serve, parameter, switch):
    chat = operation(fields("query", "user", query=TEXT, user=TEXT, **switch), SAID)
    _, agent, _ = serve({"POST /chat": chat, f"POST /chat/{{{parameter}}}/stop": operation(USER, DONE)})
    said = agent.post("/chat", query="возврат", user="anna")
    for name in ("task_id", "message_id"):
        assert agent.post(f"/chat/{said[name]}/stop", user="anna") == {"result": "success"}


@pytest.mark.parametrize(
    ("is_required", "bindings", "is_sent"),
    [(True, "", True), (False, "", False), (False, "objects: {Agent: {user_input_form: inputs}}", True)],
)
def test_inputs_under_the_name_of_their_type(serve, is_required, bindings, is_sent):
    """Unless each branch requires its key, every item fits them all, and so breaks the `oneOf`."""
    control = fields(variable=TEXT, required={"type": "boolean"})
    branches = [fields(*[key] * is_required, **{key: control}) for key in ("text-input", "select")]
    reply = fields(greeting=TEXT, user_input_form=many({"oneOf": branches}))
    _, agent, _ = serve({"GET /parameters": operation(reply=reply)}, bindings)
    shown = [(key, item[key]["variable"]) for item in agent.get("/parameters")["user_input_form"] for key in item]
    assert shown == ([("text-input", "name"), ("select", "language")] if is_sent else [])
