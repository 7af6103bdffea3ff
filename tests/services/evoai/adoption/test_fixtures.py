"""Test data under a vendor's contract: its names, its bounds, and its nouns in refusals."""

import pytest

from mockserver import MockServer, MockServerError
from mockserver.cli import main
from tests.services.evoai.adoption.support import (
    COUNT,
    LIBRARIES,
    TEXT,
    callers,
    fields,
    many,
    operation,
    page,
    write_contract,
)
from tests.support import http

ID = "7c3e33d4-2a8b-4e5f-9b1a-d3c6e8f12345"
UPLOADS = fields(
    max_files=COUNT | {"maximum": 5},
    max_size_mb=COUNT | {"minimum": 20},
    allowed_extensions=many({"enum": ["pdf", "txt", "exe"]}),
)
AGENT = fields(id=TEXT, opening_statement=TEXT, suggested_questions=many(TEXT) | {"maxItems": 1}, file_upload=UPLOADS)
BASE = fields(
    "id",
    id=TEXT,
    name=TEXT | {"minLength": 4, "maxLength": 12},
    description=TEXT | {"minLength": 1},
    colour={"enum": ["red"]},
    retrieval=fields(top_k=COUNT | {"minimum": 5}),
)
BOUNDED = {
    "GET /agent": operation(reply=AGENT),
    "GET /datasets": operation(reply=page(BASE), query={"limit": COUNT | {"maximum": 10}, "page": COUNT}),
    "POST /datasets": operation(fields("name", name=TEXT), BASE),
}
FITTED = {"max_files": 5, "max_size_mb": 20, "allowed_extensions": ["txt", "pdf"]}


def test_our_defaults_fit_themselves_to_the_file(serve):
    server, agent, kb = serve(BOUNDED)
    assert server.notices == ['"Small": 4 of 4 operations are bound']
    settings = agent.get("/agent")
    assert (settings["file_upload"], len(settings["suggested_questions"])) == (FITTED, 1)
    assert [each["name"] for each in kb.get("/datasets")["items"]][::9] == ["FAQ_", "Партнёры"]
    assert kb.post("/datasets", name="Mine")["retrieval"] == {"top_k": 5}
    new = server.evoai.add_agent("New")
    assert agent.ok("GET", "/agent", headers={"Authorization": f"Bearer {new.key}"})["file_upload"] == FITTED
    server.restore(server.snapshot())
    assert agent.get("/agent") == settings


def test_defaults_that_a_snapshot_spells_out_fit_too(serve, mockserver):
    server, agent, _ = serve(BOUNDED)
    mockserver.use_fixtures(
        evoai={"workspaces": [{"name": "w", "agents": [{"name": "a", "keys": ["evo_agent_test"]}]}]}
    )
    server.restore(mockserver.snapshot())
    assert agent.get("/agent")["file_upload"] == FITTED


def test_a_users_fixtures_that_do_not_fit_are_reported_at_start_up(tmp_path):
    (tmp_path / "f.yaml").write_text(
        """version: 1
workspaces:
  - name: w
    agents: [{name: Fits}, {name: Greedy, file_upload: {max_files: 8}}]
    knowledge_bases: [{name: Fits, colour: blue}, {name: A}, {name: A name that is too long}]
"""
    )
    with MockServer(evoai_contract=write_contract(tmp_path, BOUNDED), evoai_fixtures=tmp_path / "f.yaml") as server:
        assert [each.partition("f.yaml:")[2] for each in server.notices[1:]] == [
            "4: workspaces[0].agents[1].file_upload.max_files: 8 is greater than the maximum of 5",
            '5: workspaces[0].knowledge_bases[0].extra.colour: unknown value "blue"; expected one of: red',
            '5: workspaces[0].knowledge_bases[1].name: "A" is shorter than 4 characters (and 1 more like it)',
        ]


def test_a_required_field_that_nothing_can_fill_is_reported_too(serve):
    server, _, _ = serve({"GET /agent": operation(reply=fields("code", id=TEXT, code=TEXT | {"pattern": "^(?=x)y"}))})
    assert server.notices[1].startswith("  no value (501 unless one is stored): code of Agent")


def test_arranging_takes_the_vendors_names_and_values(libraries):
    evoai, (_, kb) = libraries.evoai, callers(libraries)
    base = evoai.add_knowledge_base("Mine", about="Ours", created=1700000000)
    document = evoai.add_document(base, "a.md", fragments=[{"body": "Один", "disabled": True, "terms": ["x"]}])
    evoai.add_conversation("anna", [{"phrase": "Q", "bot_says": "A", "score": -1}], topic="T")
    assert kb.get(f"/libraries/{base}").items() >= {"about": "Ours", "created": 1700000000}.items()
    [fragment] = kb.get(f"/libraries/{base}/articles/{document}/fragments")["results"]
    assert fragment.items() >= {"body": "Один", "disabled": True, "terms": ["x"]}.items()
    [talk] = evoai.conversations("anna")
    assert (talk.name, talk.messages[0].answer, talk.messages[0].feedback.rating) == ("T", "A", "dislike")


def test_the_vendors_names_also_stand_for_a_methods_own_arguments(serve):
    document = fields(id=TEXT, title=TEXT, status={"enum": ["waiting", "completed"]}, colour={"enum": ["red"]})
    creating = operation(fields("title", "content", title=TEXT, content=TEXT), document)
    server, _, _ = serve({**BOUNDED, "POST /datasets/{id}/documents": creating})
    server.evoai.add_document("FAQ", title="a.md", content="Text")
    assert [(each.name, each.text) for each in server.evoai.documents("FAQ")][-1] == ("a.md", "Text")
    with pytest.raises(MockServerError, match=r'document\.colour: unknown value "blue"'):
        server.evoai.add_document("FAQ", "b.md", colour="blue")
    with pytest.raises(MockServerError, match="the fake works it out"):
        server.evoai.add_document("FAQ", "b.md", status="waiting")


@pytest.mark.parametrize(
    "extensions",
    [many({"enum": [".txt", ".exe"]}), many(TEXT | {"pattern": r"^\.\w+$"}), many(TEXT) | {"example": [".doc"]}],
)
def test_defaults_take_the_files_form_of_an_extension_and_its_other_bounds(serve, extensions):
    questions = many(TEXT | {"maxLength": 9}) | {"minItems": 3}
    settings = fields(id=TEXT, suggested_questions=questions, file_upload=fields(allowed_extensions=extensions))
    source = fields(document_id=TEXT, score={"type": "number", "minimum": 0.99})
    chat = operation(fields("query", query=TEXT), fields(id=TEXT, answer=TEXT, sources=many(source)))
    server, agent, _ = serve({"GET /agent": operation(reply=settings), "POST /chat": chat})
    assert server.notices[1:] == []
    assert agent.get("/agent")["file_upload"]["allowed_extensions"][0] == ".txt"
    assert agent.post("/chat", query="Сколько стоит доставка?")["sources"][0]["score"] == 0.99


def test_a_scripted_source_takes_them_too(serve):
    source = fields(fragment_id=TEXT, document_id=TEXT, excerpt=TEXT)
    chat = operation(fields("query", query=TEXT), fields(id=TEXT, answer=TEXT, citations=many(source)))
    server, agent, _ = serve({"POST /chat": chat})
    server.evoai.reply("Yes", sources=[{"fragment_id": ID, "excerpt": "Quoted"}])
    assert agent.post("/chat", query="?")["citations"][0].items() >= {"fragment_id": ID, "excerpt": "Quoted"}.items()
    with pytest.raises(MockServerError, match='unknown key "fragmnt_id"; did you mean "fragment_id"'):
        server.evoai.reply("Yes", sources=[{"fragmnt_id": ID}])
    with pytest.raises(MockServerError, match='"fragment_id" and "chunk_id" are the same field'):
        server.evoai.reply("Yes", sources=[{"fragment_id": ID, "chunk_id": ID}])


def test_a_fixtures_file_takes_them_too(tmp_path, capfd, libraries):
    file = tmp_path / "f.yaml"
    text = """version: 1
workspaces:
  - name: w
    libraries:
      - {caption: 007, articles: [{caption: a.md, fragments: [{body: Один, disabled: True}]}]}
"""
    file.write_text(text, encoding="utf-8")
    with MockServer(evoai_contract=LIBRARIES, evoai_fixtures=file) as server:
        assert [chunk.enabled for chunk in server.evoai.documents("007")[0].chunks] == [False]
    libraries.use_fixtures(evoai=file)
    assert [chunk.enabled for chunk in libraries.evoai.documents("007")[0].chunks] == [False]
    assert [main([command, str(file), "--evoai-contract", str(LIBRARIES)]) for command in ("check", "bundle")] == [0, 0]
    assert '"content": "Один"' in capfd.readouterr().out
    file.write_text(text.replace("{caption: 007", "{captoin: 007"), encoding="utf-8")
    with pytest.raises(MockServerError, match=r'f\.yaml:\d: .*unknown key "captoin"; did you mean "caption"'):
        MockServer(evoai_contract=LIBRARIES, evoai_fixtures=file)
    with pytest.raises(MockServerError, match=r'f\.yaml:\d: .*unknown key "captoin"; did you mean "caption"'):
        libraries.use_fixtures(evoai=file)


def test_a_file_that_the_server_reads_for_a_client_can_name_no_other(mockserver, tmp_path):
    sent = {"service": "jevalan", "name": str(tmp_path / "f.yaml"), "text": "version: 1\nroot: ."}
    reply = http().post(f"{mockserver.control_url}/sandboxes/{mockserver.name}/fixtures", json=sent)
    assert (reply.status_code, "start-up" in reply.text) == (400, True), reply.text


def test_refusals_use_the_vendors_nouns_and_names(libraries):
    evoai, (_, kb) = libraries.evoai, callers(libraries)
    base = evoai.add_knowledge_base("a document")
    assert kb.request("GET", f"/libraries/{base}/articles/{ID}").status_code == 404
    assert libraries.journal[-1].reason == f'the library "a document" has no article {ID}'
    kb.request("GET", f"/libraries/{evoai.documents()[0].id}")
    assert "is the id of an article, where the id of a library belongs" in libraries.problems()[0].text
    kb.request("POST", f"/libraries/{base}/articles/upload", files={"attachment": ("a.exe", b"")})
    assert libraries.journal[-1].reason.startswith('attachment: "a.exe" does not end in')
    libraries.start_from(keep_problems=False)
