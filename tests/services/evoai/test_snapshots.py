"""Whatever exports, imports: from a dict or a file, and with the same data."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mockserver import MockServer, MockServerError
from mockserver.control import snapshots
from tests.support import Caller

LAST_POSITION = 2**53 - 1
NESTED = json.loads('{"a":' * 60 + "1" + "}" * 60)
pytestmark = pytest.mark.mockserver(
    evoai={"workspaces": [{"name": "w", "knowledge_keys": ["kb"], "agents": [{"name": "A", "keys": ["agent"]}]}]}
)

awkward = st.sampled_from(["\n\n", "\r\n", " ", "null", "1.10", ",", "\0", "\ufeff", "🦔", "слово", "<p>", "я" * 40])
texts = st.lists(awkward | st.text(min_size=1, max_size=3), min_size=1, max_size=4).map("".join)
contents = texts.map(str.encode) | st.binary(max_size=8)


def everything(evoai):
    readers = evoai.knowledge_bases, evoai.documents, evoai.conversations, evoai.files, evoai.tags, evoai.feedback
    return [read() for read in (*readers, evoai.spent)]


class Session:
    """Each step is something that a test or its application can do."""

    def __init__(self, sandbox, draw):
        self.sandbox, self.evoai, self.draw = sandbox, sandbox.evoai, draw
        self.kb, self.agent = Caller(self.evoai.url, "kb"), Caller(self.evoai.url, "agent")
        self.base = self.kb.post("/knowledge-bases", name=draw(texts)[:40], description=draw(texts))["id"]
        self.documents = f"/knowledge-bases/{self.base}/documents"
        self.add_text()

    def add_text(self):
        chunking = {"separator": self.draw(texts)}
        self.document = self.kb.post(f"{self.documents}/text", name="t", text=self.draw(texts), chunking=chunking)["id"]

    def upload(self):
        file = self.draw(st.sampled_from(["a.md", "a.csv", "a.html", "a.pdf"])), self.draw(contents)
        self.document = self.kb.ok("POST", f"{self.documents}/file", files={"file": file})["id"]

    def arrange_document(self):
        position = self.draw(st.sampled_from([1, 2**31 - 1, LAST_POSITION - 1, LAST_POSITION]))
        fields = [{"chunks": [{"content": "c", "position": position}]}, {"content": self.draw(contents)}, {}]
        text = self.draw(st.just("") | texts)
        self.document = self.evoai.add_document(self.base, "a.md", text, **self.draw(st.sampled_from(fields)))

    def replace_text(self):
        self.kb.patch(f"{self.documents}/{self.document}", text=self.draw(texts))

    def add_chunk(self):
        reply = self.kb.request("POST", f"{self.documents}/{self.document}/chunks", json={"content": self.draw(texts)})
        assert reply.status_code in (201, 507)

    def delete_chunks(self):
        for chunk in self.kb.get(f"{self.documents}/{self.document}/chunks")["items"]:
            self.kb.delete(f"{self.documents}/{self.document}/chunks/{chunk['id']}")

    def slow_down_indexing(self):
        self.evoai.set_indexing(seconds=31536000, error=self.draw(st.none() | texts), optional=True)
        self.add_text()

    def go_to_the_end_of_time(self):
        self.sandbox.clock.set("2200-01-01")

    def tag(self):
        self.kb.put(f"/knowledge-bases/{self.base}/tags/{self.kb.post('/tags', name=self.draw(texts)[:50])['id']}")

    def chat(self):
        file = self.agent.ok("POST", "/files", data={"user": "u"}, files={"file": ("a.png", self.draw(contents))})
        message = self.agent.chat(self.draw(texts), "u", file_ids=[file["id"]])
        self.agent.put(f"/messages/{message['id']}/feedback", user="u", rating="like", content=self.draw(texts))
        if self.draw(st.booleans()):
            self.agent.delete(f"/conversations/{message['conversation_id']}", user="u")

    def arrange_chat(self):
        self.evoai.reply(self.draw(texts), times=2, sources=["t", {"content": self.draw(texts)}], optional=True)
        self.evoai.add_conversation(self.draw(texts), inputs=NESTED)
        self.evoai.set_plan(credits={"limit": LAST_POSITION, "per_seconds": 315360000})


STEPS = [name for name in vars(Session) if not name.startswith("_")]


def test_whatever_exports_imports(mockserver, evoai, tmp_path):
    @settings(max_examples=settings().max_examples // 2)
    @given(st.lists(st.sampled_from(STEPS), min_size=3, max_size=8), st.data())
    def check(steps, data):
        mockserver.reset()
        mockserver.clock.freeze()
        session = Session(mockserver, data.draw)
        for step in steps:
            getattr(session, step)()
        before, snapshot = everything(evoai), mockserver.snapshot()
        file = tmp_path / "saved.json"
        file.write_text(json.dumps(snapshot, indent=1))
        for source in (snapshot, file):
            mockserver.reset()
            mockserver.restore(source)
            assert everything(evoai) == before

    check()


def test_a_running_clock_that_has_passed_its_last_setting_imports(mockserver, evoai):
    mockserver.clock.set("2200-01-01")
    base = evoai.add_knowledge_base("Late")
    mockserver.restore(mockserver.snapshot())
    assert [(each.id, each.created_at.year) for each in evoai.knowledge_bases()] == [(base, 2200)]


def test_a_snapshot_past_the_limits_of_other_control_requests_imports(mockserver, evoai, tmp_path):
    kb = Caller(evoai.url, "kb")
    path = f"/knowledge-bases/{evoai.add_knowledge_base('Big')}/documents/file"
    files = [("commas.csv", b"," * 5_100_000), *[("scan.pdf", b"\xff" * 15_000_000)] * 3]
    for file in files:
        kb.ok("POST", path, files={"file": file})
    (tmp_path / "saved.json").write_text(json.dumps(mockserver.snapshot()))
    mockserver.restore(tmp_path / "saved.json")
    assert [(each.name, each.content) for each in evoai.documents("Big")] == files


@pytest.mark.parametrize("limit", ["MAX_EXPORTED_BYTES", "MAX_JSON_COMMAS"])
def test_an_export_that_could_not_be_imported_is_refused(monkeypatch, limit):
    monkeypatch.setattr(snapshots, limit, 100)
    with MockServer() as server, pytest.raises(MockServerError, match="a snapshot has at most"):
        server.snapshot()
