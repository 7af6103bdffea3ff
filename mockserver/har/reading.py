"""Reads a HAR file: one of ours, or one that a browser or a proxy saved."""

import base64
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import orjson

from mockserver.bundled import CONTRACTS
from mockserver.documents.document import read_text
from mockserver.documents.schema import Schema
from mockserver.errors import MockServerError
from mockserver.har.model import HarEntry, HarPage, HarReply, HarRequest, Prerequisite, Recording
from mockserver.har.writing import NOTES, NOTES_VERSION, SOCKET_MESSAGES
from mockserver.openapi.references import bundled_contract

MAX_HAR_BYTES = 256 * 1024 * 1024
MAX_ENTRIES = 200_000
NO_PAGE = "(requests outside any page)"

Node = Mapping[str, Any]


def read_har(path: Path) -> Recording:
    """Raises `MockServerError` with the file's name and the place of the first problem."""
    try:
        document = orjson.loads(read_text(path, max_bytes=MAX_HAR_BYTES))
    except orjson.JSONDecodeError as error:
        raise MockServerError(f"{path}:{error.lineno}: not valid JSON, so not a HAR file: {error.msg}") from None
    try:
        _check(document)
        return recording_from(document)
    except MockServerError as error:
        raise MockServerError(f"{path}: {error}") from None


def recording_from(document: Node) -> Recording:
    """Builds a recording from a document that is known to have the shape of a HAR file."""
    log = document["log"]
    titles = {page["id"]: _title(page) for page in log.get("pages") or ()}
    entries: defaultdict[str, list[HarEntry]] = defaultdict(list)
    for index, entry in enumerate(log["entries"]):
        try:
            entries[entry.get("pageref") or NO_PAGE].append(_entry(entry))
        except ValueError as error:
            raise MockServerError(f"log.entries[{index}]: its URL or its base64 cannot be read: {error}") from None
    pages = [HarPage(titles.get(name, name), found) for name, found in entries.items()]
    notes = log.get(NOTES, {})
    return Recording(pages, notes.get("source"), notes.get("vendor_contracts", ()))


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


def _entry(entry: Node) -> HarEntry:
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
        body=_body(posted),
    )
    reply = HarReply(
        status=int(response["status"]), headers=_headers(response, content), body=_body(content), messages=received
    )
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
    headers = {"content-type": content["mimeType"]} if content.get("mimeType") and content.get("text") else {}
    return headers | {each["name"].lower(): each["value"] for each in message.get("headers") or ()}


def _body(content: Node) -> bytes:
    text: str = content.get("text") or ""
    is_base64 = "base64" in (content.get("encoding"), content.get("_encoding"))
    return base64.b64decode("".join(text.split()), validate=True) if is_base64 else text.encode()


def _missing_part(entry: Node, request: HarRequest, reply: HarReply) -> str:
    """Says what an entry lacks, if anything, since browsers and proxies may leave bodies out."""
    if reply.status < 100:
        return "a request got no reply"
    promised = request.headers.get("content-length", "")
    if not request.body and ((entry["request"].get("postData") or {}).get("params") or promised not in ("", "0")):
        return "the file lacks a request's body; save the HAR with its content"
    if promised.isdecimal() and int(promised) != len(request.body):
        return "the file does not have the exact bytes of a request's body, such as an uploaded file"
    had_body = (entry["response"].get("content") or {}).get("size") or reply.media_type
    if had_body and not reply.body and request.method != "HEAD" and reply.status not in (101, 204, 304):
        return "the file lacks a reply's body; save the HAR with its content"
    return ""
