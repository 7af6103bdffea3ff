"""A recording as HAR 1.2. Our notes are under `_mockserver`, since the format leaves such names to applications."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from http.client import responses
from urllib.parse import parse_qsl

import orjson

from mockserver.documents.output import OutputFile, json_format
from mockserver.har.model import HarEntry, HarMessage, HarReply, HarRequest, Recording

HAR_FORMAT = json_format("a HAR file", log=dict)
MAX_HAR_BYTES = 256 * 1024 * 1024  # that can be read back
NOTES = "_mockserver"
NOTES_VERSION = 1
SOCKET_MESSAGES = "_webSocketMessages"  # as browsers write them


def save_recordings(file: OutputFile, recordings: Sequence[Recording], of_what: str) -> str:
    """Writes the fake's recordings as one, unless there are none, and says what it did."""
    if not recordings:
        return f"no request was recorded, so {file.path} was not written"
    vendors = sorted({service for each in recordings for service in each.vendor_contracts})
    size = file.write(har_text(Recording([page for each in recordings for page in each.pages], "fake", vendors)))
    summary = f"recorded the requests of {len(recordings)} {of_what} in {file.path}"
    if size > MAX_HAR_BYTES:
        summary += f"; replay and diff read at most {MAX_HAR_BYTES >> 20} MiB, so record fewer at a time"
    return summary


def har_text(recording: Recording) -> str:
    return orjson.dumps(har_document(recording), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE).decode()


def har_document(recording: Recording) -> dict[str, object]:
    pages = {f"page_{number}": page for number, page in enumerate(recording.pages, 1) if page.entries}
    notes = {"version": NOTES_VERSION, "source": recording.source, "vendor_contracts": recording.vendor_contracts}
    return {
        "log": {
            "version": "1.2",
            "creator": {"name": "mockserver", "version": str(NOTES_VERSION)},
            NOTES: notes,
            "pages": [
                {"startedDateTime": page.entries[0].started, "id": name, "title": page.title, "pageTimings": {}}
                for name, page in pages.items()
            ],
            "entries": [_entry(name, entry) for name, page in pages.items() for entry in page.entries],
        }
    }


def _entry(page: str, entry: HarEntry) -> dict[str, object]:
    notes: dict[str, object] = {"service": entry.service, "scene": entry.scene}
    if entry.needs:
        notes["needs"] = [asdict(each) for each in entry.needs]
    if entry.setting is not None:
        notes["setting"] = entry.setting
    if entry.obstacle:
        notes["obstacle"] = entry.obstacle
    written = {
        "pageref": page,
        "startedDateTime": entry.started,
        "time": 0,
        "request": _request(entry.request),
        "response": _response(entry.reply),
        "cache": {},
        "timings": {"send": 0, "wait": 0, "receive": 0},
        NOTES: notes,
    }
    if messages := entry.reply.messages:
        written[SOCKET_MESSAGES] = [{"type": "receive", "time": 0, "opcode": 1, "data": each} for each in messages]
    return written


def _request(request: HarRequest) -> dict[str, object]:
    query = parse_qsl(request.query, keep_blank_values=True)
    written = {
        "method": request.method,
        "url": request.origin + request.path + (f"?{request.query}" if request.query else ""),
        "queryString": [{"name": name, "value": value} for name, value in query],
        **_head(request),
    }
    if request.body:  # the format gives a request's body no `encoding`
        written["postData"] = _content(request, "_encoding")
    return written


def _response(reply: HarReply) -> dict[str, object]:
    return {
        "status": reply.status,
        "statusText": responses.get(reply.status, ""),
        **_head(reply),
        "content": {"size": len(reply.body), **_content(reply, "encoding")},
        "redirectURL": "",
    }


def _head(message: HarMessage) -> Mapping[str, object]:
    return {
        "httpVersion": "HTTP/1.1",
        "cookies": [],
        "headers": [{"name": name, "value": value} for name, value in message.headers.items()],
        "headersSize": -1,
        "bodySize": len(message.body),
    }


def _content(message: HarMessage, encoding_key: str) -> dict[str, str]:
    content = {"mimeType": message.headers.get("content-type", "")}
    try:
        return content | {"text": message.body.decode()}
    except UnicodeDecodeError:
        return content | {"text": base64.b64encode(message.body).decode(), encoding_key: "base64"}
