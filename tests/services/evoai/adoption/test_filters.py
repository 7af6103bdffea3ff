"""A list's parameter that the model lacks filters by the stored field, or fails the test."""

import pytest

from tests.services.evoai.adoption.support import TEXT, fields, many, operation, page

FLAG, VISIBILITY = {"type": "boolean"}, {"enum": ["public", "private"]}
BASE = fields("id", id=TEXT, name=TEXT, visibility=VISIBILITY, archived=FLAG, team=TEXT, regions=many(TEXT))
NEW = fields("name", name=TEXT, visibility=VISIBILITY, archived=FLAG, team=TEXT, regions=many(TEXT), tier=VISIBILITY)
QUERY = {
    "visibility": {"enum": ["public", "private", "all"]},
    "archived": FLAG | {"default": False},
    "team": TEXT,
    "region": TEXT,
    "tier": VISIBILITY,
    "with_archived": FLAG,
    "sort": {"enum": ["name", "age"], "default": "age"},
    "page": {"type": "integer"},
    "limit": {"type": "integer"},
}
OPERATIONS = {"GET /datasets": operation(reply=page(BASE), query=QUERY), "POST /datasets": operation(NEW, BASE)}


@pytest.fixture
def listing(serve):
    def start(bindings=""):
        server, _, kb = serve(OPERATIONS, bindings)
        server.use_fixtures(evoai={"workspaces": [{"name": "w", "knowledge_keys": [server.evoai.kb_key]}]})
        kb.post("/datasets", name="a", visibility="public", team="Sales", regions=["eu", "us"], tier="private")
        kb.post("/datasets", name="b", visibility="private", team="Presales", regions=["us"])
        kb.post("/datasets", name="c", visibility="private", archived=True)
        server.evoai.add_knowledge_base("d", visibility="private")
        return server, lambda **query: kb.get("/datasets", **query)

    return start


def names(reply):
    return "".join(each["name"] for each in reply["items"])


def test_a_parameter_that_is_named_after_a_field_filters_by_it(listing):
    _, get = listing()
    assert [names(get()), names(get(archived="true")), names(get(archived="false"))] == ["abd", "c", "abd"]
    assert [names(get(visibility="private")), names(get(visibility="private", archived="true"))] == ["bd", "c"]
    assert [names(get(team="Presales")), names(get(region="eu")), names(get(tier="private"))] == ["b", "a", "a"]
    second = get(visibility="private", limit=1, page=2)
    assert (names(second), second["total"], second["has_more"]) == ("d", 2, False)


def test_any_other_fails_the_test_unless_it_is_the_default(listing):
    server, get = listing()
    server.save_starting_point("made")
    get(sort="age")
    assert server.problems() == []
    sent = [
        ("sort", "name"),
        ("team", "Sales"),
        ("visibility", "all"),
        ("team", "x,Presales"),
        ("with_archived", "true"),
    ]
    for name, value in sent:
        get(**{name: value})
        assert f'the fake cannot answer "{name}" of GET /v1/datasets' in server.problems()[-1].text
        server.start_from("made", keep_problems=False)
    assert "  not modelled (fails the test if sent): with_archived, sort of GET /v1/datasets" in server.notices
    server.start_from(keep_problems=False)


@pytest.mark.parametrize(("word", "problems"), [("ignored", 0), ("null", 1)])
def test_only_the_word_ignored_lets_it_do_nothing(listing, word, problems):
    server, get = listing(
        f"operations: {{GET /v1/datasets: {{operation: listKnowledgeBases, request: {{sort: {word}}}}}}}"
    )
    assert (names(get(sort="name")), len(server.problems())) == ("abd", problems)
    server.start_from(keep_problems=False)
