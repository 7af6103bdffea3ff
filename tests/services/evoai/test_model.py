"""The fake beside a small model of plain dicts and lists."""

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from tests.support import Caller

MAX_DOCUMENTS, MAX_BYTES = 4, 60
WORKSPACE = {
    "name": "model",
    "plan": {"documents": MAX_DOCUMENTS, "storage_bytes": MAX_BYTES},
    "knowledge_keys": ["kb"],
    "agents": [{"name": "A", "keys": ["agent"]}],
}
pytestmark = pytest.mark.mockserver(evoai={"workspaces": [WORKSPACE]})

paragraph = st.lists(st.sampled_from(["a", "да", "word"]), min_size=1, max_size=3).map(" ".join)
paragraphs = st.lists(paragraph, min_size=1, max_size=3)
index = st.integers(0, 20)


def pick(things, number):
    return list(things)[number % len(things)]


def count_words(chunks):
    return sum(len(chunk.split()) for chunk in chunks)


class Knowledge(RuleBasedStateMachine):
    def __init__(self, sandbox):
        super().__init__()
        sandbox.reset()
        self.sandbox = sandbox
        self.kb = Caller(sandbox.evoai.url, "kb")
        self.bases = []
        self.documents = {}  # by path: its size and its chunks
        self.add_base()

    def room(self):
        return MAX_BYTES - sum(size for size, _ in self.documents.values())

    @rule()
    def add_base(self):
        self.bases.append("/knowledge-bases/" + self.kb.post("/knowledge-bases", name="B")["id"])

    @precondition(lambda self: len(self.bases) > 1)
    @rule(number=index)
    def delete_base(self, number):
        base = self.bases.pop(number % len(self.bases))
        self.kb.delete(base)
        for path in [path for path in self.documents if path.startswith(base)]:
            del self.documents[path]
            assert self.kb.refusal("GET", f"{path}/chunks") == (404, "not_found")

    @rule(number=index, chunks=paragraphs)
    def add_document(self, number, chunks):
        base, text = pick(self.bases, number), "\n\n".join(chunks)
        reply = self.kb.request("POST", f"{base}/documents/text", json={"name": "d", "text": text}).json()
        if len(self.documents) == MAX_DOCUMENTS:
            assert reply["error"]["code"] == "document_limit_reached"
        elif len(text.encode()) > self.room():
            assert reply["error"]["code"] == "storage_limit_reached"
        else:
            self.documents[f"{base}/documents/{reply['id']}"] = len(text.encode()), list(chunks)

    @precondition(lambda self: self.documents)
    @rule(number=index, chunks=paragraphs)
    def replace_text(self, number, chunks):
        path, text = pick(self.documents, number), "\n\n".join(chunks)
        fits = len(text.encode()) - self.documents[path][0] <= self.room()
        assert self.kb.request("PATCH", path, json={"text": text}).status_code == (200 if fits else 403)
        if fits:
            self.documents[path] = len(text.encode()), list(chunks)

    @precondition(lambda self: self.documents)
    @rule(number=index)
    def delete_document_twice(self, number):
        path = pick(self.documents, number)
        self.kb.delete(path)
        self.kb.delete(path)
        del self.documents[path]

    @precondition(lambda self: self.documents)
    @rule(number=index, place=index, content=paragraph, action=st.sampled_from(["add", "edit", "delete"]))
    def change_chunk(self, number, place, content, action):
        path = pick(self.documents, number)
        chunks, listed = self.documents[path][1], self.kb.get(f"{path}/chunks", limit=100)["items"]
        assert [chunk["content"] for chunk in listed] == chunks
        if action == "add" or not chunks:
            self.kb.post(f"{path}/chunks", content=content)
            chunks.append(content)
        elif action == "edit":
            self.kb.patch(f"{path}/chunks/{pick(listed, place)['id']}", content=content)
            chunks[place % len(chunks)] = content
        else:
            self.kb.delete(f"{path}/chunks/{pick(listed, place)['id']}")
            del chunks[place % len(chunks)]

    @rule()
    def pass_through_a_snapshot(self):
        self.sandbox.restore(self.sandbox.snapshot())

    @invariant()
    def totals_agree(self):
        page = self.kb.get("/knowledge-bases", limit=100)
        assert page["total"] == len(self.bases)
        for listed, base in zip(page["items"], self.bases, strict=True):
            own = [document for path, document in self.documents.items() if path.startswith(base)]
            assert listed["document_count"] == len(own)
            assert listed["word_count"] == sum(count_words(chunks) for _, chunks in own)
            if own:
                documents = self.kb.get(f"{base}/documents")["items"]
                counts = [(each["size"], each["chunk_count"], each["word_count"]) for each in documents]
                assert counts == [(size, len(chunks), count_words(chunks)) for size, chunks in own]


class CursorWalk(RuleBasedStateMachine):
    def __init__(self, sandbox):
        super().__init__()
        sandbox.reset()
        self.sandbox = sandbox
        self.agent = Caller(sandbox.evoai.url, "agent")
        self.alive = [sandbox.evoai.add_conversation("anna") for _ in range(6)][::-1]
        self.cursor = self.ahead = None  # `ahead` is what the walk has yet to meet

    @rule()
    def add(self):
        self.alive.insert(0, self.agent.chat()["conversation_id"])

    @rule(number=index, at_cursor=st.booleans())
    def delete(self, number, at_cursor):
        if gone := self.cursor if at_cursor else self.alive and pick(self.alive, number):
            self.agent.delete(f"/conversations/{gone}", user="anna")
            self.alive = [each for each in self.alive if each != gone]

    @precondition(lambda self: self.alive)
    @rule(number=index)
    def write_to_an_old_one(self, number):
        self.agent.chat(conversation_id=pick(self.alive, number))

    @rule()
    def pass_through_a_snapshot(self):
        self.sandbox.restore(self.sandbox.snapshot())

    @rule(limit=st.integers(1, 3))
    def next_page(self, limit):
        ahead = [each for each in self.ahead if each in self.alive] if self.cursor else self.alive
        page = self.agent.get(
            "/conversations", user="anna", limit=limit, **{"cursor": self.cursor} if self.cursor else {}
        )
        assert [each["id"] for each in page["items"]] == ahead[:limit]
        self.cursor, self.ahead = page["next_cursor"], ahead[limit:]
        assert (page["has_more"], self.cursor) == ((True, ahead[limit - 1]) if self.ahead else (False, None))


@pytest.mark.parametrize("machine", [Knowledge, CursorWalk])
def test_the_fake_agrees_with_the_model(mockserver, machine):
    quick = settings(max_examples=settings().max_examples // 4, stateful_step_count=30)
    run_state_machine_as_test(lambda: machine(mockserver), settings=quick)
