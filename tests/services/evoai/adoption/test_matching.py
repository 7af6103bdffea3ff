"""Which operations and fields are bound, doubted or left alone."""

import pytest

from mockserver import MockServer
from mockserver.services.evoai.adoption import writing
from mockserver.services.evoai.adoption.matching import ours
from mockserver.services.evoai.adoption.service import VendorEvoAI
from tests.services.evoai.adoption.support import (
    BINARY,
    COLLECTIONS,
    COUNT,
    LIBRARIES,
    TEXT,
    bound,
    callers,
    fields,
    form,
    operation,
    write_contract,
)
from tests.support import NOBODY, ROOT

NAMED = fields("name", name=TEXT)
THING = fields(id=TEXT, name=TEXT)
THINGS = fields(items={"type": "array", "items": THING}, total=COUNT)


def notices(contract):
    return "\n".join(VendorEvoAI(contract).notices)


def test_only_what_has_no_counterpart_is_unbound():
    unbound = [label for contract in (COLLECTIONS, LIBRARIES) for label, name in bound(contract).items() if not name]
    assert unbound == [
        "POST /collections/{collectionId}/query",
        "POST /webhooks",
        "DELETE /webhooks/{webhookId}",
        "GET /bot/limits",
        "POST /libraries/{lib}/articles/{article}/reindex",
    ]


def test_our_own_contract_binds_to_itself():
    found = bound(ROOT / "contracts" / "evoai.yaml")
    assert {name: found[each.operation.label.replace(" /v1", " ")] for name, each in ours.targets().items()} == {
        name: name for name in ours.targets()
    }


def test_a_noun_that_only_hints_is_undecided_and_an_unknown_one_is_unbound(tmp_path):
    operations = ["GET /Vaults", "GET /Vaults/{id}/Entries", "GET /Members"]
    contract = write_contract(tmp_path, dict.fromkeys(operations, operation(reply=THINGS)))
    assert list(bound(contract).values()) == ["sendMessage", None, None, None]
    assert [line.split(": ")[1] for line in notices(contract).splitlines() if "undecided" in line] == [
        "GET /v1/Vaults as listKnowledgeBases",
        "GET /v1/Vaults/{id}/Entries as listDocuments",
    ]


def test_two_operations_that_fit_equally_are_both_left(tmp_path):
    contract = write_contract(
        tmp_path, {f"POST /{noun}": operation(NAMED, THING) for noun in ("datasets", "libraries")}
    )
    assert list(bound(contract).values()) == ["sendMessage", None, None]
    assert 'ambiguous: "dataset" or "library" could be KnowledgeBase' in notices(contract)


def test_two_fields_that_fit_equally_leave_the_operation_unbound(tmp_path):
    chat = operation(fields("prompt", "question", prompt=TEXT, question=TEXT), fields(answer=TEXT))
    contract = write_contract(tmp_path, {"POST /threads/{id}/messages": chat})
    assert bound(contract)["POST /threads/{id}/messages"] is None
    assert "ambiguous: prompt or question could be query" in notices(contract)


@pytest.mark.parametrize(
    "label", ["POST /datasets/search", "POST /datasets/{id}/archive", "DELETE /datasets", "DELETE /datasets/{id}/cache"]
)
def test_another_action_is_not_taken_for_ours(tmp_path, label):
    spec = operation(NAMED, THINGS) if label.startswith("POST") else operation()
    assert bound(write_contract(tmp_path, {label: spec}))[label] is None


def test_a_contract_without_users_lists_everyones_conversations(tmp_path):
    operations = {
        "POST /chat": operation(fields("text", text=TEXT), fields(text=TEXT, chat_id=TEXT)),
        "GET /chats": operation(reply=THINGS, query={"page": COUNT | {"default": "0"}}),
    }
    with MockServer(evoai_contract=write_contract(tmp_path, operations)) as server:
        agent, _ = callers(server)
        said = agent.post("/chat", text="возврат")
        page = agent.get("/chats", page=0)
        assert (said["text"], page["items"][0]["id"], page["total"]) == ("Возврат занимает 3 дня.", said["chat_id"], 46)


def test_an_envelopes_own_fields_are_not_the_objects(tmp_path):
    status = {"type": "string", "enum": ["done", "failed"]}
    data = fields(message=TEXT, text=TEXT, status=status)
    reply = fields("status", "message", status={"enum": ["error", "ok"]}, message=TEXT | {"example": "OK"}, data=data)
    chat = operation(fields("input", input=fields("message", message=TEXT)), reply)
    with MockServer(evoai_contract=write_contract(tmp_path, {"POST /chat": chat})) as server:
        assert callers(server)[0].post("/chat", input={"message": "возврат"}) == {
            "status": "ok",
            "message": "OK",
            "data": {"message": "возврат", "text": "Возврат занимает 3 дня.", "status": "done"},
        }


def test_a_verb_may_follow_a_parameter(tmp_path):
    operations = {
        "POST /datasets/{id}:update": operation(NAMED, THING),
        "POST /datasets/{id}:archive": operation(),
        "GET /datasets/{id}": operation(reply=THING),
        "GET /files/{id}.{kind}": operation(),
    }
    contract = write_contract(tmp_path, operations)
    assert "not served: /files/{id}.{kind}" in notices(contract)
    with MockServer(evoai_contract=contract) as server:
        kb, base = callers(server)[1], server.evoai.add_knowledge_base("a")
        assert kb.post(f"/datasets/{base}:update", name="b") == kb.get(f"/datasets/{base}") == {"id": base, "name": "b"}
        assert kb.not_served("POST", f"/datasets/{base}:archive")[0] == "unbound_operation"
        assert kb.refusal("POST", f"/datasets/{base}/:update", json={"name": "c"}) == (404, "not_found")
        for target in (f"/datasets/{base}:update", "/datasets/{x}:update"):
            server.evoai.assert_called(f"POST /v1{target}", times=1)
        server.evoai.assert_not_called(f"POST /v1/datasets/{NOBODY}:update")


def test_one_form_takes_a_file_or_a_text(tmp_path):
    added = form(fields(file=BINARY, text=TEXT, name=TEXT), fields(name=TEXT, source=TEXT))
    with MockServer(evoai_contract=write_contract(tmp_path, {"POST /datasets/{id}/documents": added})) as server:
        kb, path = callers(server)[1], f"/datasets/{server.evoai.add_knowledge_base('a')}/documents"
        assert kb.ok("POST", path, files={"file": ("a.txt", b"1")}) == {"name": "a.txt", "source": "file"}
        assert kb.ok("POST", path, files={"text": (None, "1"), "name": (None, "b")}) == {"name": "b", "source": "text"}
        assert kb.refusal("POST", path, files={"name": (None, "b")}) == (400, "invalid_request", "text")


def test_a_file_without_a_user_can_be_attached_by_anyone(tmp_path):
    texts = {"type": "array", "items": TEXT}
    chat = operation(fields("query", "user", query=TEXT, user=TEXT, files=texts), fields(answer=TEXT, files=texts))
    operations = {"POST /chat": chat, "POST /files": form(fields("file", file=BINARY), THING)}
    with MockServer(evoai_contract=write_contract(tmp_path, operations)) as server:
        agent, _ = callers(server)
        files = [agent.ok("POST", "/files", files={"file": ("a.txt", b"1")})["id"]]
        for user in ("anna", "boris"):
            assert agent.post("/chat", query="a", user=user, files=files)["files"] == files


def test_a_file_inside_json_is_not_an_upload(tmp_path):
    contract = write_contract(tmp_path, {"POST /files": operation(fields("file", file=BINARY), THING)})
    assert "like uploadFile, but its body is application/json" in notices(contract)


def test_flat_files_are_documents_if_their_list_needs_a_base(tmp_path):
    files = operation(reply=THINGS, query={"spaceId": TEXT})
    files["parameters"][0]["required"] = True
    operations = {"GET /knowledge/spaces": operation(reply=THINGS), "GET /files": files}
    operations["POST /files"] = form(fields("file", "spaceId", file=BINARY, spaceId=TEXT), THING)
    found = bound(write_contract(tmp_path, operations))
    assert list(found.values()) == ["sendMessage", "listKnowledgeBases", "listDocuments", "createFileDocument"]


def test_the_nouns_of_paths_are_known_in_fields(tmp_path):
    uuid = {"type": "string", "format": "uuid"}
    cited = {"type": "array", "items": fields("page_id", "shard_id", page_id=uuid, shard_id=uuid)}
    operations = {
        "POST /chat": operation(fields("query", query=TEXT), fields(answer=TEXT, sources=cited)),
        "GET /datasets/{id}/pages": operation(reply=THINGS, query={"page": COUNT}),
    }
    contract = write_contract(tmp_path, operations)
    assert "    page_id: document_id\n" in writing.bindings_file(VendorEvoAI(contract).adoption)
    assert "unbound: shard_id of Source: an id that names nothing" in notices(contract)


@pytest.mark.parametrize("schema", [TEXT, COUNT, {"type": "string", "format": "date-time"}])
def test_created_is_a_time_and_not_an_author(tmp_path, schema):
    rated = fields(id=TEXT, rating=TEXT, created=schema)
    contract = write_contract(
        tmp_path,
        {
            "GET /knowledge-bases": operation(reply=THINGS),
            "GET /knowledge-bases/{id}": operation(reply=THING),
            "DELETE /knowledge-bases/{id}": operation(),
            "GET /feedbacks": operation(reply=fields(items={"type": "array", "items": rated}, total=COUNT)),
        },
    )
    [shape] = VendorEvoAI(contract).adoption.shapes.by_kind["Feedback"]
    assert shape.links["created"].field == "created_at"
