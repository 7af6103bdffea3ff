import pytest

from tests.support import NOBODY

JSON = {"Content-Type": "application/json"}
BAD = (400, "invalid_request")
pytestmark = pytest.mark.mockserver(strict=False)  # tables of bad input


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        ({}, ["name"]),
        ({"name": ""}, ["name"]),
        ({"name": "я" * 41}, ["name"]),
        ({"name": None}, ["name"]),
        ({"name": "a", "description": None}, ["description"]),
        ({"name": "a", "retrieval": None}, ["retrieval"]),
        ({"name": "a", "retrieval": {"top_k": "5"}}, ["retrieval.top_k"]),
        ({"name": "a", "retrieval": {"top_k": 5.0}}, ["retrieval.top_k"]),
        ({"name": "a", "retrieval": {"top_k": True}}, ["retrieval.top_k"]),
        ({"name": "a", "retrieval": {"top_k": 10**30}}, ["retrieval.top_k"]),
        (
            {"name": 1, "x": 1, "retrieval": {"topk": 1, "score_threshold": 2}},
            ["name", "retrieval.score_threshold", "retrieval.topk", "x"],
        ),
        ([], []),
        ("text", []),
    ],
)
def test_every_bad_json_field_is_named(kb, body, fields):
    assert kb.refusal("POST", "/knowledge-bases", json=body) == (*BAD, *fields)
    assert kb.get("/knowledge-bases")["total"] == 25


@pytest.mark.parametrize(
    ("query", "fields"),
    [
        ("limit=0", ["limit"]),
        ("limit=abc", ["limit"]),
        ("limit=5.0", ["limit"]),
        ("limit=", ["limit"]),
        ("limit=%D9%A3", ["limit"]),
        ("limit=5&limit=5", ["limit"]),
        ("page=0&per_page=1", ["page", "per_page"]),
        ("page=" + "9" * 25, ["page"]),
        ("page=" + "9" * 5000, ["page"]),
        ("tag_id=7", ["tag_id"]),
        ("keyword=%FF", []),
    ],
    ids=lambda value: str(value)[:30],
)
def test_every_bad_query_parameter_is_named(kb, query, fields):
    for _ in range(2):  # the second time, the query has been seen before
        assert kb.refusal("GET", f"/knowledge-bases?{query}") == (*BAD, *fields)


def test_the_documented_sample_error(kb):
    details = {"limit": "Значение вне допустимых границ"}
    expected = {"error": {"code": "invalid_request", "message": "Неверный запрос", "details": details}}
    assert kb.request("GET", "/knowledge-bases?limit=101").json() == expected


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b'{"name": "\xff"}',
        b'{"name": "\\ud800"}',
        b'\xef\xbb\xbf{"name": "a"}',
        b"NaN",
        b"1e999",
        b"[" * 5000,
    ],
    ids=lambda body: repr(body[:20]),
)
def test_malformed_json_has_no_details(kb, body):
    assert kb.refusal("POST", "/tags", content=body, headers=JSON) == BAD


def test_json_must_say_that_it_is_json(kb):
    assert kb.refusal("POST", "/tags", content=b'{"name": "a"}') == BAD
    assert kb.ok("POST", "/tags", content=b'{"name": "a"}', headers={"Content-Type": "Application/JSON; charset=utf-8"})


def test_a_field_in_the_wrong_place_is_unknown(agent, kb):
    assert agent.refusal("DELETE", f"/conversations/{NOBODY}?user=a", json={"force": True}) == (*BAD, "force")
    assert kb.refusal("POST", "/tags?name=a", json={"name": "a"}) == (*BAD, "name")


def test_an_item_of_a_list_is_named_by_its_index(agent):
    assert agent.refusal("POST", "/chat", json={"query": "a", "user": "a", "file_ids": [NOBODY, 7]}) == (
        *BAD,
        "file_ids.1",
    )


@pytest.mark.parametrize(
    ("parts", "fields"),
    [
        ([("user", (None, "a"))], ["file"]),
        ([("user", (None, "a")), ("file", (None, "not a file"))], ["file"]),
        ([("user", ("u.txt", b"a")), ("file", ("a.txt", b"a"))], ["user"]),
        ([("user", (None, "a")), ("file", ("a.txt", b"a")), ("file", ("b.txt", b"b"))], ["file"]),
        ([("usr", (None, "a")), ("file", ("a.txt", b"a"))], ["user", "usr"]),
        ([("user", (None, "a")), ("file", ("a.exe", b"a"))], ["file"]),
        ([("user", (None, "a")), ("file", ("txt", b"a"))], ["file"]),
    ],
)
def test_every_bad_form_field_is_named(agent, parts, fields):
    assert agent.refusal("POST", "/files", files=parts) == (*BAD, *fields)


PART = b'--b\r\nContent-Disposition: form-data; name="user"\r\n\r\na\r\n'
FILE = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\ntext\r\n'


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("multipart/form-data; boundary=b", PART + FILE),
        ("multipart/form-data; boundary=b", PART + FILE + b"--b\r\n"),
        ("multipart/form-data; boundary=c", PART + FILE + b"--b--\r\n"),
        ("multipart/form-data; boundary=b", b"--b\r\n\r\na\r\n--b--\r\n"),
        ("multipart/form-data; boundary=b", PART.replace(b"\r\na", b"\r\n\xff") + FILE + b"--b--\r\n"),
        ("multipart/form-data; boundary=b", PART * 200 + b"--b--\r\n"),
        ("multipart/form-data", PART + FILE + b"--b--\r\n"),
        ("application/json", b"{}"),
    ],
    ids=range(8),
)
def test_a_broken_form_is_refused(agent, content_type, body):
    assert agent.refusal("POST", "/files", content=body, headers={"Content-Type": content_type}) == BAD


@pytest.mark.parametrize(
    ("value", "reason"), [("[" * 70 + "]" * 70, "nested"), (str([0] * 100_001), "100000 values")], ids=["deep", "wide"]
)
def test_json_past_a_limit_is_refused(evoai, agent, value, reason):
    body = f'{{"query": "a", "user": "a", "inputs": {{"name": {value}}}}}'
    assert agent.refusal("POST", "/chat", content=body, headers=JSON) == BAD
    assert reason in evoai.calls()[0].reason
