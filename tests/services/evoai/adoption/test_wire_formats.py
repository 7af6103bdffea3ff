"""Parameters and bodies in each of the ways in which OpenAPI lets them travel."""

import pytest

from mockserver import MockServer
from mockserver.openapi.inputs import check_fields
from mockserver.openapi.reader import describe
from tests.openapi.support import COUNT, TEXT, array, contract, fields, holding, written
from tests.services.evoai.adoption.support import callers, write_contract
from tests.support import NOBODY

COUNTS, MAP, POINT = array(COUNT), {"type": "object", "additionalProperties": COUNT}, fields("x", x=COUNT, y=COUNT)
DEEP = {"style": "deepObject", "explode": True}
FORM = "application/x-www-form-urlencoded"

# Each is a parameter, what passes, and what does not.
PARAMETERS = [
    ({"schema": MAP, **DEEP}, ["?p[a]=1&p[b]=2"], ["?p[a]=x", "?q[a]=1", "?p[a]=1&p[a]=2"]),
    (
        {"schema": fields(at=POINT, ids=COUNTS), **DEEP},
        ["?p[at][x]=1&p[ids][]=1&p[ids][]=2", "?p[ids][0]=1", "?p[ids]=1&p[ids]=2"],
        ["?p[at][y]=1", "?p[at][x]=1&p[at][z]=1", "?p[ids][9]=1", "?p[ids]=x"],
    ),
    ({"schema": MAP}, ["?a=1&b=2"], ["?a=x"]),
    ({"schema": POINT}, ["", "?x=1"], ["?y=1", "?x=1&z=1"]),
    ({"schema": POINT, "explode": False}, ["?p=x,1,y,2"], ["?p=x", "?p=y,2", "?x=1"]),
    ({"schema": COUNTS, "explode": False}, ["?p=1,2", "?p="], ["?p=1&p=2", "?p=1,x"]),
    ({"schema": COUNTS}, ["?p=1&p=2"], ["?p=1,2"]),
    ({"schema": COUNTS, "style": "pipeDelimited"}, ["?p=1|2"], ["?p=1,2"]),
    (holding(COUNTS), ["?p=[1,2]"], ["?p=1", "?p=[1]&p=[2]", "?p=["]),
    (holding(TEXT), ['?p="a"'], ["?p=a"]),
    ({"schema": COUNT, "allowEmptyValue": True}, ["?p=", "?p=1"], ["?p=x"]),
    ({"schema": COUNTS, "in": "path"}, ["/1,2"], ["/1,x"]),
    ({"schema": POINT, "in": "path", "explode": True}, ["/x=1,y=2"], ["/y=2"]),
    ({"schema": COUNTS, "in": "path", "style": "label", "explode": True}, ["/.1.2"], ["/1.2"]),
    ({"schema": COUNTS, "in": "path", "style": "matrix", "explode": True}, ["/;p=1;p=2"], ["/;q=1"]),
    ({"schema": COUNT, "in": "path", "style": "matrix"}, ["/;p=1"], ["/1"]),
]
SEVERAL = holding(POINT)["content"] | holding(POINT, FORM)["content"] | holding(POINT, "application/xml")["content"]
# Each is a request body, and then the media types and texts that pass, and those that do not.
BODIES = [
    (
        {"content": SEVERAL | holding(COUNTS, "application/vnd.list+json")["content"], "required": True},
        [(FORM, "x=1"), ("application/xml", "<x/>"), ("application/vnd.list+json", "[1]")],
        [(FORM, "y=1"), ("text/plain", "x"), ("application/vnd.list+json", '{"x":1}'), ("application/json", "")],
    ),
    (holding(TEXT | {"maxLength": 2}, "text/plain"), [("text/plain", "ab")], [("text/plain", "abc"), (FORM, "a")]),
    (
        holding(POINT, "*/*"),
        [("application/json", '{"x":1}'), ("text/plain", '{"x":1}'), (FORM, "x=1")],
        [("application/json", "{}"), ("text/plain", "x")],
    ),
    (holding(TEXT | {"format": "binary"}, "image/*"), [("image/png", "a")], [("text/plain", "a")]),
    (holding(POINT), [("application/json", "")], [("application/json", "{}")]),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    operations = {
        f"GET /p{number}{'/{p}' * (each.get('in') == 'path')}": {"parameters": [{"name": "p", "in": "query"} | each]}
        for number, (each, _, _) in enumerate(PARAMETERS)
    }
    operations |= {f"POST /b{number}": {"requestBody": body} for number, (body, _, _) in enumerate(BODIES)}
    listed, session = (
        {"name": "X-Ids", "in": "header", "schema": COUNTS},
        {"name": "s", "in": "cookie", "schema": COUNT},
    )
    operations["GET /h"] = {"parameters": [listed, session | {"required": True}]}
    folder = tmp_path_factory.mktemp("formats")
    (folder / "b.yaml").write_text("version: 1\noperations: {POST /v1/chat: sendMessage}")
    file = write_contract(folder, operations)
    with MockServer(evoai_contract=file, evoai_bindings=folder / "b.yaml", strict=False) as running:
        yield running


def status(server, method, path, **options):
    """These operations are unbound, so a request that passes gets 501."""
    return callers(server)[0].request(method, path, **options).status_code


@pytest.mark.parametrize("number", range(len(PARAMETERS)))
def test_a_parameter(server, number):
    _, good, bad = PARAMETERS[number]
    statuses = {each: status(server, "GET", f"/p{number}{each}") for each in good + bad}
    assert statuses == dict.fromkeys(good, 501) | dict.fromkeys(bad, 400)


@pytest.mark.parametrize("number", range(len(BODIES)))
def test_a_body(server, number):
    _, good, bad = BODIES[number]
    statuses = {
        (media, text): status(server, "POST", f"/b{number}", content=text, headers={"Content-Type": media})
        for media, text in good + bad
    }
    assert statuses == dict.fromkeys(good, 501) | dict.fromkeys(bad, 400)


def test_a_header_and_a_cookie(server):
    assert status(server, "GET", "/h", headers={"X-Ids": "1, 2", "Cookie": "other=a; s=1"}) == 501
    assert status(server, "GET", "/h", headers={"X-Ids": "1, a", "Cookie": "s=1"}) == 400
    assert status(server, "GET", "/h", headers={"Cookie": "other=a"}) == 400


def test_a_swagger_form_keeps_its_separators(tmp_path):
    lists = {"csv": {}, "tabs": {"collectionFormat": "tsv"}, "many": {"collectionFormat": "multi"}}
    parameters = [{"name": name, "in": "formData", **COUNTS, **each} for name, each in lists.items()]
    [operation] = describe(written(tmp_path, contract({"parameters": parameters}, swagger="2.0"))).operations
    sent = [("csv", "1,2"), ("tabs", "1\t2"), ("many", "1"), ("many", "2")]
    assert check_fields(sent, operation.body) == ({name: [1, 2] for name in lists}, [])
    assert [each.keyword for each in check_fields([("csv", "1"), ("csv", "2")], operation.body)[1]] == ["repeated"]


def test_a_host_only_server_and_unusual_paths(tmp_path):
    paths = ["/полки/{id}.json", "/{team}/shelves/{shelf}/boxes/{box}"]
    file = write_contract(
        tmp_path, {f"GET {path}": {"summary": "?"} for path in paths}, servers=[{"url": "https://a.test"}]
    )
    with MockServer(evoai_contract=file, strict=False) as server:
        assert callers(server)[0].post("/chat", query="a", user="anna")["answer"]
        assert not server.evoai.url.endswith("/v1")
        assert status(server, "GET", f"/полки/{NOBODY}.json") == status(server, "GET", "/a/shelves/b/boxes/c") == 501
