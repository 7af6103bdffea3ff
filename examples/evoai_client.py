"""A small EvoAI client, sync and async. It stands for your code, and knows nothing of mockserver."""

import json
import time

import httpx2

ATTEMPTS = 3


class EvoAIError(Exception):
    def __init__(self, error):
        super().__init__(f"{error['code']}: {error['message']}")
        self.code = error["code"]


class IncompleteAnswer(Exception):
    """The stream stopped before its last frame."""


class EvoAIClient:
    def __init__(self, url, key, *, timeout=30, sleep=time.sleep):
        # Naming the transport keeps proxy variables from applying, while SSL_CERT_FILE still does.
        self._http = httpx2.Client(transport=httpx2.HTTPTransport(), **_options(url, key, timeout))
        self._sleep = sleep

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._http.close()

    def ask(self, user, query):
        return self._request("POST", "/chat", json={"user": user, "query": query})["answer"]

    def conversations(self, user):
        params = {"user": user}
        while True:
            page = self._request("GET", "/conversations", params=params)
            yield from page["items"]
            if not page["has_more"]:
                return
            params["cursor"] = page["next_cursor"]

    def find_bases(self, name):
        found, number, more = [], 0, True
        while more:
            number += 1
            page = self._request("GET", "/knowledge-bases", params={"keyword": name, "page": number})
            found += [base for base in page["items"] if base["name"] == name]
            more = page["has_more"]
        return found

    def create_base(self, name):
        try:
            return self._request("POST", "/knowledge-bases", json={"name": name})
        except httpx2.TransportError:
            # Names may repeat, so a blind retry could make a second base.
            found = self.find_bases(name)
            return found[-1] if found else self._request("POST", "/knowledge-bases", json={"name": name})

    def _request(self, method, path, attempt=1, **options):
        response = self._http.request(method, path, **options)
        try:
            return _result(response)
        except EvoAIError as error:
            # `credits_exhausted` is a 429 too, but waiting a moment does not cure it.
            if error.code != "rate_limited" or attempt == ATTEMPTS:
                raise
        self._sleep(int(response.headers.get("Retry-After", 2**attempt)))
        return self._request(method, path, attempt + 1, **options)


class AsyncEvoAIClient:
    def __init__(self, url, key, *, timeout=30):
        self._http = httpx2.AsyncClient(transport=httpx2.AsyncHTTPTransport(), **_options(url, key, timeout))

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self._http.aclose()

    async def ask(self, user, query):
        return _result(await self._http.post("/chat", json={"user": user, "query": query}))["answer"]

    async def stream(self, user, query):
        """The answer, piece by piece."""
        body, finished = {"user": user, "query": query, "response_mode": "streaming"}, False
        async with self._http.stream("POST", "/chat", json=body) as response:
            if response.is_error:
                await response.aread()
                raise _error(response)
            try:
                async for line in response.aiter_lines():
                    match line.startswith("data:") and json.loads(line.removeprefix("data:")):
                        case {"event": "message", "answer": piece}:
                            yield piece
                        case {"event": "error", "error": error}:
                            raise EvoAIError(error)
                        case {"event": "message_end"}:
                            finished = True
            except httpx2.TransportError as error:
                raise IncompleteAnswer from error
        if not finished:
            raise IncompleteAnswer


def _options(url, key, timeout):
    return {"base_url": url, "headers": {"Authorization": f"Bearer {key}"}, "timeout": timeout}


def _result(response):
    if response.is_error:
        raise _error(response)
    return response.json()


def _error(response):
    try:
        return EvoAIError(response.json()["error"])
    except ValueError:  # a gateway's own page
        return EvoAIError({"code": f"http_{response.status_code}", "message": response.reason_phrase})
