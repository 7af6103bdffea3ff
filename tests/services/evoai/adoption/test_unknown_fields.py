"""Fields and values that the vendor's file has and the model has not."""

from hypothesis import given
from hypothesis import strategies as st

from mockserver import MockServer
from tests.services.evoai.adoption.support import COLLECTIONS, TEXT, callers, fields, operation, write_contract


def test_an_unknown_field_is_stored_changed_and_listed(collections):
    _, kb = callers(collections)
    made = kb.post("/collections", title="Логистика", colour="red", search={"rerank": True})["data"]
    assert (made["colour"], made["search"]) == ("red", {"maxResults": 5, "minScore": 0, "rerank": True})
    kb.put(f"/collections/{made['id']}", search={"maxResults": 7})
    (listed,) = kb.get("/collections", q="логистика")["data"]
    assert (listed["colour"], listed["search"]) == ("red", {"maxResults": 7, "minScore": 0, "rerank": True})


def test_other_required_fields_come_from_example_default_or_schema(collections):
    agent, kb = callers(collections)
    made = kb.post("/collections", title="Логистика")["data"]
    assert (made["owner"], made["shard"], made["colour"]) == ({"name": "Operations"}, 3, "green")
    assert "parent" not in made
    assert agent.get("/assistant")["data"]["model"] == "evo-large"


def test_the_journal_says_what_had_no_effect(collections):
    callers(collections)[1].post("/collections", title="a", colour="red")
    assert collections.journal[-1].notes == ["no effect on the model: colour"]


def test_values_beyond_the_model_come_back_and_survive_a_snapshot(collections):
    agent, kb = callers(collections)
    title, user = "я" * 100 + " хвост", "u" * 300
    base = kb.post("/collections", title=title, search={"maxResults": 50, "minScore": None})["data"]
    document = kb.post("/documents", collectionId=base["id"], title="", body="", metadata={"made_at": "x", "id": "1"})
    turn = agent.post("/chat", prompt="a", endUserId=user, clientTrace="t-1")["data"]
    agent.post("/reactions", turnId=turn["id"], vote="NEUTRAL")

    def check():
        (found,) = kb.get("/collections", q="хвост")["data"]
        assert (found["title"], found["search"]) == (title, {"maxResults": 50, "minScore": None})
        stored = kb.get(f"/documents/{document['data']['id']}")["data"]
        assert (stored["title"], stored["metadata"]) == ("", {"made_at": "x", "id": "1"})
        (stored,) = agent.get("/turns", threadId=turn["threadId"])["data"]
        assert (stored["clientTrace"], stored["vote"]) == ("t-1", "NEUTRAL")
        assert [each["endUserId"] for each in agent.get("/threads", endUserId=user)["data"]] == [user]
        assert agent.get("/threads", endUserId=f"{user}u")["data"] == []
        assert len(agent.get("/reactions", vote="UP")["data"]) == 1  # the fixtures' own

    check()
    collections.restore(collections.snapshot())
    check()
    assert kb.put(f"/collections/{base['id']}", title="Кратко")["data"]["title"] == "Кратко"
    assert agent.post("/reactions", turnId=turn["id"], vote="UP")["data"]["vote"] == "UP"


def test_fixtures_can_give_a_vendors_field(collections):
    base = collections.evoai.add_knowledge_base("Логистика", extra={"shard": 9, "colour": "no such colour"})
    shown = callers(collections)[1].get(f"/collections/{base}")["data"]
    assert (shown["shard"], shown["colour"]) == (9, "green")


def test_a_length_in_characters_cuts_chunks_that_fit(tmp_path):
    size = {"type": "integer", "description": "In characters"}
    operations = {
        "POST /datasets/{id}/documents": operation(fields("text", text=TEXT, chunk_size=size), fields(id=TEXT)),
        "GET /documents/{id}/chunks": operation(reply={"type": "array", "items": fields(content=TEXT)}),
    }
    with MockServer(evoai_contract=write_contract(tmp_path, operations)) as server:
        kb, base = callers(server)[1], server.evoai.add_knowledge_base("a")
        document = kb.post(f"/datasets/{base}/documents", text="слово " * 250, chunk_size=800)["id"]
        assert [len(each["content"].split()) for each in kb.get(f"/documents/{document}/chunks")] == [100, 100, 50]


def test_whatever_the_file_allows_is_accepted_and_read_back(servers):
    server = servers["collections"]
    _, kb = callers(server)
    search = {"maxResults": st.integers(1, 50), "minScore": st.none() | st.floats(-1e9, 1e9), "rerank": st.booleans()}
    optional = {"summary": st.text(max_size=500), "search": st.fixed_dictionaries(search)}

    @given(st.fixed_dictionaries({"title": st.text(min_size=1, max_size=120)}, optional=optional))
    def check(sent):
        server.reset()
        made = kb.post("/collections", **sent)["data"]
        assert made | sent == made == kb.get(f"/collections/{made['id']}")["data"]

    check()


def test_what_deleted_records_kept_is_freed():
    from mockserver.runtime.journal import Journal
    from mockserver.runtime.table import Storage
    from mockserver.runtime.world import Baseline, World
    from mockserver.services.evoai.adoption.service import VendorEvoAI
    from mockserver.services.evoai.adoption.serving.inbound import extras_of, keep

    state = World(Baseline({"evoai": VendorEvoAI(COLLECTIONS).load_file(None)}, 0), Storage(), Journal()).states[
        "evoai"
    ]
    living = state.agents().rows[0].id
    for record_id in (living, *(f"deleted {number}" for number in range(2000))):
        keep(state, record_id, {"colour": "red"})
    assert len(state.extras().rows) <= 257
    assert extras_of(state, living) == {"colour": "red"}
