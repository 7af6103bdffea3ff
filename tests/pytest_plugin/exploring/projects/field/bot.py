"""A correct client, and subclasses that each have one mistake of a kind that real clients have had."""

import codecs
import json
import re
import time

import requests


class BotError(Exception):
    pass


class Bot:
    timeout = 30
    polls = range(120)

    def __init__(self, evoai):
        self.url, self.agent_key, self.kb_key = evoai.url, evoai.agent_key, evoai.kb_key
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["User-Agent"] = type(self).__name__

    def send(self, method, path, key, **options):
        for attempt in range(3):
            headers = {"Authorization": f"Bearer {key}"}
            response = self.session.request(method, self.url + path, headers=headers, timeout=self.timeout, **options)
            if not self.is_worth_retrying(response):
                break
            self.pause(response, attempt)
        response.raise_for_status()
        return response

    def is_worth_retrying(self, response):
        return response.status_code == 429 and response.json()["error"]["code"] == "rate_limited"

    def pause(self, response, attempt):
        time.sleep(float(response.headers.get("Retry-After", 2**attempt)))

    def ask(self, query, **more):
        body = {"query": query, "user": "demo", "response_mode": "streaming", **more}
        with self.send("POST", "/chat", self.agent_key, json=body, stream=True) as response:
            events = [event for line in self.lines(response) if (event := self.event(line))]
        if not events or events[-1]["event"] != "message_end":
            raise BotError("the answer broke off")
        return "".join(each["answer"] for each in events if each["event"] == "message")

    def text(self, response):
        return "".join(codecs.iterdecode(response.iter_content(None), "utf-8"))

    def lines(self, response):
        return re.split(r"\r\n|\r|\n", self.text(response))

    def event(self, line):
        return json.loads(line[5:]) if line.startswith("data:") else None

    def index(self, base):
        path = f"/knowledge-bases/{base}/documents"
        document = self.send("POST", f"{path}/text", self.kb_key, json={"name": "a", "text": "b"}).json()
        for _ in self.polls:
            status = self.send("GET", f"{path}/{document['id']}", self.kb_key).json()["indexing_status"]
            if status == "completed":
                return True
            if status == "error":
                break
            time.sleep(1)
        raise BotError("it was not indexed")

    def page(self, **query):
        return self.send("GET", "/knowledge-bases", self.kb_key, params=query).json()

    def bases(self):
        pages = [self.page(page=1, limit=100)]
        while pages[-1]["has_more"]:
            pages.append(self.page(page=len(pages) + 1, limit=100))
        return [item["name"] for page in pages for item in page["items"]]


class TakesEveryLineForData(Bot):
    def event(self, line):
        return json.loads(line[5:]) if line and not line.startswith(":") else None


class DecodesEachChunk(Bot):
    def text(self, response):
        return "".join(chunk.decode() for chunk in response.iter_content(None))


class ReplacesBadBytes(Bot):
    def text(self, response):
        return "".join(chunk.decode(errors="replace") for chunk in response.iter_content(None))


class StripsThePrefixEverywhere(Bot):
    def event(self, line):
        return json.loads(line.replace("data: ", "")) if line.startswith("data:") else None


class UnescapesByHand(Bot):
    def ask(self, query):
        return super().ask(query).replace("\\n", "\n")


class SplitsByLines(Bot):
    def lines(self, response):
        return self.text(response).splitlines()


class HasALineLimit(Bot):
    def event(self, line):
        return super().event(line[:65536])


class NeedsLf(Bot):
    def lines(self, response):
        return self.text(response).split("\n\n")


class TrustsTheCharset(Bot):
    def lines(self, response):
        text = response.content.decode(response.encoding).replace("\u2028", " ")
        return text.splitlines()


class RetriesALostConversation(Bot):
    def is_worth_retrying(self, response):
        return response.status_code == 404 or super().is_worth_retrying(response)


class PollsForEver(Bot):
    polls = range(10**9)


class HasNoTimeout(Bot):
    timeout = None


class NeverPauses(Bot):
    def pause(self, response, attempt):
        return


class IgnoresRetryAfter(Bot):
    def pause(self, response, attempt):
        time.sleep(0.5)


class FallsBackToOnePage(Bot):
    def bases(self):
        try:
            return super().bases()
        except requests.ConnectionError:
            return [item["name"] for item in self.page()["items"]]
