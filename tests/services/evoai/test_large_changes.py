"""A change that reaches many records is whole when its reply comes."""

import gc

import pytest

from mockserver.documents import collection_paused
from mockserver.services.evoai.model import CHARACTERS_PER_SLICE
from mockserver.services.evoai.search_index import Segment

MANY = 20


def deletions(mockserver, caller, path, **query):
    """Deletes, and gives what the sandbox then lacks."""
    assert caller.request("DELETE", path, params=query).status_code == 204
    changes = mockserver._api("GET", "/conduct")["changes"]
    return -sum(each["by"] for each in changes if each["by"] < 0)


@pytest.fixture
def use(mockserver):
    def use(agent=(), **workspace):
        agents = [{"name": "A", "keys": ["evo_agent_test"], **dict(agent)}]
        owner = {"name": "w", "knowledge_keys": ["evo_kb_test"], "agents": agents, **workspace}
        mockserver.use_fixtures(evoai={"workspaces": [owner]})

    return use


def test_a_tag_is_renamed_and_removed_on_every_base(use, mockserver, evoai, kb):
    use(tags=[{"name": "old"}], knowledge_bases=[{"name": str(each), "tags": ["old"]} for each in range(MANY)])
    path = f"/tags/{evoai.tags()[0].id}"
    kb.request("PATCH", path, json={"name": "new"})
    assert [(base.name, base.tags[0].name) for base in evoai.knowledge_bases()] == [
        (str(n), "new") for n in range(MANY)
    ]
    assert deletions(mockserver, kb, path) == MANY + 1
    assert not any(base.tags for base in evoai.knowledge_bases())


def test_a_full_base_gives_back_all_that_it_took(use, mockserver, evoai, kb):
    use(knowledge_bases=[{"name": "Big", "documents": [{"name": str(each), "text": "tea"} for each in range(MANY)]}])
    assert [document.chunks[0].content for document in evoai.documents()] == ["tea"] * MANY
    assert deletions(mockserver, kb, f"/knowledge-bases/{evoai.knowledge_bases()[0].id}") == 2 * MANY + 1
    assert (evoai.spent().documents, evoai.spent().storage_bytes) == (0, 0)


def test_a_long_conversation_takes_its_feedback_along(use, mockserver, evoai, agent):
    messages = [{"query": "a", "answer": "b", "feedback": {"rating": "like"}}] * MANY
    use({"conversations": [{"user": "anna", "messages": messages}]})
    assert len(evoai.feedback()) == MANY
    assert deletions(mockserver, agent, f"/conversations/{evoai.conversations()[0].id}", user="anna") == MANY + 1
    assert evoai.feedback() == []


def test_a_large_document_is_arranged_as_a_small_one_is(mockserver, evoai):
    mockserver.clock.freeze()
    evoai.set_indexing(seconds=60, error="not for arranged documents", optional=True)
    base, count = evoai.add_knowledge_base("Mine"), CHARACTERS_PER_SLICE // 200
    for paragraphs in (1, count):
        evoai.add_document(base, "a.md", "\n\n".join(["tea " * 100] * paragraphs))
    small, large = evoai.documents(base)
    assert (large.indexing_status, large.updated_at, len(large.chunks)) == ("completed", small.updated_at, count)


def test_replaced_data_is_freed_without_a_collection(use, mockserver, evoai, agent):
    """`mockserver serve` looks for garbage only twice a minute."""

    def count():
        return sum(type(each) is Segment for each in gc.get_objects())

    with collection_paused():
        counts = []
        for _ in range(3):
            use(knowledge_bases=[{"name": "A", "documents": [{"name": "a", "text": "tea"}]}])
            agent.chat()
            counts.append(count())
    assert counts[1] == counts[2]
