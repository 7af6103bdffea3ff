"""Reads a HAR file: one of ours, or one that a browser or a proxy saved."""

import base64
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit
from zipfile import BadZipFile, ZipFile, is_zipfile

import orjson

from mockserver.bundled import CONTRACTS
from mockserver.documents.document import read_text
from mockserver.documents.schema import Schema
from mockserver.errors import MockServerError
from mockserver.har.model import HarEntry, HarPage, HarReply, HarRequest, Prerequisite, Recording
from mockserver.har.writing import MAX_HAR_BYTES, NOTES, NOTES_VERSION, SOCKET_MESSAGES
from mockserver.openapi.contract import FORM
from mockserver.openapi.references import bundled_contract

MAX_ENTRIES = 200_000
NO_PAGE = "(requests outside any page)"
_ANY_HEADER = zlib.MAX_WBITS | 32  # gzip's or zlib's

Node = Mapping[str, Any]


def read_hars(paths: Sequence[Path]) -> dict[Path, Recording]:
    """Reads files, and those at any depth in folders. Among several, a page's title begins with its file's name."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = sorted(filter(_is_recording, path.rglob("*"))) if path.is_dir() else [path]
        if not found:
            raise MockServerError(f"{path}: the folder has no .har file")
        files |= {each.resolve(): each for each in found}
    recordings = {path: read_har(path) for path in files.values()}
    if len(recordings) > 1:
        for path, recording in recordings.items():
            pages = [replace(page, title=f"{path}: {page.title}") for page in recording.pages]
            recordings[path] = replace(recording, pages=pages)
    return recordings


def _is_recording(path: Path) -> bool:
    if path.suffix == ".zip" and is_zipfile(path):
        with suppress(BadZipFile), ZipFile(path) as archive:
            return any(name.endswith(".har") for name in archive.namelist())
    return path.suffix.lower() == ".har" and path.is_file()


def read_har(path: Path) -> Recording:
    """Raises `MockServerError` with the file's name and the place of the first problem."""
    if path.suffix == ".zip":
        return _read_archive(path)
    try:
        document = orjson.loads(read_text(path, max_bytes=MAX_HAR_BYTES))
    except orjson.JSONDecodeError as error:
        raise MockServerError(f"{path}:{error.lineno}: not valid JSON, so not a HAR file: {error.msg}") from None
    try:
        _check(document)
        return recording_from(document, path.parent)
    except MockServerError as error:
        raise MockServerError(f"{path}: {error}") from None


def _read_archive(path: Path) -> Recording:
    """Playwright packs a HAR file with its attached bodies."""
    with TemporaryDirectory() as folder:
        try:
            with ZipFile(path) as archive:
                if sum(each.file_size for each in archive.infolist()) > MAX_HAR_BYTES:
                    raise MockServerError(f"{path}: larger than {MAX_HAR_BYTES >> 20} MiB when unpacked")
                archive.extractall(folder)
        except (OSError, BadZipFile, RuntimeError, zlib.error) as error:
            raise MockServerError(f"{path}: cannot be unpacked: {error}") from None
        if len(packed := list(Path(folder).glob("*.har"))) != 1:
            raise MockServerError(f"{path}: expected one .har file in it, and found {len(packed)}")
        try:
            return read_har(packed[0])
        except MockServerError as error:
            raise MockServerError(str(error).replace(folder, str(path))) from None


def recording_from(document: Node, folder: Path | None = None) -> Recording:
    """Builds a recording from a document that has the shape of a HAR file. Its attached bodies are in `folder`."""
    log, bodies = document["log"], _Bodies(folder)
    titles = _titles(log.get("pages") or ())
    entries: defaultdict[str, list[HarEntry]] = defaultdict(list)
    for index, entry in enumerate(log["entries"]):
        try:
            entries[entry.get("pageref") or NO_PAGE].append(_entry(entry, bodies))
        except ValueError as error:
            raise MockServerError(f"log.entries[{index}]: its URL or its base64 cannot be read: {error}") from None
        except MockServerError as error:
            raise MockServerError(f"log.entries[{index}]: {error}") from None
    pages = [HarPage(titles.get(name, name), found) for name, found in entries.items()]
    notes = log.get(NOTES, {})
    return Recording(pages, notes.get("source"), notes.get("vendor_contracts", ()))


class _Bodies:
    """Reads the bodies of one file, within one limit for those that are attached or compressed."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder and folder.resolve()
        self._room = MAX_HAR_BYTES

    def read(self, content: Node, compression: str = "") -> bytes:
        """Gives nothing for a body that is not there, or not in a form that can be read."""
        text: str = content.get("text") or ""
        if content.get("_file") and not text:
            return self._attached(content["_file"])
        if "base64" not in (content.get("encoding"), content.get("_encoding")):
            return text.encode()
        if not text.startswith("["):
            return base64.b64decode("".join(text.split()), validate=True)
        # Polly.js keeps a list of the pieces, as they came on the wire.
        body = b"".join(base64.b64decode(str(piece), validate=True) for piece in orjson.loads(text))
        if compression in ("", "identity"):
            return body
        try:
            return self._counted(zlib.decompressobj(_ANY_HEADER).decompress(body, self._room + 1))
        except zlib.error:
            return b""

    def _attached(self, name: str) -> bytes:
        """A body may be sent to a server, so a file must not make us read the user's other files."""
        if self._folder is None:
            return b""
        path = (self._folder / name).resolve()
        if not path.is_relative_to(self._folder) or any(part.startswith(".") for part in Path(name).parts):
            raise MockServerError("its _file must name a file in the HAR file's folder, and no hidden one")
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    return self._counted(file.read(min(path.stat().st_size, self._room) + 1))
        return b""

    def _counted(self, body: bytes) -> bytes:
        self._room -= len(body)
        if self._room < 0:
            raise MockServerError(f"the attached and compressed bodies come to more than {MAX_HAR_BYTES >> 20} MiB")
        return body


def _titles(pages: Sequence[Node]) -> dict[str, str]:
    """Gives each page's title by its id. A title that comes again, as after a reload, gets a number."""
    titles: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for index, page in enumerate(pages):
        if page["id"] in titles:
            raise MockServerError(
                f"log.pages[{index}]: the id {page['id']!r:.60} is used twice, so its requests cannot be told apart;"
                " if files were joined, name them separately"
            )
        counts[title := _title(page)] += 1
        titles[page["id"]] = title if counts[title] == 1 else f"{title} ({counts[title]})"
    return titles


def _title(page: Node) -> str:
    """Gives a page's title without the credentials that a browser's address may hold."""
    title: str = page.get("title") or page["id"]
    return re.sub(r"(?<=//)[^/]*@|[?#].*", "", title) if re.match("https?://", title) else title


def _check(document: object) -> None:
    log = document.get("log") if isinstance(document, dict) else None
    if not isinstance(log, dict):
        raise MockServerError('not a HAR file: it has no "log"; make one with pytest --mockserver-record FILE')
    if isinstance(notes := log.get(NOTES), dict) and (version := notes.get("version")) != NOTES_VERSION:
        raise MockServerError(
            f"log.{NOTES}.version is {version!r:.40}, and this mockserver reads version {NOTES_VERSION};"
            " upgrade it, or record again"
        )
    if isinstance(log.get("entries"), list) and len(log["entries"]) > MAX_ENTRIES:
        raise MockServerError(f"more than {MAX_ENTRIES} entries; record fewer tests at a time")
    if problems := Schema(bundled_contract(CONTRACTS / "har.yaml")).problems(document):
        # A validator's message quotes the value, which in a browser's file may be a credential.
        problem, keyword = problems[0], problems[0].keyword
        is_about_a_key = keyword in ("required", "additionalProperties")
        raise MockServerError(str(problem if is_about_a_key else problem._replace(message=f"has the wrong {keyword}")))


def _entry(entry: Node, bodies: _Bodies) -> HarEntry:
    request, response, notes = entry["request"], entry["response"], entry.get(NOTES, {})
    posted, content = request.get("postData") or {}, response.get("content") or {}
    url = urlsplit(request["url"].strip())
    received = [each["data"] for each in entry.get(SOCKET_MESSAGES) or () if each["type"] == "receive"]
    sent = HarRequest(
        method=request["method"].upper(),
        origin=f"{url.scheme}://{url.netloc.rpartition('@')[2]}",
        path=url.path,
        query=url.query,
        headers=_headers(request, posted),
        body=bodies.read(posted),
    )
    headers = _headers(response, content)
    body = bodies.read(content, headers.get("content-encoding", ""))
    reply = HarReply(status=int(response["status"]), headers=headers, body=body, messages=received)
    return HarEntry(
        sent,
        reply,
        entry.get("startedDateTime", ""),
        service=notes.get("service"),
        scene=notes.get("scene", 0),
        needs=[Prerequisite(**each) for each in notes.get("needs", ())],
        setting=notes.get("setting"),
        obstacle=notes.get("obstacle", "") if notes else _missing_part(entry, sent, reply),
    )


def _headers(message: Node, content: Node) -> dict[str, str]:
    has_body = content.get("text") or content.get("_file")
    headers = {"content-type": content["mimeType"]} if content.get("mimeType") and has_body else {}
    for header in message.get("headers") or ():
        value = header["value"]
        headers[header["name"].lower()] = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return headers


def _missing_part(entry: Node, request: HarRequest, reply: HarReply) -> str:
    """Says what an entry lacks, if anything, since browsers and proxies may leave bodies out."""
    if reply.status < 100:
        return "a request got no reply"
    promised = request.headers.get("content-length", "")
    posted = entry["request"].get("postData") or {}
    had_body = posted.get("params") or (posted.get("_file") and promised != "0") or request.media_type == FORM
    if not request.body and (had_body or promised not in ("", "0")):
        return "the file lacks a request's body; save the HAR with its content"
    if promised.isdecimal() and int(promised) != len(request.body):
        return "the file does not have the exact bytes of a request's body, such as an uploaded file"
    had_body = (entry["response"].get("content") or {}).get("size") or reply.media_type
    if had_body and not reply.body and request.method != "HEAD" and reply.status not in (101, 204, 304):
        return "the file lacks a reply's body; save the HAR with its content"
    return ""
