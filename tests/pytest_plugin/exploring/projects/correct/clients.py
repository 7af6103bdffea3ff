"""Four correct clients, each in another style. All offer the same methods."""

import asyncio
import json
import ssl
import urllib.error
import urllib.parse
import urllib.request
from itertools import count
from time import sleep

import aiohttp
import httpx2
import pydantic
import requests
from urllib3.util import Retry

TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # the default one is slow to build


class ApiError(Exception):
    def __init__(self, status, code=None):
        super().__init__(f"{status}: {code}")
        self.status, self.code = status, code


class NotFound(ApiError, KeyError):
    pass


def error_from(status, body):
    try:
        code = json.loads(body)["error"]["code"]
    except ValueError:
        code = None
    return (NotFound if code == "not_found" else ApiError)(status, code)


class Common:
    def bases(self):
        for number in count(1):
            page = self.call("GET", "/knowledge-bases", {"page": number, "keyword": "prices"})
            yield from page["items"]
            if not page["has_more"]:
                return

    def create(self, name):
        return self.call("POST", "/knowledge-bases", body={"name": name})["id"]

    def name_of(self, base):
        return self.call("GET", f"/knowledge-bases/{base}")["name"]

    def index(self, base, text):
        path = f"/knowledge-bases/{base}/documents"
        document = self.call("POST", f"{path}/text", body={"name": "a", "text": text})
        for _ in range(30):
            document = self.call("GET", f"{path}/{document['id']}")
            if document["indexing_status"] == "completed":
                return document["chunk_count"]
            if document["indexing_status"] == "error":
                raise ValueError(f"indexing failed: {document['error']}")
            sleep(2)
        raise TimeoutError(path)

    def stream(self, query):
        for line in self.lines("/chat", {"user": "anna", "query": query, "response_mode": "streaming"}):
            event = json.loads(line[5:]) if line.startswith("data:") else {}
            if event.get("event") == "message":
                yield event["answer"]
            elif event.get("event") == "message_end":
                return
        raise ApiError(200, "incomplete")

    def close(self):
        pass


class Base(pydantic.BaseModel):
    id: str
    name: str


class WithHttpx(Common):
    """It retries after long pauses, looks before it creates again, and has models."""

    def __init__(self, url, key):
        self.http = httpx2.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, verify=TLS, trust_env=False)
        self.close = self.http.close

    def call(self, method, path, query=None, body=None, pause=sleep):
        for seconds in (20, 40, None):
            response = self.http.request(method, path, params=query, json=body)
            if response.is_success:
                return response.json()
            error = error_from(response.status_code, response.content)
            if seconds is None or not (error.code == "rate_limited" or error.status >= 502):
                raise error
            pause(seconds)
        return None

    def create(self, name):
        before = {each["id"] for each in self.bases()}
        try:
            return super().create(name)
        except httpx2.TransportError:
            return next((each["id"] for each in self.bases() if each["id"] not in before), None) or super().create(name)

    def name_of(self, base):
        return Base.model_validate(self.call("GET", f"/knowledge-bases/{base}")).name

    def lines(self, path, body):
        with self.http.stream("POST", path, json=body) as response:
            yield from response.raise_for_status().read().decode().split("\n")


class WithRequests(Common):
    """It leaves retries to urllib3, and most errors to requests."""

    def __init__(self, url, key):
        self.url, self.session = url, requests.Session()
        self.session.trust_env, self.session.headers["Authorization"] = False, f"Bearer {key}"
        retry = Retry(total=3, backoff_factor=10, status_forcelist=[502, 503])
        self.session.mount("http://", requests.adapters.HTTPAdapter(max_retries=retry))
        self.close = self.session.close

    def call(self, method, path, query=None, body=None):
        response = self.session.request(method, self.url + path, params=query, json=body, timeout=30)
        if response.status_code == 404:
            raise error_from(404, response.content)
        response.raise_for_status()
        return response.json()

    def lines(self, path, body):
        with self.session.post(self.url + path, json=body, stream=True, timeout=30) as response:
            response.raise_for_status()
            yield from response.content.decode().split("\n")


class WithUrllib(Common):
    """It never retries, and wraps every error in its own."""

    def __init__(self, url, key):
        self.url, self.headers = url, {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}

    def call(self, method, path, query=None, body=None):
        return json.loads(self.read(method, f"{path}?{urllib.parse.urlencode(query or {})}", body))

    def lines(self, path, body):
        return self.read("POST", path, body).decode().split("\n")

    def read(self, method, path, body):
        request = urllib.request.Request(
            self.url + path, body and json.dumps(body).encode(), self.headers, method=method
        )
        try:
            with OPENER.open(request, timeout=30) as response:
                return response.read()
        except urllib.error.HTTPError as error:
            with error:
                raise error_from(error.code, error.read()) from error


OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=TLS))


class WithAiohttp(Common):
    """It is async inside, works in a task group, and retries after a long pause."""

    def __init__(self, url, key):
        self.url, self.headers = url, {"Authorization": f"Bearer {key}"}

    def call(self, method, path, query=None, body=None):
        return json.loads(asyncio.run(self.read(method, path, query, body)))

    def lines(self, path, body):
        async def in_a_group():
            async with asyncio.TaskGroup() as group:
                task = group.create_task(self.read("POST", path, None, body))
            return task.result()

        return asyncio.run(in_a_group()).split("\n")

    async def read(self, method, path, query, body):
        async with aiohttp.ClientSession(headers=self.headers) as session:
            for tries_left in (2, 1, 0):
                async with session.request(method, self.url + path, params=query, json=body) as response:
                    text = await response.text()
                if response.ok:
                    return text
                if (error := error_from(response.status, text)).code != "rate_limited" or not tries_left:
                    break
                await asyncio.sleep(30)
        raise error
