import asyncio
import json
import subprocess

import aiohttp
import pytest
import requests

from tests.support import NOBODY

BAD = (400, "invalid_request")


@pytest.fixture
def base(kb):
    return "/knowledge-bases/" + kb.post("/knowledge-bases", name="Own")["id"]


def contents(kb, base, document):
    return [chunk["content"] for chunk in kb.get(f"{base}/documents/{document['id']}/chunks", limit=100)["items"]]


def words(start, stop):
    return " ".join(f"w{number}" for number in range(start, stop))


def test_patch_changes_only_what_is_sent_and_null_clears_the_description(evoai, kb):
    made = kb.post("/knowledge-bases", name="A", description="about", retrieval={"top_k": 7})
    path = f"/knowledge-bases/{made['id']}"
    changed = kb.patch(path, description=None, retrieval={"score_threshold": 0.5})
    assert (changed["name"], changed["description"]) == ("A", "")
    assert changed["retrieval"] == {"top_k": 7, "score_threshold": 0.5}
    assert kb.get(path) == changed == kb.get("/knowledge-bases", page=2)["items"][-1]
    evoai.expect_refusal(400)
    assert kb.refusal("PATCH", path, json={"name": None}) == (*BAD, "name")


def test_a_list_shows_a_change_at_once_and_a_reset_undoes_it(mockserver, kb):
    before = kb.get("/knowledge-bases")
    kb.patch(f"/knowledge-bases/{before['items'][0]['id']}", name="Renamed")
    assert kb.get("/knowledge-bases")["items"][0]["name"] == "Renamed"
    mockserver.reset()
    assert kb.get("/knowledge-bases") == before


@pytest.mark.parametrize(
    ("text", "chunking", "expected"),
    [
        ("a b\n\n\n\n c\nd \n\n \n\n", {}, ["a b", "c\nd"]),
        ("a\r\n\r\nb", {}, ["a", "b"]),
        ("a;b\n\nc", {"separator": ";"}, ["a", "b\n\nc"]),
        (words(0, 50), {"max_tokens": 50, "overlap": 10}, [words(0, 50)]),
        (words(0, 101), {"max_tokens": 50}, [words(0, 50), words(50, 100), words(100, 101)]),
        (words(0, 90), {"max_tokens": 50, "overlap": 10}, [words(0, 50), words(40, 90)]),
        (" ".join("a" * 51), {"max_tokens": 50}, [" ".join("a" * 50), "a"]),
        (" ", {}, []),
    ],
    ids=range(8),
)
def test_text_is_split_by_the_chunking_settings(kb, base, text, chunking, expected):
    assert contents(kb, base, kb.post(f"{base}/documents/text", name="a", text=text, chunking=chunking)) == expected


def test_the_overlap_must_be_less_than_a_chunk(evoai, kb, base):
    evoai.expect_refusal(400)
    body = {"name": "a", "text": "a", "chunking": {"max_tokens": 50, "overlap": 50}}
    assert kb.refusal("POST", f"{base}/documents/text", json=body) == (*BAD, "chunking.overlap")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.TXT", "\ufeffодин\r\n\r\nдва".encode(), ["один", "два"]),
        ("a.csv", b"a,b\r\n1,2\r\n", ["a,b", "1,2"]),
        (
            "a.html",
            b"<style>p{}</style><h1>A &amp; <b>B</b></h1><!-- c --><p>text<script>x<y</script>",
            ["A & B", "text"],
        ),
        (
            "a.html",
            b"<tr><td>a</td><td>b</td></tr><p title='x>y' id=it's>1 < 2, 3 > 2<dl><dt>c</dt><dd>d</dd></dl>",
            ["a b", "1 < 2, 3 > 2", "c", "d"],
        ),
        ("Отчёт.pdf", b"%PDF\xff\n\nx", ["Файл Отчёт.pdf (PDF, 8 байт)"]),
    ],
)
def test_a_file_is_indexed_by_its_format(kb, base, name, content, expected):
    document = kb.ok("POST", f"{base}/documents/file", files={"file": (name, content)})
    assert (document["name"], document["size"], document["source"]) == (name, len(content), "file")
    assert contents(kb, base, document) == expected


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("текст".encode("cp1251"), "Файл не в кодировке UTF-8"),
        (b"a\n\n" * 100_001, "Слишком много фрагментов в документе"),
        (b"&#" + b"9" * 5000, "Не удалось разобрать HTML"),
    ],
    ids=["encoding", "too many chunks", "markup"],
)
def test_a_file_that_cannot_be_indexed_ends_in_error(kb, base, content, error):
    kb.ok("POST", f"{base}/documents/file", files={"file": ("a.html", content)})
    [document] = kb.get(f"{base}/documents", status="error")["items"]
    assert (document["error"], document["chunk_count"]) == (error, 0)


@pytest.mark.parametrize(("extra", "status"), [(0, 201), (1, 400), (2**21, 400)])
def test_a_file_may_have_15_megabytes(evoai, kb, base, extra, status):
    evoai.expect_refusal(400, optional=status == 201)
    response = kb.request("POST", f"{base}/documents/file", files={"file": ("a.pdf", b"x" * (15 * 2**20 + extra))})
    assert response.status_code == status
    assert status == 201 or response.json()["error"]["details"] == {"file": "Файл слишком большой"}


def test_a_new_document_is_waiting_and_then_completed(kb, base):
    document = kb.post(f"{base}/documents/text", name="a", text="один два\n\nтри")
    assert (document["indexing_status"], document["chunk_count"], document["size"]) == ("waiting", 0, 23)
    read = kb.get(f"{base}/documents/{document['id']}")
    assert (read["indexing_status"], read["chunk_count"], read["word_count"]) == ("completed", 2, 3)


@pytest.mark.parametrize(("error", "end"), [(None, ("completed", 1)), ("Сбой", ("error", 0))])
def test_indexing_takes_time_on_the_sandbox_clock(mockserver, evoai, kb, base, error, end):
    mockserver.clock.freeze()
    evoai.set_indexing(seconds=30, error=error)
    path = f"{base}/documents/" + kb.post(f"{base}/documents/text", name="a", text="old")["id"]
    mockserver.clock.advance(20)
    assert kb.patch(path, text="new")["indexing_status"] == "waiting"
    mockserver.clock.advance(29)
    assert kb.get(path)["indexing_status"] == "indexing"
    mockserver.clock.advance(1)
    document = kb.get(path)
    assert (document["indexing_status"], document["chunk_count"], document["error"]) == (*end, error)


def test_lists_are_filtered(kb, base):
    tag = kb.post("/tags", name="Метка")
    for _ in range(2):
        kb.put(f"{base}/tags/{tag['id']}")
    assert [each["name"] for each in kb.get("/knowledge-bases", tag_id=tag["id"])["items"]] == ["Own"]
    assert kb.get("/knowledge-bases", tag_id=NOBODY)["total"] == 0
    assert [each["name"] for each in kb.get("/knowledge-bases", keyword="ОПЛ")["items"]] == ["Оплата"]
    document = kb.post(f"{base}/documents/text", name="Report", text="one\n\ntwo")
    assert [kb.get(f"{base}/documents", keyword=keyword)["total"] for keyword in ("port", "one")] == [1, 0]
    chunks = f"{base}/documents/{document['id']}/chunks"
    kb.post(chunks, content="three", keywords=["Two"])
    assert [chunk["position"] for chunk in kb.get(chunks, keyword="TWO")["items"]] == [2, 3]
    assert kb.get(chunks, page=9) == {"items": [], "total": 3, "has_more": False}


def test_a_tag_is_renamed_and_removed_on_its_bases(kb, base):
    kept, changed = kb.post("/tags", name="kept"), kb.post("/tags", name="old")
    for tag in (changed, kept):
        kb.put(f"{base}/tags/{tag['id']}")
    renamed = kb.patch(f"/tags/{changed['id']}", name="new")
    assert kb.get(base)["tags"] == [renamed, kept]
    kb.delete(f"/tags/{changed['id']}")
    assert kb.get(base)["tags"] == [kept]
    kb.delete(f"{base}/tags/{kept['id']}")
    assert (kb.get(base)["tags"], kb.get("/tags")["items"][-1]) == ([], kept)


def upload_with_requests(url, headers, file):
    with requests.Session() as session:
        session.trust_env = False
        return session.post(url, headers=headers, files={"file": (file.name, file.read_bytes())}).json()


def upload_with_aiohttp(url, headers, file):
    async def upload():
        form = aiohttp.FormData()
        form.add_field("file", file.read_bytes(), filename=file.name)
        async with aiohttp.ClientSession() as session, session.post(url, headers=headers, data=form) as response:
            return await response.json()

    return asyncio.run(upload())


def upload_with_curl(url, headers, file):
    words = [
        "curl",
        "-s",
        "--noproxy",
        "*",
        url,
        "-H",
        f"Authorization: {headers['Authorization']}",
        "-F",
        f"file=@{file}",
    ]
    return json.loads(subprocess.check_output(words))


@pytest.mark.parametrize(
    ("upload", "name"),
    [(upload_with_requests, "ёж 1.md"), (upload_with_curl, "ёж 1.md"), (upload_with_aiohttp, "%D1%91%D0%B6%201.md")],
)
def test_a_russian_file_name_is_kept_as_the_client_sent_it(kb, base, tmp_path, upload, name):
    file = tmp_path / "ёж 1.md"
    file.write_text("колючий", encoding="utf-8")
    document = upload(f"{kb.url}{base}/documents/file", kb.headers, file)
    assert (document["name"], contents(kb, base, document)) == (name, ["колючий"])
