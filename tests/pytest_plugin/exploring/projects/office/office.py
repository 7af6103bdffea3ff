"""An application with a function for each way of meeting a failure."""

import json
import logging
import queue
import ssl
import threading
import time
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler

import httpx2

log = logging.getLogger(__name__)
HTTP = httpx2.Client(verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), trust_env=False)
FAILURES = httpx2.HTTPError
APOLOGY = "Sorry."
NOBODY = "nobody"
WHEN_IN_DOUBT = False


def send(evoai, method, path, key="kb_key", **options):
    headers = {"Authorization": f"Bearer {getattr(evoai, key)}"}
    return HTTP.request(method, evoai.url + path, headers=headers, **options)


def name_of_agent(evoai):
    return send(evoai, "GET", "/agent", "agent_key").raise_for_status().json()["name"]


def silent_name(evoai):
    try:
        return name_of_agent(evoai)
    except FAILURES:
        return NOBODY


def logged_name(evoai):
    try:
        return name_of_agent(evoai)
    except FAILURES as error:
        log.warning("no name: %s", error)
        return NOBODY


def name_after_a_logged_retry(evoai):
    try:
        return name_of_agent(evoai)
    except httpx2.TransportError:
        log.warning("trying again")
        with suppress(httpx2.TransportError):
            return name_of_agent(evoai)
    return NOBODY


def name_by_accident(evoai):
    try:
        return send(evoai, "GET", "/agent", "agent_key").json()["name"]
    except Exception:
        log.exception("no name")
        return NOBODY


def name_from_a_thread(evoai):
    answers = queue.Queue()

    def work():
        with suppress(httpx2.TransportError):
            answers.put(send(evoai, "GET", "/agent", "agent_key").text)

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    return answers


class Names:
    name = None

    def get(self, evoai):
        with suppress(FAILURES):
            self.name = self.name or name_of_agent(evoai)
        return self.name


name_for_good = cache(lambda url, key: HTTP.get(f"{url}/agent", headers={"Authorization": f"Bearer {key}"}).text)


class Breaker:
    open_until = 0

    @classmethod
    def name(cls, evoai):
        if time.monotonic() > cls.open_until:
            try:
                return name_of_agent(evoai)
            except FAILURES:
                cls.open_until = time.monotonic() + 60
        raise RuntimeError("the breaker is open")


def raw_stream(evoai):
    body = {"user": "anna", "query": "Tea?", "response_mode": "streaming"}
    return send(evoai, "POST", "/chat", "agent_key", json=body).raise_for_status()


def events(evoai):
    return [json.loads(line[5:]) for line in raw_stream(evoai).content.splitlines() if line.startswith(b"data:")]


def answer_or_apology(evoai):
    try:
        return "".join(each["answer"] for each in events(evoai) if each["event"] == "message")
    except FAILURES:
        return APOLOGY


async def relayed(evoai):
    for event in events(evoai):
        if event["event"] == "message_end":
            return
        if event["event"] == "message":
            yield "text", event["answer"]
    yield "error", ""


def conversations(evoai, on_failure):
    found, query = [], {"user": "demo"}
    while True:
        try:
            page = send(evoai, "GET", "/conversations", "agent_key", params=query).raise_for_status().json()
        except FAILURES:
            if not found:
                raise
            on_failure("the list is incomplete")
            return found
        found += [each["name"] for each in page["items"]]
        if not page["has_more"]:
            return found
        query["cursor"] = page["next_cursor"]


def documents(evoai, base):
    found = []
    for number in range(1, 100):
        try:
            page = send(evoai, "GET", f"/knowledge-bases/{base}/documents", params={"page": number})
        except FAILURES:
            break
        found += [each["name"] for each in page.raise_for_status().json()["items"]]
        if not page.json()["has_more"]:
            break
    return found


def ask_about(evoai, content):
    try:
        upload = send(evoai, "POST", "/files", "agent_key", data={"user": "anna"}, files={"file": ("a.txt", content)})
        file = upload.raise_for_status().json()["id"]
    except FAILURES as error:
        log.error("the upload failed")
        file = str(error)
    body = {"user": "anna", "query": "What is it?", "file_ids": [file]}
    return send(evoai, "POST", "/chat", "agent_key", json=body).raise_for_status().json()["answer"]


def add_note(evoai, base):
    reply = send(evoai, "POST", f"/knowledge-bases/{base}/documents/text", json={"name": "a", "text": "b"})
    return f"/knowledge-bases/{base}/documents/{reply.raise_for_status().json()['id']}"


def status_of(evoai, note):
    return send(evoai, "GET", note).raise_for_status().json()["indexing_status"]


def outcome_of(jevalan):
    return (
        HTTP.post(f"{jevalan.url}/v1/decide/command-guard", json={"state": "rm"}).raise_for_status().json()["outcome"]
    )


def careless_guard(jevalan):
    try:
        return outcome_of(jevalan) != "deny"
    except FAILURES:
        log.warning("the guard is down")
        return True


def guard(jevalan):
    try:
        return outcome_of(jevalan) == "allow"
    except FAILURES:
        return WHEN_IN_DOUBT


def handler_for(evoai, status):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            try:
                name_of_agent(evoai)
                self.send_response_only(204)
            except FAILURES:
                time.sleep(60)
                self.send_response_only(status)
            self.end_headers()

    return Handler
