"""`mockserver adopt`, and the bindings file."""

import json
import re

import pytest
import yaml

from mockserver import MockServer, MockServerError
from mockserver.cli import main
from mockserver.services.evoai.adoption.matching import ours
from mockserver.services.evoai.adoption.service import VendorEvoAI
from tests.services.evoai.adoption.support import (
    CHAT,
    COLLECTIONS,
    COUNT,
    LIBRARIES,
    TEXT,
    bound,
    callers,
    fields,
    operation,
    write_contract,
)
from tests.support import ROOT


def fingerprint(*files):
    return VendorEvoAI(*files).contract.document["info"]["x-fingerprint"]


@pytest.mark.parametrize("contract", [COLLECTIONS, LIBRARIES])
def test_the_written_bindings_mean_what_was_worked_out(contract, tmp_path):
    assert main(["adopt", str(contract), "-o", str(tmp_path / "bindings.yaml")]) == 0
    assert fingerprint(contract, tmp_path / "bindings.yaml") == fingerprint(contract)


def rows(report):
    return [tuple(re.split(" {2,}", line)) for line in report.splitlines()]


def test_it_writes_bindings_and_tables_of_what_moved(capsys):
    main(["adopt", str(LIBRARIES)])
    bindings, report = capsys.readouterr()
    assert "      phrase: query\n" in bindings
    assert yaml.safe_load(bindings)["operations"]["GET /v1/bot/limits"] is None
    assert set(rows(report)) >= {
        ("POST /v1/knowledge-bases", "POST /v1/libraries"),
        ("PUT /v1/messages/{id}/feedback", "POST /v1/messages/{id}/rate (answers 204)"),
        ("POST /v1/chat/{id}/stop", "(none)"),
        ("query", "phrase", "sendMessage"),
        ("user", "X-Client-Id (in the header, maxLength 64)", "sendMessage, listConversations and 4 more"),
        ("created_at", "created (integer)", "Message, Conversation, KnowledgeBase"),
        ("(the reply itself)", "article", "createTextDocument"),
    }
    assert "No reply in this file shows these fields of Conversation: inputs, updated_at\n" in report
    lines = [line for line in report.splitlines() if line]
    assert len(lines) == len(set(lines))


def test_a_route_that_the_file_keeps_for_another_purpose_has_not_gone(tmp_path, capsys):
    main(["adopt", str(write_contract(tmp_path, {"POST /chat": None, "POST /chat-messages": CHAT["POST /chat"]}))])
    moved = [row for row in rows(capsys.readouterr().err) if "chat-messages" in str(row)]
    assert moved == [("POST /v1/chat", "POST /v1/chat-messages")]


def test_a_copy_of_our_own_contract_binds_whole_and_is_served_alike(tmp_path, capsys):
    copy = ROOT / "contracts" / "evoai.yaml"
    main(["adopt", str(copy), "-o", str(tmp_path / "b.yaml")])
    assert capsys.readouterr().err.splitlines()[:3] == [
        "No path or name differs from the bundled contract's.",
        "",
        f'"EvoAI": {len(ours.CONTRACT.operations)} of {len(ours.CONTRACT.operations)} operations are bound',
    ]
    asked = {"query": "возврат", "user": "anna", "response_mode": "streaming"}
    requests = [("/chat", asked), ("/chat-messages", asked | {"unknown": None}), ("/chat-messages", {})]

    def replies(**files):
        with MockServer(**files) as server:
            server.clock.freeze("2026-02-01")
            server.evoai.expect_refusal(400)
            texts = [callers(server)[0].request("POST", path, json=body).text for path, body in requests]
        return [json.loads(each.removeprefix("data: ")) for text in texts for each in text.strip().split("\n\n")]

    assert replies(evoai_contract=copy, evoai_bindings=tmp_path / "b.yaml") == replies()


def test_it_does_not_overwrite_corrections(tmp_path, capsys):
    (tmp_path / "b.yaml").write_text("mine")
    assert main(["adopt", str(LIBRARIES), "-o", str(tmp_path / "b.yaml")]) == 2
    assert ((tmp_path / "b.yaml").read_text(), "name a new file" in capsys.readouterr().err) == ("mine", True)


def test_the_vendors_text_stays_text(tmp_path, capsys):
    odd = "a\nversion: 2\x1b[2J\u2028\x85 #: 'x"
    chat = operation(fields("query", query=TEXT, **{odd: TEXT, "null": TEXT}), fields(answer=TEXT, **{odd: TEXT}))
    contract = write_contract(tmp_path, {"POST /chat": chat, "POST /messages/\x1b[2J": chat}, info={"title": odd})
    main(["adopt", str(contract)])
    bindings, report = capsys.readouterr()
    assert (bindings + report).replace("\n", "").isprintable()
    assert yaml.safe_load(bindings)["operations"]["POST /v1/chat"]["request"] == {odd: None, "null": None}
    (tmp_path / "b.yaml").write_text(bindings)
    assert fingerprint(contract, tmp_path / "b.yaml") == fingerprint(contract)


def test_a_few_lines_bind_what_could_not_be_worked_out(tmp_path):
    body = fields("wording", "mood", wording=TEXT, mood=TEXT, pace={"enum": ["slow", "live"]})
    contract = write_contract(tmp_path, {"POST /chat": None, "POST /oracle": operation(body, fields(a=TEXT, b=TEXT))})
    (tmp_path / "b.yaml").write_text(
        """
version: 1
operations:
  POST /v1/oracle:
    operation: sendMessage
    request:
      wording: query
      mood: null
      pace: {field: response_mode, values: {blocking: slow, streaming: live}}
objects:
  Message: {b: answer}
events: bundled
"""
    )
    with MockServer(evoai_contract=contract, evoai_bindings=tmp_path / "b.yaml") as server:
        agent, _ = callers(server)
        assert agent.post("/oracle", wording="возврат", mood="x", pace="slow") == {"b": "Возврат занимает 3 дня."}
        streamed = agent.request("POST", "/oracle", json={"wording": "a", "mood": "x", "pace": "live"})
        assert streamed.text.startswith("data: ")


def test_a_file_from_the_first_release_opens_whole():
    written = LIBRARIES.with_name("libraries-bindings-as-first-released.yaml")
    assert "DOUBTFUL" in written.read_text()
    assert bound(LIBRARIES, written) == bound(LIBRARIES)


def test_a_first_release_file_keeps_its_base_path_and_the_nouns_that_were_guessed(tmp_path):
    crate = fields(crate=fields(id=TEXT, title=TEXT, document_count=COUNT))
    operations = {
        "POST /crates": operation(fields(crate=fields(title=TEXT)), crate),
        "GET /crates/{id}": operation(reply=crate),
    }
    contract = write_contract(tmp_path, operations, servers=[{"url": "https://example.invalid"}])
    (tmp_path / "b.yaml").write_text(
        "version: 1\noperations:\n  POST /v1/crates: {operation: createKnowledgeBase, request: {title: name}}\n"
    )
    assert list(bound(contract, tmp_path / "b.yaml").values()) == ["sendMessage", "createKnowledgeBase", None]
    with MockServer(evoai_contract=contract, evoai_bindings=tmp_path / "b.yaml") as server:
        assert callers(server)[1].post("/crates", crate={"title": "a"})["crate"]["document_count"] == 0


def test_guesses_are_comments_until_they_are_confirmed(tmp_path, capsys):
    vault = fields("id", id=TEXT, name=TEXT)
    chat = operation(fields("query", query=TEXT, params={"type": "object"}), fields(answer=TEXT))
    operations = {"POST /chat": chat, "POST /vaults": operation(fields(label=TEXT), vault)}
    contract = write_contract(tmp_path, operations | {"GET /vaults/{id}": operation(reply=vault | fields(note=TEXT))})
    main(["adopt", str(contract)])
    written = capsys.readouterr().out
    (tmp_path / "b.yaml").write_text(written)
    assert fingerprint(contract, tmp_path / "b.yaml") == fingerprint(contract)
    assert list(bound(contract).values()) == ["sendMessage", None, None]

    start, end = written.index("operations:"), written.index("# `mockserver adopt --events")
    (tmp_path / "b.yaml").write_text("version: 1\n" + re.sub(r"(?m)^( +)# ", r"\1", written[start:end]))
    confirmed = VendorEvoAI(contract, tmp_path / "b.yaml")
    assert confirmed.notices == ['"Small": 3 of 3 operations are bound']


def test_null_unbinds(tmp_path):
    (tmp_path / "b.yaml").write_text("version: 1\noperations:\n  GET /v1/labels: null\n")
    assert bound(LIBRARIES, tmp_path / "b.yaml") == bound(LIBRARIES) | {"GET /labels": None}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("operations: {GET /v1/label: listTags}", 'did you mean "GET /v1/labels"'),
        ("operations: {GET /v1/labels: listTag}", 'did you mean "listTags"'),
        ("operations: {GET /v1/labels: getChunk}", "no field was found for chunk_id"),
        ("operations: {POST /v1/chat: {operation: sendMessage, request: {frase: query}}}", 'did you mean "phrase"'),
        ("operations: {POST /v1/chat: {operation: sendMessage, request: {phrase: qery}}}", 'did you mean "query"'),
        (
            "operations: {POST /v1/chat: {operation: sendMessage, request: {phrase: query, dialog: query}}}",
            "two fields",
        ),
        ("objects: {Documents: {}}", 'did you mean "Document"'),
        ("objects: {Document: {caption: size}}", "not of the kind"),
        ("objects: {Document: {stage: {field: indexing_status, values: {wait: new}}}}", 'did you mean "waiting"'),
        ("objects: {Document: {stage: {field: indexing_status, values: {waiting: old}}}}", "does not allow it"),
        ("operation: {}", 'did you mean "operations"'),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, line, message):
    (tmp_path / "b.yaml").write_text(f"version: 1\n{line}\n")
    with pytest.raises(MockServerError, match=rf"b\.yaml:2: .*{message}"):
        VendorEvoAI(LIBRARIES, tmp_path / "b.yaml")


def test_bindings_need_their_contract(tmp_path):
    with pytest.raises(MockServerError, match="name that file too"):
        MockServer(evoai_bindings=tmp_path / "b.yaml")
