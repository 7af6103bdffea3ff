"""What a test can read of the stored data."""

from datetime import UTC, datetime

import pytest

from mockserver import MockServer, MockServerError
from mockserver.services.evoai.stored import StoredDocument, read
from tests.services.evoai.adoption.support import COLLECTIONS, callers
from tests.support import Caller, http

PATHS = ("knowledge-bases", "documents", "conversations", "files", "tags", "feedback", "spent", "workspaces", "agents")


def over_http(sandbox, path, **query):
    return http().get(f"{sandbox.control_url}/sandboxes/{sandbox.name}/evoai/{path}", params=query).json()


def test_a_document_keeps_its_text_and_bytes_as_they_were_sent(evoai, kb):
    path = f"/knowledge-bases/{evoai.add_knowledge_base('Own')}/documents"
    text, page = " один \r\n\r\n\r\nдва\n", "<p>Ёж</p>"
    kb.post(f"{path}/text", name="a.md", text=text)
    uploads = {"b.html": page.encode(), "c.pdf": b"%PDF-1.7", "d.txt": "ёж".encode("cp1251"), "e.md": b"old"}
    for upload in uploads.items():
        last = kb.ok("POST", f"{path}/file", files={"file": upload})
    kb.patch(f"{path}/{last['id']}", text="new")
    found = [
        (each.name, each.text, each.content, each.status, [chunk.content for chunk in each.chunks])
        for each in evoai.documents("Own")
    ]
    assert found == [
        ("a.md", text, None, "completed", ["один", "два"]),
        ("b.html", page, uploads["b.html"], "completed", ["Ёж"]),
        ("c.pdf", None, b"%PDF-1.7", "completed", ["Файл c.pdf (PDF, 8 байт)"]),
        ("d.txt", None, uploads["d.txt"], "error", []),
        ("e.md", "new", None, "completed", ["new"]),
    ]


def test_a_document_can_be_arranged_as_an_upload(evoai):
    evoai.add_document("Оплата", "prices.csv", content=b"a,1\nb,2\n")
    [document] = evoai.documents("Оплата")
    assert (document.source, document.size, document.chunk_count, document.text) == ("file", 8, 2, "a,1\nb,2\n")


def test_a_base_is_named_by_its_present_name_or_by_its_id_in_any_workspace(evoai, kb):
    faq = evoai.knowledge_bases()[0]
    assert (faq.name, [tag.name for tag in faq.tags], faq.retrieval.top_k) == ("FAQ", ["Поддержка"], 3)
    assert faq.created_at == datetime(2026, 1, 1, tzinfo=UTC)
    assert evoai.documents("FAQ") == evoai.documents(faq.id.upper()) == evoai.documents()[:2]
    assert evoai.documents(evoai.knowledge_bases(workspace="evo_kb_storage_full")[0].id) == []
    kb.patch(f"/knowledge-bases/{faq.id}", name="Handbook")
    for name, message in [("FAQ", 'no knowledge base "FAQ"'), ("Handbook", "more than one")]:
        with pytest.raises(MockServerError, match=message):
            evoai.documents(name)
    kb.delete(f"/knowledge-bases/{faq.id}")
    assert [document.name for document in evoai.documents("Handbook")] == ["hours.txt"]


def test_conversations_come_with_their_messages_files_and_feedback(evoai, agent):
    file = agent.ok("POST", "/files", data={"user": "анна & co"}, files={"file": ("a.png", b"\x89PNG")})
    first = agent.chat("доставка", user="анна & co", file_ids=[file["id"]])
    agent.chat("другой", user="boris")
    agent.chat("ещё", user="анна & co", conversation_id=first["conversation_id"])
    agent.put(f"/messages/{first['id']}/feedback", user="анна & co", rating="dislike")
    [conversation] = evoai.conversations(user="анна & co")
    message, second = conversation.messages
    assert (message.answer, message.sources[0].document_name, second.query) == (first["answer"], "delivery.md", "ещё")
    assert [message.feedback] == evoai.feedback(user="анна & co") == evoai.feedback()[1:]
    assert [(each.id, each.content) for each in evoai.files()] == [(message.files[0].id, b"\x89PNG")]
    assert [each.user for each in evoai.conversations()[-3:]] == ["demo", "анна & co", "boris"]
    assert evoai.conversations(agent="Throttled") == evoai.files(user="boris") == []


def test_workspaces_and_agents_are_all_listed(evoai):
    assert [(each.name, each.plan) for each in evoai.workspaces()[3:4]] == [("documents-full", {"documents": 0})]
    found = [(each.workspace, each.name, each.api_enabled) for each in evoai.agents()[1:3]]
    assert found == [("demo", "Switched off", False), ("rate-limited", "Throttled", True)]


def test_spending_is_counted_with_and_without_a_limit(mockserver, evoai, kb):
    mockserver.clock.freeze()
    evoai.set_plan(chat_runs={"limit": 5, "per_seconds": 60})
    Caller(evoai.url, evoai.add_agent("Dear", credits_per_message=7).key).chat()
    kb.post("/knowledge-bases", name="A")
    spent = evoai.spent()
    assert (spent.chat_runs, spent.credits, spent.knowledge_writes, spent.documents) == (1, 7, 1, 3)
    mockserver.clock.advance(60)
    assert (evoai.spent().chat_runs, evoai.spent().credits, evoai.spent(workspace="no-credits").credits) == (0, 7, 500)


def test_reading_is_no_request_and_changes_nothing(mockserver, evoai):
    mockserver.clock.freeze()
    evoai.fail(503, optional=True)
    before = mockserver.snapshot()
    assert [over_http(mockserver, path)["total"] for path in PATHS] == [25, 3, 45, 0, 2, 1, 1, 5, 4]
    assert (mockserver.snapshot(), evoai.calls()) == (before, [])


def test_pages_over_http(mockserver, evoai):
    page = over_http(mockserver, "documents", offset=1, limit=1, brief=True)
    [brief] = page["items"]
    assert (page["total"], brief["name"], brief.keys() & {"text", "content_base64", "chunks"}) == (
        3,
        "delivery.md",
        set(),
    )
    [whole] = over_http(mockserver, "documents", id=brief["id"])["items"]
    assert read(StoredDocument, whole | {"from_a_newer_sidecar": 1}) == evoai.documents("FAQ")[1]


@pytest.mark.mockserver(evoai={"workspaces": []})
def test_an_empty_sandbox_lists_nothing(mockserver):
    assert [over_http(mockserver, path) for path in PATHS] == [{"items": [], "total": 0}] * len(PATHS)


def test_a_vendors_requests_are_read_in_our_names_and_as_they_were_sent():
    with MockServer(evoai_contract=COLLECTIONS) as server:
        _, kb = callers(server)
        title = "я" * 100  # longer than our own contract allows
        base = kb.post("/collections", title=title, colour="red")["data"]["id"]
        kb.post("/documents", collectionId=base, title="a.md", body="один\n\nдва")
        stored = server.evoai.knowledge_bases()[-1]
        assert (stored.name, stored.extra) == (title, {"colour": "red"})
        assert [(each.name, each.text) for each in server.evoai.documents(title)] == [("a.md", "один\n\nдва")]
