"""The word index gives what a plain scan gives, and large work leaves other sandboxes their turns."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from tests.support import Caller

WORDS = ["дом", "домик", "Домики", "доставка", "доставку", "надомик", "за_дом", "_дом", "дом-2", "да", "x123", "123"]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)
documents = st.lists(texts, min_size=1, max_size=12).map("\n\n".join)
retrievals = st.fixed_dictionaries(
    {"top_k": st.sampled_from([1, 3, 20]), "score_threshold": st.sampled_from([0, 0, 0.5, 1])}
)
number = st.integers(0, 50)


def begins_a_word(term, text):
    first = text.find(term)
    return first >= 0 and (first == 0 or not text[first - 1].isalnum() or bool(re.search(rf"\b{term}", text)))


def scan(bases, all_documents, query):
    terms = list(dict.fromkeys(re.findall(r"(\w{3,5})\w*", query.lower())))
    found = []
    for base in bases:
        matches = []
        for document in [each for each in all_documents if each.knowledge_base_id == base.id and each.enabled]:
            for chunk in document.chunks:
                hits = sum(begins_a_word(term, " ".join([chunk.content, *chunk.keywords]).lower()) for term in terms)
                score = hits and hits * 10_000 // len(terms) / 10_000
                if hits and chunk.enabled and score >= base.retrieval.score_threshold:
                    matches.append((score, chunk.id, document.name, chunk.content))
        found += sorted(matches, key=lambda match: -match[0])[: base.retrieval.top_k]
    return sorted(found, key=lambda match: -match[0])[:20]


def pick(things, place):
    return things[place % len(things)]


class Searching(RuleBasedStateMachine):
    def __init__(self, sandbox):
        super().__init__()
        sandbox.start_from("filled")
        self.sandbox, self.evoai = sandbox, sandbox.evoai
        self.kb = Caller(self.evoai.url, "kb")
        self.query = "дом доставка"

    def path_of(self, document):
        return f"/knowledge-bases/{document.knowledge_base_id}/documents/{document.id}"

    @rule(retrieval=retrievals, text=documents)
    def add_base(self, retrieval, text):
        self.evoai.add_knowledge_base("new", retrieval=retrieval, documents=[{"name": "d", "text": text}])

    @precondition(lambda self: self.evoai.documents())
    @rule(place=number, text=documents, retrieval=retrievals, action=st.integers(0, 4))
    def change_base(self, place, text, retrieval, action):
        path = f"/knowledge-bases/{pick(self.evoai.knowledge_bases(), place).id}"
        if action == 0:
            self.kb.delete(path)
        elif action == 1:
            self.kb.patch(path, retrieval=retrieval)
        else:
            self.kb.post(f"{path}/documents/text", name="d", text=text)

    @precondition(lambda self: self.evoai.documents())
    @rule(place=number, text=documents, action=st.integers(0, 3))
    def change_document(self, place, text, action):
        document = pick(self.evoai.documents(), place)
        if action == 0:
            self.kb.delete(self.path_of(document))
        else:
            changes = [{"text": text}, {"enabled": not document.enabled}, {"name": "renamed"}]
            self.kb.patch(self.path_of(document), **changes[action - 1])

    @precondition(lambda self: self.evoai.documents())
    @rule(place=number, inner=number, text=texts, action=st.integers(0, 3))
    def change_chunk(self, place, inner, text, action):
        document = pick(self.evoai.documents(), place)
        chunks = f"{self.path_of(document)}/chunks"
        if action == 0 or not document.chunks:
            self.kb.post(chunks, content="ключи", keywords=[text])
            return
        chunk = pick(document.chunks, inner)
        if action == 1:
            self.kb.delete(f"{chunks}/{chunk.id}")
        else:
            self.kb.patch(
                f"{chunks}/{chunk.id}", **{"content": text} if action == 2 else {"enabled": not chunk.enabled}
            )

    @rule()
    def pass_through_a_starting_point(self):
        self.sandbox.save_starting_point("midway")
        self.sandbox.start_from("midway")

    @rule(query=texts)
    def ask_something_else(self, query):
        self.query = query

    @invariant()
    def the_sources_are_those_of_a_scan(self):
        bases, stored = self.evoai.knowledge_bases(), self.evoai.documents()
        chosen = [base for name in "CA" for base in bases if base.name == name]
        for key, searched in (("all", bases), ("chosen", chosen)):
            sources = Caller(self.evoai.url, key).chat(self.query)["sources"]
            found = [(each["score"], each["chunk_id"], each["document_name"], each["content"]) for each in sources]
            assert found == scan(searched, stored, self.query)


FILLED = {
    "name": "w",
    "knowledge_keys": ["kb"],
    "agents": [{"name": "All", "keys": ["all"]}, {"name": "Some", "keys": ["chosen"], "knowledge_bases": ["C", "A"]}],
    "knowledge_bases": [
        {"name": name, "retrieval": {"top_k": 20}, "documents": [{"name": "d", "text": "\n\n".join(WORDS * 2)}]}
        for name in "ABC"
    ],
}


@pytest.fixture
def sandbox(mockserver_session):
    with mockserver_session.new_sandbox() as own:
        own.use_fixtures(evoai={"workspaces": [FILLED]})
        own.save_starting_point("filled")
        yield own


def test_the_index_agrees_with_a_plain_scan(sandbox):
    quick = settings(max_examples=settings().max_examples // 6, stateful_step_count=20)
    run_state_machine_as_test(lambda: Searching(sandbox), settings=quick)


def test_requests_that_meet_a_large_document_being_indexed_all_see_it_whole(sandbox):
    kb, agent = Caller(sandbox.evoai.url, "kb"), Caller(sandbox.evoai.url, "all")
    path = f"/knowledge-bases/{sandbox.evoai.add_knowledge_base('Large')}/documents"
    document = kb.post(f"{path}/text", name="d", text="слово\n\n" * 9_999 + "последнее")["id"]
    with ThreadPoolExecutor(6) as pool:
        chats = [pool.submit(agent.chat, "последнее") for _ in range(3)]
        reads = [pool.submit(kb.get, f"{path}/{document}") for _ in range(3)]
    assert [[source["content"] for source in chat.result()["sources"]] for chat in chats] == [["последнее"]] * 3
    assert {(read.result()["indexing_status"], read.result()["chunk_count"]) for read in reads} == {
        ("completed", 10_000)
    }
