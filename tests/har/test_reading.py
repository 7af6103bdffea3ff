import base64
import gzip
import json
import shutil
from pathlib import Path

import pytest

from mockserver.errors import MockServerError
from mockserver.har.model import HarEntry, HarPage, HarReply, HarRequest, Prerequisite, Recording
from mockserver.har.reading import read_har, read_hars
from mockserver.har.writing import har_text

GET = {"method": "GET", "url": "https://host.example/v1/tags"}
OK = {"status": 200, "content": {"mimeType": "application/json", "text": "{}"}}


def read(tmp_path, text):
    path = tmp_path / "a.har"
    path.write_bytes(text.encode() if isinstance(text, str) else json.dumps(text).encode())
    return read_har(path)


def log(request=GET, response=OK, **more):
    return {"log": {"entries": [{"request": request, "response": response, **more}]}}


def test_what_is_written_is_read_back_also_with_a_bom_and_crlf(tmp_path):
    request = HarRequest(method="POST", origin="http://a.invalid", path="/a%2F", query="b=%20&c", body=b"\xff\r\n")
    reply = HarReply(status=101, headers={"content-type": "text/plain"}, body="я\r\n".encode(), messages=["{}"])
    needs = [Prerequisite("make", {"name": "я"}, {"id": "1"}, ["size"])]
    entry = HarEntry(request, reply, "2026-01-01T00:00:00Z", "a", 2, needs, {"down": []}, "a fault")
    recording = Recording([HarPage("test_a[?]", [entry]), HarPage("test_b", [entry])], "real", ["a"])
    assert read(tmp_path, har_text(recording)) == recording
    assert read(tmp_path, "\ufeff" + har_text(recording).replace("\n", "\r\n")) == recording


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("", "a.har:1: not valid JSON"),
        ('{\n"log": {,', "a.har:2: not valid JSON"),
        ([], 'it has no "log"'),
        ({"log": {}}, 'log: missing key "entries"'),
        ({"log": {"_mockserver": {"version": 2}}}, "version is 2, and this mockserver reads version 1"),
        (log(request={"method": "GET"}), 'log.entries[0].request: missing key "url"'),
        (log(request=GET | {"headers": "Bearer s3cret"}), "log.entries[0].request.headers: has the wrong type"),
        (log(request=GET | {"url": "http://[s3cret"}), "log.entries[0]: its URL or its base64 cannot be read"),
        (log(response={"status": 200, "content": {"text": "?", "encoding": "base64"}}), "its base64 cannot be read"),
        ({"log": {"entries": [], "pages": [{"id": "a"}, {"id": "a"}]}}, "log.pages[1]: the id 'a' is used twice"),
        (log(response={"status": 200, "content": {"_file": "../s3cret"}}), "its _file must name a file in the"),
        (log(request=GET | {"postData": {"_file": ".env"}}), "and no hidden one"),
        (log(_mockserver={"service": "a", "need": []}), 'did you mean "needs"'),
    ],
)
def test_a_bad_file_is_refused_with_the_place(tmp_path, content, problem):
    with pytest.raises(MockServerError) as refusal:
        read(tmp_path, content)
    assert problem in str(refusal.value)
    assert "s3cret" not in str(refusal.value)


def test_a_missing_file_is_named():
    with pytest.raises(MockServerError, match=r"nowhere\.har: cannot be read"):
        read_har(Path("nowhere.har"))


@pytest.mark.parametrize(
    ("content", "obstacle"),
    [
        (log(), ""),
        (log(response={"status": 0}), "a request got no reply"),
        (log(response={"status": 200, "content": {"size": 9, "_file": "lost.json"}}), "lacks a reply's body"),
        (
            log(request=GET | {"headers": [{"name": "Content-Type", "value": "multipart/form-data"}]}),
            "lacks a request's",
        ),
        (log(response={"status": 200, "content": {"mimeType": "application/json", "size": 9}}), "lacks a reply's body"),
        (log(request=GET | {"postData": {"params": [{"name": "file"}]}}), "lacks a request's body"),
        (
            log(request=GET | {"headers": [{"name": "Content-Length", "value": "900"}], "postData": {"text": "--"}}),
            "such as an uploaded file",
        ),
    ],
)
def test_a_body_that_a_browser_left_out_is_an_obstacle(tmp_path, content, obstacle):
    found = read(tmp_path, content).pages[0].entries[0].obstacle
    assert obstacle in found and bool(found) == bool(obstacle)


def test_a_streams_events_are_read_as_browsers_read_them():
    body = b": hello\n\nevent: a\r\ndata: 1\r\ndata:2\r\n\r\ndata: [DONE]\n\ndata: cut"
    assert HarReply(status=200, body=body).events() == [("a", "1\n2"), (None, "[DONE]")]


def test_playwrights_attached_bodies_are_read_beside_the_file_or_in_its_archive(tmp_path):
    (folder := tmp_path / "trace").mkdir()
    (folder / "1a.json").write_bytes(b"[1]")
    (folder / "2b.dat").write_bytes(b"\xff")
    request = GET | {"postData": {"mimeType": "application/json", "text": "", "_file": "1a.json"}}
    recording = read(folder, log(request, {"status": 200, "content": {"size": 1, "_file": "2b.dat"}}))
    [entry] = recording.pages[0].entries
    assert (entry.request.body, entry.reply.body, entry.obstacle) == (b"[1]", b"\xff", "")
    assert read_har(Path(shutil.make_archive(tmp_path / "trace", "zip", folder))) == recording
    shutil.make_archive(tmp_path / "other", "zip", Path(__file__).parent, "test_reading.py")
    assert [path.name for path in read_hars([tmp_path]) if path.suffix == ".zip"] == ["trace.zip"]


def test_pollys_headers_and_compressed_pieces_are_read(tmp_path):
    packed = gzip.compress(b"{}")
    pieces = json.dumps([base64.b64encode(each).decode() for each in (packed[:5], packed[5:])])
    headers = {"allow": ["GET", "PUT"], "content-length": 22, "content-encoding": ["gzip"]}
    response = {"status": 200, "content": {"encoding": "base64", "text": pieces}}
    response["headers"] = [{"name": name, "value": value} for name, value in headers.items()]
    reply = read(tmp_path, log(response=response)).pages[0].entries[0].reply
    assert (reply.body, reply.headers["allow"], reply.headers["content-length"]) == (b"{}", "GET, PUT", "22")


def test_pages_with_one_title_stay_apart(tmp_path):
    entries = [{"request": GET, "response": OK, "pageref": name} for name in "ab"]
    document = {"log": {"entries": entries, "pages": [{"id": name, "title": "Shop"} for name in "ab"]}}
    assert [page.title for page in read(tmp_path, document).pages] == ["Shop", "Shop (2)"]
