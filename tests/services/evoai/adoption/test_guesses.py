"""What the evidence does not settle is never served."""

from textwrap import dedent

import pytest

from mockserver import MockServerError
from tests.services.evoai.adoption.support import (
    ANSWER,
    BINARY,
    COUNT,
    TEXT,
    bound,
    fields,
    form,
    many,
    operation,
    page,
    write_contract,
)

THING = fields(id=TEXT, name=TEXT)
ANSWERED = fields(id=TEXT, answer=TEXT)
ASKED = fields("query", query=TEXT)
CONTINUED = fields("query", query=TEXT, conversation_id=TEXT)
UNTYPED = {"responses": {"200": {"description": "", "content": {"application/json": {"schema": {}}}}}}


def chat(body=ASKED, reply=ANSWERED):
    return {"POST /chat": operation(body, reply)}


@pytest.mark.parametrize(
    "operations",
    [
        {"POST /team/{slug}/chat": operation(reply=ANSWERED)},
        {"POST /team/{slug}/chat": operation(ASKED, ANSWERED)},
        {"POST /{team}/shelves/{shelf}/boxes/{box}": operation(THING, THING)},
        chat(fields("hint", "wish", hint=TEXT, wish=TEXT)),
        chat(fields("mood", mood={"enum": ["calm", "cross"]})),
        chat(fields("model", model=TEXT)),
        chat(fields("wish", wish=TEXT, prompt=TEXT)),
        chat(reply=fields(id=TEXT, result={"enum": ["ok", "failed"]})),
        chat(reply=fields(id=TEXT, answer={"oneOf": [{"const": "yes"}, {"const": "no"}]})),
        chat(reply=fields(gist=TEXT, verdict=TEXT)),
        chat(reply=fields(output=TEXT | {"format": "uri"})),
        {"POST /threads/{id}/messages": operation(fields("text", text=TEXT), fields(id=TEXT, text=TEXT))},
        {"POST /pipeline/files": form(fields("file", file=BINARY), THING)},
        {"POST /uploads": form(fields("file", file=BINARY), THING)},
        {"POST /tasks/{id}/cancel": operation()},
        {"GET /profile": operation(reply=THING)},
        {"GET /conversations": operation(reply=page(THING)), "GET /sessions": operation(reply=page(THING))},
        {"GET /datasets": UNTYPED},
        {"GET /datasets": operation(reply=page(fields(id=COUNT, name=TEXT)))},
        {"GET /datasets": operation(reply=fields("count", items=many(THING), count=COUNT))},
        {"GET /collections/{name}": operation(reply=THING)},
        {"GET /documents/{id}": operation(reply=fields("status", id=TEXT, status=TEXT))},
        {"GET /documents/{id}": operation(reply=fields("status", id=TEXT, status=TEXT | {"example": "ready"}))},
        {"POST /documents": operation(fields("text", text=TEXT, dataset_ids=TEXT), THING)},
        {"POST /datasets/import": operation(fields(name=TEXT), THING)},
        {"POST /datasets/{id}/documents": operation(fields("folder", folder=TEXT), THING)},
        {"POST /conversations/{id}/title": operation(reply=THING)},
        {"POST /messages/{id}/feedback": operation(fields("vote", vote={"enum": ["up", "meh", "wow"]}))},
        {"GET /documents/{id}/child_chunks": operation(reply=page(fields(id=TEXT, content=TEXT)))},
    ],
    ids=lambda operations: list(operations)[-1],
)
def test_it_is_not_bound(tmp_path, operations):
    assert bound(write_contract(tmp_path, operations))[list(operations)[-1]] is None


@pytest.mark.parametrize(
    ("operations", "expected"),
    [
        (chat(fields("wish", "model", wish=TEXT, model=TEXT), fields(model=TEXT, gist=TEXT)), ["sendMessage"]),
        ({"POST /chat": None, "POST /oracle": operation(CONTINUED, ANSWERED)}, ["sendMessage"]),
        (
            {
                "POST /chat": None,
                "POST /messages": operation(ASKED, ANSWERED),
                "POST /turns": operation(CONTINUED, ANSWERED),
            },
            [None, "sendMessage"],
        ),
        ({"POST /uploads": form(fields("file", file=BINARY, user=TEXT), THING)}, ["sendMessage", "uploadFile"]),
        ({"GET /settings": operation(reply=fields(greeting=TEXT))}, ["sendMessage", "getAgent"]),
        ({"GET /datasets/{id}/entries": operation(reply=page(THING))}, ["sendMessage", "listDocuments"]),
    ],
)
def test_one_reading_is_bound(tmp_path, operations, expected):
    assert list(bound(write_contract(tmp_path, operations)).values()) == expected


def test_in_a_file_about_other_things_our_nouns_prove_nothing(tmp_path):
    others = {f"GET /thing{number}": operation() for number in range(30)}
    assert set(bound(write_contract(tmp_path, others | {"GET /labels": operation(reply=page(THING))})).values()) == {
        None
    }
    with pytest.raises(MockServerError, match="does not look like EvoAI"):
        bound(write_contract(tmp_path, {"POST /chat": None, "GET /labels": operation(reply=page(THING))}))


def confirmed_by(server):
    """The lines that the failing verdict prints."""
    with pytest.raises(AssertionError, match="is undecided") as failure:
        server.verify()
    server.evoai.expect_refusal(501)
    return dedent(str(failure.value).partition("mockserver_evoai_bindings:\n")[2])


def test_an_undecided_operation_fails_the_test_with_the_lines_that_confirm_it(serve):
    operations = {"POST /team/{slug}/chat": operation(fields("wish", "x", wish=TEXT, x=TEXT), fields(a=TEXT, b=TEXT))}
    asked = {"wish": "возврат", "x": ""}
    server, agent, _ = serve(operations)
    assert agent.request("POST", "/team/red/chat", json=asked).status_code == 501
    _, agent, _ = serve(operations, confirmed_by(server))
    assert agent.post("/team/red/chat", **asked) == {"a": ANSWER}


def test_an_undecided_optional_field_stops_only_the_requests_that_send_it(serve):
    operations = {"POST /datasets": operation(fields("name", name=TEXT, note=TEXT), fields(description=TEXT))}
    server, _, kb = serve(operations)
    assert kb.post("/datasets", name="a") == {"description": ""}
    assert kb.request("POST", "/datasets", json={"name": "b", "note": "Чай"}).status_code == 501
    _, _, kb = serve(operations, confirmed_by(server))
    assert kb.post("/datasets", name="b", note="Чай") == {"description": "Чай"}


def test_a_confirmed_path_holds_its_ids_in_our_order(serve):
    operations = {"GET /crates/{a}/papers/{b}": operation(reply=THING)}
    server, _, kb = serve(operations, "operations: {'GET /v1/crates/{a}/papers/{b}': getDocument}")
    base = server.evoai.add_knowledge_base("a")
    document = server.evoai.add_document(base, "b.md", "Чай")
    assert kb.get(f"/crates/{base}/papers/{document}") == {"id": document, "name": "b.md"}
