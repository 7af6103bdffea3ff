"""A recording that was made under a vendor's contract, replayed under it."""

import json
from contextlib import suppress

import pytest

from mockserver.conformance.target import NotInContract
from mockserver.embedded import MockServer
from mockserver.har.model import Recording
from mockserver.har.reading import recording_from
from mockserver.har.writing import har_text
from tests.conformance.replay.support import EVERYTHING, OTHER_ACCOUNT
from tests.conformance.support import PROFILES, account_data, client_of, rewrite, with_defect
from tests.services.evoai.adoption.support import COLLECTIONS, LIBRARIES


def a_new_base(client, evoai):
    base = {"knowledge_base_id": client.get("createKnowledgeBase", {"name": "Prices"})["id"]}
    document = base | {"document_id": client.get("createTextDocument", {**base, "name": "a", "text": "A\n\nB"})["id"]}
    chunk = client.get("listChunks", document)["items"][1]["id"]
    with suppress(NotInContract):
        client.get("updateChunk", {**document, "chunk_id": chunk, "content": "C"})
    client.get("updateKnowledgeBase", {**base, "name": "Costs"})
    client.get("listKnowledgeBases")
    client.get("deleteKnowledgeBase", base)
    assert client.call("getKnowledgeBase", base).status == 404


def the_fixtures_base(client, evoai):
    base = {"knowledge_base_id": evoai.knowledge_bases()[0].id}
    client.get("getKnowledgeBase", base)
    client.call("createKnowledgeBase", {"name": "Handbook"})  # a contract may refuse a name that is taken
    client.get("listChunks", base | {"document_id": client.get("listDocuments", base)["items"][1]["id"]})


def a_conversation(client, evoai):
    user = {"user": "anna"}
    first = client.get("sendMessage", {**user, "query": "Как оформить возврат?"})
    talk = {**user, "conversation_id": first["conversation_id"]}
    with suppress(NotInContract):
        client.get("sendMessage", {**talk, "query": "Спасибо", "response_mode": "streaming"})
    client.get("setFeedback", {**user, "message_id": first["id"], "rating": "like"})
    client.get("listMessages", talk)
    client.get("listConversations", user)


JOURNEYS = (a_new_base, the_fixtures_base, a_conversation)


def record_journeys(server, dialect, path):
    keys, pages = {"EVOAI_AGENT_KEY": server.evoai.agent_key, "EVOAI_KB_KEY": server.evoai.kb_key}, []
    with client_of(PROFILES["evoai"].target(server.evoai.url, dialect, keys, disposable=True)) as client:
        for journey in JOURNEYS:
            server.start_recording()
            journey(client, server.evoai)
            recording = recording_from(server.stop_recording(journey.__name__))
            pages += recording.pages
    path.write_text(har_text(Recording(pages, "fake", recording.vendor_contracts)), encoding="utf-8")


@pytest.mark.parametrize("contract", [COLLECTIONS, LIBRARIES], ids=lambda path: path.stem)
def test_a_second_fake_agrees_and_a_difference_has_the_vendors_name(replay, tmp_path, contract):
    usage, saved, fixtures = tmp_path / "usage.har", tmp_path / "real.har", tmp_path / "evoai.json"
    dialect, flag = PROFILES["evoai"].dialect({"contract": contract}, print), ("--evoai-contract", contract)
    with MockServer(evoai_contract=contract, strict=False) as server:
        record_journeys(server, dialect, usage)
    assert "name it with --evoai-contract" in replay(usage).output
    assert "made with another contract" in replay(usage, flag[0], ({COLLECTIONS, LIBRARIES} - {contract}).pop()).output

    fixtures.write_text(json.dumps(OTHER_ACCOUNT))
    with MockServer(evoai_contract=contract, evoai_fixtures=fixtures, seed=7, strict=False) as other:
        other.evoai.set_indexing(seconds=0.01)
        before = account_data(other)
        online = replay(usage, *flag, "--evoai-url", other.evoai.url, *EVERYTHING, "--save", saved)
        for outcome in (online, replay(saved, *flag)):
            assert (outcome.status, outcome.report["differences"]) == (0, []), outcome.output
            assert list(outcome.tests("passed")) == [each.__name__ for each in JOURNEYS], outcome.output
        assert account_data(other) == before

        shout = rewrite(b'"Costs-', b'"COSTS-')
        with with_defect(PROFILES["evoai"].target(other.evoai.url, dialect, {}), shout) as relay:
            outcome = replay(usage, *flag, "--evoai-url", relay.root + dialect.base_path, *EVERYTHING)
    wire_name = dialect.wire_name(dialect.operation("updateKnowledgeBase"), "name")
    assert {(field.rpartition(".")[2], *sides) for field, *sides in outcome.differences()} == {
        (wire_name, '"Costs"', '"COSTS"')
    }
    assert list(outcome.tests("failed")) == ["a_new_base"]
