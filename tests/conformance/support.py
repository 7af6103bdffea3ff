"""A proxy in which a test plants a defect, and ways to run checks through it."""

import json
import re
import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from mockserver.conformance.client import Client
from mockserver.conformance.gate import Gate
from mockserver.conformance.run import Options, conform
from mockserver.services import DEFINITIONS

PROFILES = {name: definition.part("conformance.profile", "PROFILE") for name, definition in DEFINITIONS.items()}


@cache
def dialect(service):
    return PROFILES[service].dialect({}, print)


def own_fake(sandbox, service):
    return PROFILES[service].arrange(getattr(sandbox, service), dialect(service))


def someones(service, url, keys, permissions):
    allowed = {name for name, is_allowed in permissions.items() if is_allowed}
    return PROFILES[service].target(url, dialect(service), keys, permissions=allowed)


def someones_evoai(evoai, **permissions):
    return someones("evoai", evoai.url, {"EVOAI_AGENT_KEY": evoai.agent_key, "EVOAI_KB_KEY": evoai.kb_key}, permissions)


def someones_jevalan(jevalan, **permissions):
    return someones("jevalan", jevalan.url, {}, permissions)


def run(target, *only, seed=1):
    return conform(PROFILES, [target], Options(seed, examples=2, only=only))


def failures(report):
    return {(result.name, finding.check) for result in report.results for finding in result.findings}


@contextmanager
def client_of(target):
    with closing(Gate(PROFILES[target.service].guard(target))) as gate:
        yield Client(gate, seed=1)


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: dict
    body: bytes


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    headers: dict

    @property
    def data(self):
        return json.loads(self.body)

    def having(self, data):
        return replace(self, body=json.dumps(data).encode())


@contextmanager
def with_defect(target, defect):
    """`defect(request, send)` stands between the run and the fake, and gives the reply, or None to hang up."""
    upstream = urlsplit(target.root)

    def send(request):
        with closing(HTTPConnection(upstream.netloc)) as connection:
            connection.request(request.method, upstream.path + request.path, request.body, request.headers)
            reply = connection.getresponse()
            headers = {name: value for name, value in reply.getheaders() if name in ("content-type", "allow")}
            return Reply(reply.status, reply.read(), headers)

    class Handler(BaseHTTPRequestHandler):
        def __getattr__(self, name):
            if name.startswith("do_"):
                return self.relay
            raise AttributeError(name)

        def relay(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {name: value for name, value in self.headers.items() if name not in ("Content-Length", "Host")}
            reply = defect(Request(self.command, self.path, headers, body), send)
            if reply is None:
                return
            self.protocol_version = "HTTP/1.1"
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.send_header("connection", "close")
            self.end_headers()
            self.wfile.write(reply.body)

        def handle(self):
            with suppress(ConnectionError):  # an interrupted run does not wait for its reply
                super().handle()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.002,), daemon=True).start()
        try:
            yield replace(target, root=f"http://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()


def cut_short(reply, length):
    return Reply(reply.status, reply.body[:length], reply.headers | {"content-length": str(len(reply.body))})


def on_reply(pattern, change):
    """Changes the replies whose "METHOD path STATUS" matches."""

    def defect(request, send):
        reply = send(request)
        return change(reply) if re.search(pattern, f"{request.method} {request.path} {reply.status}") else reply

    return defect


def rewrite(old, new):
    return on_reply("", lambda reply: replace(reply, body=re.sub(old, new, reply.body)))


def account_data(sandbox):
    """Without what was spent, uploaded files, which no route deletes, and the marks that deleted items leave."""
    workspaces = sandbox.snapshot()["evoai"]["workspaces"]
    for workspace in workspaces:
        workspace.pop("spent_in_all", None)
    for agent in (agent for workspace in workspaces for agent in workspace.get("agents", ())):
        agent.pop("files", None)
        agent["conversations"] = [each for each in agent.get("conversations", ()) if not each.get("deleted")]
    return workspaces
