"""Every operation of both services over a socket. `timed(name, action)` runs one, and gives its result."""

import json
from contextlib import ExitStack, closing
from functools import partial
from urllib.parse import quote

from websockets.sync.client import connect

from benchmarks import large
from benchmarks.measuring import Client
from benchmarks.workload import AGENT, KNOWLEDGE

CHAT = {"query": "Расскажи про ловеки и балоне", "user": "anna"}


def caller(server, timed, service, headers=None):
    client = Client(server.ports[service])

    def call(name, method, path, body=None, more=None):
        body = body if body is None or isinstance(body, bytes) else json.dumps(body, ensure_ascii=False).encode()
        send = partial(client.send, method, path, body, (headers or {}) | (more or {}))
        reply = timed(name, send) if name else send()
        return json.loads(reply) if reply.startswith(b"{") else reply

    return call


def bases(server, sandbox, timed, scale):
    sandbox.use_fixtures(evoai=large.many_bases(large.objects(scale)))
    call, root = caller(server, timed, "evoai", KNOWLEDGE), "/v1/knowledge-bases"
    base = f"{root}/" + call("list bases", "GET", root)["items"][0]["id"]
    tag = "/tags/" + call("list tags", "GET", "/v1/tags")["items"][0]["id"]
    call("list bases by keyword", "GET", f"{root}?keyword={quote('лове')}")
    call("list bases by tag", "GET", f"{root}?tag_id={tag[6:]}")
    call("create a base (the first write)", "POST", root, {"name": "A"})
    call("read a base", "GET", base)
    call("change a base", "PATCH", base, {"name": "B"})
    call("create a tag", "POST", "/v1/tags", {"name": "new"})
    call("detach a tag", "DELETE", base + tag)
    call("attach a tag", "PUT", base + tag)
    call("rename a tag that every base has", "PATCH", f"/v1{tag}", {"name": "renamed"})
    call("delete a tag that every base has", "DELETE", f"/v1{tag}")
    call("delete a base", "DELETE", base)


def documents(server, sandbox, timed, scale):
    sandbox.use_fixtures(evoai=large.many_documents(large.objects(scale)))
    call, agent = caller(server, timed, "evoai", KNOWLEDGE), caller(server, timed, "evoai", AGENT)
    base = "/v1/knowledge-bases/" + call(None, "GET", "/v1/knowledge-bases")["items"][0]["id"]
    document = f"{base}/documents/" + call("list documents", "GET", f"{base}/documents")["items"][0]["id"]
    call("list documents by status", "GET", f"{base}/documents?status=completed")
    agent("chat over all the documents", "POST", "/v1/chat", CHAT)
    call("read a document", "GET", document)
    call("change a document", "PATCH", document, {"text": "Новый текст"})
    call("delete a document", "DELETE", document)
    call("delete a base with all the documents", "DELETE", base)


def chunks(server, sandbox, timed, scale):
    sandbox.use_fixtures(evoai=large.many_chunks(large.objects(scale)))
    call = caller(server, timed, "evoai", KNOWLEDGE)
    base = "/v1/knowledge-bases/" + call(None, "GET", "/v1/knowledge-bases")["items"][0]["id"]
    root = f"{base}/documents/{call(None, 'GET', f'{base}/documents')['items'][0]['id']}/chunks"
    chunk = f"{root}/" + call("list chunks", "GET", root)["items"][0]["id"]
    call("list chunks by keyword", "GET", f"{root}?keyword={quote('лове')}")
    call("add a chunk (the first write)", "POST", root, {"content": "Ещё"})
    call("read a chunk", "GET", chunk)
    call("change a chunk", "PATCH", chunk, {"content": "Другое"})
    call("delete a chunk", "DELETE", chunk)


def uploads(server, sandbox, timed, scale):
    sandbox.use_fixtures()
    call, agent = caller(server, timed, "evoai", KNOWLEDGE), caller(server, timed, "evoai", AGENT)
    text = large.text(int(1.5 * 2**20 * scale))
    agent("upload an attachment", "POST", "/v1/files", *large.form("a.pdf", text.encode(), user="anna"))
    base = "/v1/knowledge-bases/" + call(None, "POST", "/v1/knowledge-bases", {"name": "A"})["id"]
    call("upload a document", "POST", f"{base}/documents/file", *large.form("a.md", text.encode()))
    call("the next request, which indexes it", "GET", base)
    agent("chat over that document", "POST", "/v1/chat", CHAT)
    call("add a document from text", "POST", f"{base}/documents/text", {"name": "a", "text": text})


def conversations(server, sandbox, timed, scale):
    sandbox.use_fixtures(evoai=large.many_conversations(large.objects(scale)))
    call = caller(server, timed, "evoai", AGENT)
    path = "/v1/conversations/" + call("list conversations", "GET", "/v1/conversations?user=anna")["items"][0]["id"]
    call("read the agent", "GET", "/v1/agent")
    call("read a conversation", "GET", f"{path}?user=anna")
    call("rename a conversation (the first write)", "PATCH", path, {"user": "anna", "name": "A"})
    call("chat, streamed", "POST", "/v1/chat", CHAT | {"response_mode": "streaming"})


def previous_version(server, sandbox, timed, scale):
    sandbox.use_fixtures()
    call, file = (
        caller(server, timed, "evoai", AGENT),
        large.form("a.pdf", bytes(int(1.5 * 2**20 * scale)), user="anna"),
    )
    call("upload, previous version", "POST", "/v1/files/upload", *file)
    call("chat, previous version", "POST", "/v1/chat-messages", CHAT)


def messages(server, sandbox, timed, scale):
    sandbox.use_fixtures(evoai=large.many_messages(large.objects(scale)))
    call = caller(server, timed, "evoai", AGENT)
    path = "/v1/conversations/" + call(None, "GET", "/v1/conversations?user=anna")["items"][0]["id"]
    message = call("list messages", "GET", f"{path}/messages?user=anna")["items"][0]["id"]
    call("list feedback", "GET", "/v1/feedbacks")
    call(
        "set feedback (the first write)", "PUT", f"/v1/messages/{message}/feedback", {"user": "anna", "rating": "like"}
    )
    call("delete feedback", "DELETE", f"/v1/messages/{message}/feedback?user=anna")
    call("stop a message", "POST", f"/v1/chat/{message}/stop", {"user": "anna"})
    call("delete a conversation with all the messages", "DELETE", f"{path}?user=anna")


def speakers(server, sandbox, timed, scale):
    """It needs a server with `large.contract_with_speakers`."""
    fixtures, dialog = large.many_messages(large.objects(scale)), "11111111-1111-4111-8111-111111111111"
    fixtures["workspaces"][0]["agents"][0]["conversations"][0]["id"] = dialog
    sandbox.use_fixtures(evoai=fixtures)
    call, path = caller(server, timed, "evoai", AGENT), f"/v1/dialogs/{dialog}/messages?user=anna"
    cursor = call("list messages by speaker", "GET", path)["next_cursor"]
    call("list messages by speaker, the next page", "GET", f"{path}&cursor={cursor}")
    bases = [{"caption": word, "visibility": "private"} for word in large.words(large.objects(scale))]
    fixtures = large.evoai_fixtures(datasets=bases)
    timed("fixtures in the vendor's names", lambda: sandbox.use_fixtures(evoai=fixtures))
    call = caller(server, timed, "evoai", KNOWLEDGE)
    call("list bases by a field that the model lacks", "GET", "/v1/datasets?visibility=private")


def streams(server, sandbox, timed, scale):
    sandbox.use_fixtures()
    body = json.dumps(CHAT | {"response_mode": "streaming"})
    with ExitStack() as stack:

        def open_all():
            sandbox.evoai.fail("stream_stall", on="sendMessage", after_frames=1)
            for _ in range(int(50 * scale)):
                connection = stack.enter_context(closing(Client(server.ports["evoai"]))).connection
                connection.request("POST", "/v1/chat", body, AGENT | {"Content-Type": "application/json"})
                connection.getresponse().readline()

        timed("open all the streams", open_all)
        caller(server, timed, "evoai", AGENT)("chat beside the open streams", "POST", "/v1/chat", CHAT)
        timed("reset with the streams open", lambda: (sandbox.reset(), sandbox.verify()))


def jevalan(server, sandbox, timed, scale):
    sandbox.use_fixtures()
    flow, state = large.long_flow(max(int(20 * scale), 2)), {"n": 7, "text": large.text(int(2000 * scale))}
    sandbox.jevalan.add_flow("long", flow)
    sandbox.jevalan.add_capability("long.run", large.capability("long"))
    call = caller(server, timed, "jevalan")
    questions = {f"q{number}": {"type": "noul", "instructions": "?"} for number in range(max(int(6 * scale), 1))}
    hub = {"protocol_version": "jev-hub/0.1", "request_id": "1", "capability": "long.run", "capability_version": "1"}
    for path in ("/healthz", "/v1/flows", "/v1/hub/capabilities", "/.well-known/jev-hub.json"):
        call(f"GET {path}", "GET", path)
    for path in ("/v1/systemone", "/typesafe/v1/systemone"):
        call(f"POST {path}", "POST", path, {"model": "m", "state": state, "questions": questions})
    call("decide", "POST", "/v1/decide/long", {"state": state})
    call("hub", "POST", "/v1/hub", hub | {"input": state})
    call("validate", "POST", "/v1/flows/validate", {"flow": "x", "yaml": flow})
    call("draft", "POST", "/v1/flows/draft/run", {"flow": "x", "yaml": flow, "input": state, "transport": "record"})
    with ExitStack() as stack:
        url = f"ws://127.0.0.1:{server.ports['jevalan']}/events"
        subscribers = [stack.enter_context(connect(url, proxy=None, max_queue=None)) for _ in range(50)]

        def until(kind):
            for subscriber in subscribers:
                while f'"type":"{kind}"' not in subscriber.recv(60):
                    pass

        until("CAPABILITY_LOADED")
        decide = partial(call, None, "POST", "/v1/decide/long", {"state": state})
        timed("decide, until 50 subscribers have every event", lambda: (decide(), until("DECISION_MADE")))


EVOAI_CASES = (bases, documents, chunks, uploads, conversations, messages, streams)
CASES = (*EVOAI_CASES, previous_version, jevalan)
