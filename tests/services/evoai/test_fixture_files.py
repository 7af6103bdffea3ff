"""Fixtures as people save them: the clean file's result, or the file, the line and the cause."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mockserver import MockServerError
from mockserver.documents.document import UserDocument
from mockserver.services.evoai.service import EvoAIService

ID = "8f1c2e4a-6b0d-4f7e-9a3c-2d5b7e9f1a04"
CLEAN = f"""\
version: 1
workspaces:
  - name: demo
    knowledge_keys: ["007"]
    tags: [{{name: "NO"}}]
    knowledge_bases:
      - name: "1.10"
        id: {ID}
        description: "Ёж 🦔"
        tags: ["NO"]
        created_at: "2026-09-24T00:00:00Z"
    agents:
      - name: Bot
        knowledge_bases: [{ID}]
"""
BASE = {"name": "1.10", "id": ID, "description": "Ёж 🦔", "tags": ["NO"], "created_at": "2026-09-24T00:00:00Z"}
WORKSPACE = {"name": "demo", "knowledge_keys": ["007"], "tags": [{"name": "NO"}], "knowledge_bases": [BASE]}
AS_DATA = {"version": 1, "workspaces": [WORKSPACE | {"agents": [{"name": "Bot", "knowledge_bases": [ID]}]}]}
SERVICE = EvoAIService()


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, name="f.yaml"):
        file = tmp_path / name
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return EvoAIService().export_file(file.relative_to(tmp_path))

    return load


def test_the_clean_file(load):
    [workspace] = load(CLEAN)["workspaces"]
    assert workspace["knowledge_keys"] == ["007"]
    assert workspace["knowledge_bases"][0].items() >= (BASE | {"tags": [workspace["tags"][0]["id"]]}).items()


SAME = {
    "BOM": ("\ufeff" + CLEAN, "f.yaml"),
    "CRLF": (CLEAN.replace("\n", "\r\n"), "f.yaml"),
    "no quotes": (CLEAN.replace('"', ""), "f.yaml"),
    "upper-case UUIDs": (CLEAN.replace(ID, ID.upper()), "f.yaml"),
    "a date": (CLEAN.replace('"2026-09-24T00:00:00Z"', "2026-09-24"), "f.yaml"),
    "an offset": (CLEAN.replace('"2026-09-24T00:00:00Z"', "2026-09-24 03:00:00 +03:00"), "f.yaml"),
    "no offset": (CLEAN.replace('"2026-09-24T00:00:00Z"', "2026-09-24 00:00"), "f.yaml"),
    "empty entries": (CLEAN.replace("    agents:\n", "      -\n    plan:\n    agents:\n      - ~\n"), "f.yaml"),
    "a tab after a colon": (CLEAN.replace("name: demo", "name:\tdemo"), "f.yaml"),
    "JSON with tabs and escapes": (json.dumps(AS_DATA, indent="\t"), "f.json"),
    "JSON with a BOM": ("\ufeff" + json.dumps(AS_DATA, ensure_ascii=False), "f.JSON"),
    "JSON with a number for text": (json.dumps(AS_DATA).replace('"1.10"', "1.10"), "f.json"),
    "JSON in a YAML file": (json.dumps(AS_DATA, ensure_ascii=False, indent="\t"), "f.yaml"),
}


@pytest.mark.parametrize("variant", SAME)
def test_a_variant_gives_the_clean_result(load, variant):
    assert load(*SAME[variant]) == load(CLEAN)


ATTACHES = "        conversations: [{user: u, messages: [{query: a, answer: b, files: [a.pdf]}]}]"


def test_a_files_name_is_looked_up_among_its_users_files(load):
    files = "        files: [{name: a.pdf, user: v}, {name: a.pdf, user: u}]\n"
    [agent] = load(CLEAN + files + ATTACHES)["workspaces"][0]["agents"]
    assert agent["conversations"][0]["messages"][0]["files"] == [agent["files"][1]["id"]]


def test_an_id_wins_over_a_name_that_looks_like_it(load):
    other = ID.replace("8f", "9f")
    text = CLEAN.replace('[{name: "NO"}]', f"[{{name: {other}}}, {{name: a, id: {other}}}]").replace('"NO"', other)
    assert load(text)["workspaces"][0]["knowledge_bases"][0]["tags"] == [other]


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(9)
)
REFUSED = [
    (
        CLEAN + "        api_enable: no\n",
        '15: workspaces[0].agents[0]: unknown key "api_enable"; did you mean "api_enabled"?',
    ),
    (CLEAN + "        api_enabled: no\n", '15: workspaces[0].agents[0].api_enabled: "no" is not of type "boolean"'),
    (
        CLEAN + "        inputs: [{variable: code}]\n        conversations: [{user: u, inputs: {code: 007}}]",
        '16: workspaces[0].agents[0].conversations[0].inputs.code: the agent gives it the type "text"; put the value',
    ),
    (
        CLEAN + "        files: [{name: a.pdf, user: v}]\n" + ATTACHES,
        '16: workspaces[0].agents[0].conversations[0].messages[0].files[0]: no file "a.pdf" of the user "u"',
    ),
    (CLEAN + "        name: Again\n", '15: duplicate key "name"'),
    (CLEAN + f"        id: {ID.upper()}\n", f"15: workspaces[0].agents[0].id: duplicate id {ID}"),
    (CLEAN + "        keys: [007]\n", '15: workspaces[0].agents[0].keys[0]: duplicate API key "007"'),
    (CLEAN + "      -\n      - keys: [k]\n", '16: workspaces[0].agents[1]: missing key "name"'),
    (
        CLEAN + "        credits_per_message: " + "9" * 5000,
        "15: workspaces[0].agents[0].credits_per_message: the number is out",
    ),
    (
        CLEAN.replace(f"[{ID}]", "[1.11]"),
        '14: workspaces[0].agents[0].knowledge_bases[0]: no knowledge base "1.11"; did you',
    ),
    (
        CLEAN.replace("2026-09-24T00:00:00Z", "01/02/2026"),
        '11: workspaces[0].knowledge_bases[0].created_at: "01/02/2026" is not',
    ),
    (
        CLEAN.replace("    tags: [{", "\ttags: [{"),
        "5: found character that cannot start any token while scanning for the next token; indent with spaces",
    ),
    (
        CLEAN.replace("version: 1", "version:\xa01"),
        "2: mapping values are not allowed in this context; this line or the one above has a no-break space",
    ),
    (CLEAN.replace("version: 1", "version: 2"), "1: version: 1 was expected"),
    (CLEAN.encode("utf-16"), "1: not UTF-8"),
    (CLEAN.replace("🦔", "").encode("cp1251"), "9: not UTF-8"),
    (CLEAN + "\0", "15: control characters are not allowed"),
    (BOMB, "5: aliases expand to more than"),
    ("a: &a [*a]", "1: the alias *a names no finished anchor"),
    ("- " * 100_000, "1: nested more than 128 levels"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=range(len(REFUSED)))
def test_a_problem_names_the_file_the_line_and_the_cause(load, text, message):
    with pytest.raises(MockServerError) as refused:
        load(text)
    assert str(refused.value).startswith(f"f.yaml:{message}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": 1,\n"version": 1}', '2: duplicate key "version"'),
        ('{"version": 1,\n"workspaces": [}', "2: not valid JSON"),
        (
            '{"version": 1,\n"workspaces": [{"name": "\\ud800"}]}',
            "2: workspaces[0].name: holds half of a surrogate pair",
        ),
        ("[\n" * 100_000, "129: nested more than 128 levels"),
    ],
    ids=range(4),
)
def test_a_problem_in_json_names_the_line(load, text, message):
    with pytest.raises(MockServerError) as refused:
        load(text, "f.json")
    assert str(refused.value).startswith(f"f.json:{message}")


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], (dict, list)):
            yield from places(node[key])


FULL = SERVICE.export_later(SERVICE.load_file(None))()


def loaded_and_exported(data):
    return SERVICE.export_later(SERVICE.load(UserDocument(data, SERVICE.fixtures_schema, "f")))()


del FULL["workspaces"][0]["agents"][0]["conversations"][1:], FULL["workspaces"][0]["knowledge_bases"][1:]
scalars = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), st.text(max_size=5), st.sampled_from([ID, "FAQ"])
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["id", "name", "x_at"]), inner),
    max_leaves=4,
)


@given(st.lists(st.tuples(st.integers(0, 10_000), values), min_size=1, max_size=2))
def test_any_edit_is_refused_or_loads_and_survives_an_export(edits):
    data = json.loads(json.dumps(FULL))
    for number, value in edits:
        everywhere = list(places(data))
        node, key = everywhere[number % len(everywhere)]
        node[key] = value
    try:
        exported = json.dumps(loaded_and_exported(data))
    except MockServerError:
        return
    again = loaded_and_exported(json.loads(exported))
    assert without_order(json.dumps(again)) == without_order(exported)


def without_order(text):
    """Feedback's `order` only ranks, so its numbers may change."""
    return json.loads(text, object_hook=lambda entry: {key: value for key, value in entry.items() if key != "order"})


@given(st.integers(0, len(CLEAN)), st.integers(0, 5), st.text("[]{}:,-?&*!|>'\"#%@\n\t \\u0dx<", max_size=6))
def test_any_typo_loads_or_names_the_file_and_line(tmp_path_factory, at, length, typed):
    file = tmp_path_factory.getbasetemp() / "typo.yaml"
    file.write_text(CLEAN[:at] + typed + CLEAN[at + length :], encoding="utf-8")
    try:
        SERVICE.load_file(file)
    except MockServerError as error:
        assert str(error).removeprefix(f"{file}:")[0].isdigit()
