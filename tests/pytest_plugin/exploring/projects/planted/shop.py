"""A correct client, and below it one subclass for each planted bug."""

import io
import json
import ssl
import time
from dataclasses import dataclass

import httpx2
from websockets.sync.client import connect

TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # the default one is slow to build


class ShopError(Exception):
    def __init__(self, status, code="", message=""):
        super().__init__(f"{status} {code}")
        self.status, self.code, self.message = status, code, message


class Shop:
    def __init__(self, url, key=None):
        self.url = url
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.http = httpx2.Client(base_url=url, headers=headers, verify=TLS, trust_env=False)

    def send(self, method, path, **options):
        for attempt in range(3):
            response = self.http.request(method, path, **options)
            if response.is_success:
                return response.json() if response.content else None
            error = self.error(response)
            if not self.retries(error):
                break
            time.sleep(self.pause(response, attempt))
        raise error

    def error(self, response):
        try:
            error = response.json()["error"]
            return ShopError(response.status_code, error["code"], error["message"])
        except (ValueError, TypeError):
            return ShopError(response.status_code)

    def retries(self, error):
        return error.code == "rate_limited" or error.status == 503

    def pause(self, response, attempt):
        return 0.01 * 2**attempt

    def pages(self, path):
        found, number = [], 1
        while (page := self.send("GET", path, params={"page": number, "limit": 100}))["has_more"]:
            found, number = found + page["items"], number + 1
        return found + page["items"]

    def documents(self, base):
        return [each["name"] for each in self.pages(f"/knowledge-bases/{base}/documents")]

    def sync(self, base, names):
        for name in set(names) - set(self.documents(base)):
            self.send("POST", f"/knowledge-bases/{base}/documents/text", json={"name": name, "text": "text"})

    def create_base(self, name):
        return self.send("POST", "/knowledge-bases", json={"name": name})["id"]

    def delete_base(self, base):
        self.send("DELETE", f"/knowledge-bases/{base}")

    def has_base(self, base):
        try:
            return bool(self.send("GET", f"/knowledge-bases/{base}"))
        except ShopError as error:
            if self.is_absence(error):
                return False
            raise

    def is_absence(self, error):
        return error.code == "not_found"

    def upload(self, base, name, content):
        return self.send("POST", f"/knowledge-bases/{base}/documents/file", files={"file": (name, content)})["id"]

    def index(self, base, text):
        """Gives the number of chunks."""
        path = f"/knowledge-bases/{base}/documents"
        document = self.send("POST", f"{path}/text", json={"name": "a", "text": text})
        return self.wait(f"{path}/{document['id']}")["chunk_count"]

    def wait(self, path):
        while (document := self.send("GET", path))["indexing_status"] in ("waiting", "indexing"):
            time.sleep(0.01)
        if document["indexing_status"] == "error":
            raise ShopError(200, "indexing")
        return document

    def ask(self, query):
        return self.send("POST", "/chat", json={"user": "anna", "query": query})["answer"]

    def stream(self, query):
        body = {"user": "anna", "query": query, "response_mode": "streaming"}
        with self.http.stream("POST", "/chat", json=body) as response:
            if response.is_error:
                response.read()
                raise self.error(response)
            return self.answer(self.events(response))

    def events(self, response):
        return (json.loads(line[5:]) for line in response.read().splitlines() if line.startswith(b"data:"))

    def answer(self, events):
        text = ""
        for event in events:
            if event["event"] == "message_end":
                return text
            text += event["answer"] if event["event"] == "message" else ""
        raise ShopError(200, "incomplete")

    def is_risky(self, command):
        body = {"protocol_version": "jev-hub/0.1", "request_id": "1", "capability": "command.risk"}
        reply = self.send("POST", "/v1/hub", json=body | {"capability_version": "1", "input": {"command": command}})
        return self.decision(reply)

    def decision(self, reply):
        if reply["status"] != "ok":
            raise ShopError(200, reply["status"])
        return reply["decision"]


class FirstPageOnly(Shop):
    def pages(self, path):
        return self.send("GET", path)["items"]


class StopsAtAShortPage(Shop):
    def pages(self, path):
        found, number = [], 1
        while len(items := self.send("GET", path, params={"page": number, "limit": 100})["items"]) == 100:
            found, number = found + items, number + 1
        return found + items


class NeverTurnsThePage(Shop):
    def pages(self, path):
        while (page := self.send("GET", path))["has_more"]:
            pass
        return page["items"]


class CreatesAgain(Shop):
    def create_base(self, name):
        try:
            return super().create_base(name)
        except httpx2.TransportError:
            return super().create_base(name)


class StartsOver(Shop):
    def publish(self, name):
        for _ in range(2):
            base = self.create_base(name)
            try:
                return self.upload(base, "a.md", b"text")
            except ShopError as error:
                if error.status != 502:
                    raise
        raise ShopError(502)


class AsksAgain(Shop):
    def ask(self, query):
        try:
            return super().ask(query)
        except httpx2.TransportError:
            return super().ask(query)


class RetriesEvery429(Shop):
    def retries(self, error):
        return error.status == 429


class RetriesEverything(Shop):
    def retries(self, error):
        return True


class NeedsRetryAfter(Shop):
    def pause(self, response, attempt):
        return int(response.headers["Retry-After"])


class ErrorsAreJson(Shop):
    def error(self, response):
        return ShopError(response.status_code, response.json()["error"]["code"])


class NeedsDetails(Shop):
    def error(self, response):
        error = super().error(response)
        if error.code == "invalid_request":
            error.fields = list(response.json()["error"]["details"])
        return error


class IgnoresTheStatus(Shop):
    def create_base(self, name):
        return self.http.post("/knowledge-bases", json={"name": name}).json()["id"]


class ReadsTheMessage(Shop):
    def is_absence(self, error):
        return error.message == "Не найдено"


class SwallowsAFailedDelete(Shop):
    def delete_base(self, base):
        self.http.delete(f"/knowledge-bases/{base}")


class FailureIsEmpty(Shop):
    def documents(self, base):
        try:
            return super().documents(base)
        except ShopError:
            return []


class ResendsASpentFile(Shop):
    def upload(self, base, name, content):
        file = io.BytesIO(content)
        for _ in range(2):
            response = self.http.post(f"/knowledge-bases/{base}/documents/file", files={"file": (name, file.read())})
            if response.status_code != 503:
                break
        return response.raise_for_status().json()["id"]


@dataclass
class Tag:
    id: str
    name: str


class NoRoomForFields(Shop):
    def tags(self):
        return [Tag(**each) for each in self.send("GET", "/tags")["items"]]


class LooksOnce(Shop):
    def wait(self, path):
        return self.send("GET", path)


class WaitsOnlyWhileWaiting(Shop):
    def wait(self, path):
        while (document := self.send("GET", path))["indexing_status"] == "waiting":
            time.sleep(0.01)
        return document


class WaitsForCompletion(Shop):
    def wait(self, path):
        while (document := self.send("GET", path))["indexing_status"] != "completed":
            time.sleep(1)
        return document


class ChunkIsAFrame(Shop):
    def events(self, response):
        return (json.loads(chunk[5:]) for chunk in response.iter_bytes() if chunk.startswith(b"data:"))


class DecodesEachChunk(Shop):
    def events(self, response):
        text = "".join(chunk.decode() for chunk in response.iter_bytes())
        return (json.loads(line[5:]) for line in text.splitlines() if line.startswith("data:"))


class EveryLineIsData(Shop):
    def events(self, response):
        return (json.loads(line[5:]) for line in response.iter_lines() if line)


class StopsAtAnyOtherEvent(Shop):
    def answer(self, events):
        text = ""
        for event in events:
            if event["event"] != "message":
                break
            text += event["answer"]
        return text


class NeedsNoEnd(Shop):
    def answer(self, events):
        return "".join(event["answer"] for event in events if event["event"] == "message")


class EndsQuietly(Shop):
    def answer(self, events):
        return "".join(event.get("answer", "") for event in events)


class HubAlwaysDecides(Shop):
    def decision(self, reply):
        return reply["decision"]


class KnowsEveryEvent(Shop):
    def greeting(self):
        names = {"BACKENDS": "backends", "FLOW_LOADED": "flow"}
        with connect(self.url.replace("http", "ws") + "/events", proxy=None) as socket:
            return [names[json.loads(socket.recv())["type"]] for _ in range(2)]
