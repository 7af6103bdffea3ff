"""Scripted replies, and starting points."""

import pytest

from mockserver import MockServerError
from tests.support import Caller


@pytest.fixture
def sandbox(mockserver_session):
    """One whose problems the test reads itself."""
    own = mockserver_session.new_sandbox()
    yield own
    own.start_from(keep_problems=False)
    own.remove()


def answers(sandbox, count, query="a"):
    agent = Caller(sandbox.evoai.url, "evo_agent_test")
    return [agent.chat(query)["answer"] for _ in range(count)]


def unmet(sandbox):
    return [each.text.partition(";")[0] for each in sandbox.problems()]


def test_counted_replies_answer_in_order_and_then_the_newest_other(mockserver, evoai):
    evoai.reply("older", optional=True)
    evoai.reply("one", times=1)
    evoai.reply("two", times=2)
    evoai.reply("always")
    evoai.reply("three", times=1)
    assert answers(mockserver, 6) == ["one", "two", "two", "three", "always", "always"]


def test_every_use_that_was_scripted_must_happen(sandbox):
    sandbox.evoai.reply("thrice", times=3)
    sandbox.evoai.reply("never", contains="x")
    sandbox.evoai.reply("maybe", contains="y", times=2, optional=True)
    answers(sandbox, 2)
    assert unmet(sandbox) == [
        'the scripted reply "thrice" was asked for 2 of 3 times',
        'the scripted reply "never" was never asked for (no query contained "x", or another rule came first)',
    ]
    assert answers(sandbox, 2, "x") == ["thrice", "never"]
    assert unmet(sandbox) == []


def test_a_starting_points_replies_are_defaults_that_each_start_gets_anew(sandbox):
    sandbox.evoai.reply("default", times=2)
    answers(sandbox, 1)
    sandbox.save_starting_point("scripted")
    for _ in range(2):
        sandbox.start_from("scripted")
        assert unmet(sandbox) == []
        sandbox.evoai.reply("own", times=1)
        assert answers(sandbox, 3, "возврат") == ["own", "default", "Возврат занимает 3 дня."]


def test_a_starting_point_is_exact_and_later_changes_do_not_reach_it(sandbox):
    evoai, kb = sandbox.evoai, Caller(sandbox.evoai.url, "evo_kb_test")
    sandbox.clock.freeze()
    given = "8f1c2e4a-6b0d-4f7e-9a3c-2d5b7e9f1a04"
    for name, fields in (("first", {"id": given}), ("second", {})):
        base = evoai.add_knowledge_base(name, **fields)
        evoai.set_plan(knowledge_writes={"limit": 9, "per_seconds": 60})
        evoai.set_indexing(seconds=30)
        kb.post(f"/knowledge-bases/{base}/documents/text", name="a", text="text")
        sandbox.save_starting_point(name)
        saved = sandbox.snapshot()
        kb.delete(f"/knowledge-bases/{base}")
        sandbox.start_from(name)
        assert sandbox.snapshot() == saved
    sandbox.clock.advance(30)
    assert kb.get(f"/knowledge-bases/{given}")["word_count"] == 1
    for taken in (given, base, kb.get("/tags")["items"][0]["id"]):
        with pytest.raises(MockServerError, match="duplicate id"):
            evoai.add_knowledge_base("again", id=taken)


def test_a_reply_cites_stored_or_made_up_sources(mockserver, evoai, agent, kb):
    invented = {"document_name": "nowhere.md", "content": "Нигде", "score": 0.5}
    evoai.reply("a", sources=["delivery.md", {"document_name": "delivery.md", "content": "Самовывоз"}, invented])
    first, second, third = sources = agent.chat()["sources"]
    path = f"/knowledge-bases/{first['knowledge_base_id']}/documents/{first['document_id']}/chunks"
    chunks = kb.get(path)["items"]
    assert [first["chunk_id"], second["chunk_id"]] == [chunk["id"] for chunk in chunks]
    assert (first["content"], second["content"]) == (chunks[0]["content"], "Самовывоз")
    assert third.items() > invented.items()
    mockserver.restore(mockserver.snapshot())
    with agent.stream() as events:
        assert list(events)[-1]["sources"] == sources


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"sources": ["delivry.md"]}, 'did you mean "delivery.md"'),
        ({"sources": [{"document": "a.md"}]}, 'did you mean "document_'),
        ({"times": 0}, "times"),
    ],
)
def test_a_bad_reply_is_refused(evoai, fields, message):
    with pytest.raises(MockServerError, match=message):
        evoai.reply("a", **fields)
