"""Arranging data and watching requests through a Python handle."""

from contextlib import closing
from urllib.parse import urlsplit

from benchmarks import large
from benchmarks.measuring import Client
from benchmarks.workload import KNOWLEDGE


def arranging(sandbox, timed, scale):
    evoai, jevalan = sandbox.evoai, sandbox.jevalan
    fixtures, flow = large.many_bases(large.objects(scale)), large.long_flow(max(int(20 * scale), 2))
    text = large.text(int(1.5 * 2**20 * scale))
    timed("use_fixtures", lambda: sandbox.use_fixtures(evoai=fixtures))
    snapshot = timed("snapshot", sandbox.snapshot)
    timed("restore", lambda: sandbox.restore(snapshot))
    timed("reset after that", sandbox.reset)
    timed("a key", lambda: evoai.kb_key)
    timed("add_workspace", lambda: evoai.add_workspace("other"))
    timed("add_agent", lambda: evoai.add_agent("A"))
    timed("add_knowledge_base", lambda: evoai.add_knowledge_base("Mine"))
    timed("add_document", lambda: evoai.add_document("Mine", "a.md", text))
    timed("add_conversation", lambda: evoai.add_conversation("anna", [{"query": "a", "answer": "b"}]))
    timed("set_api, set_plan, set_indexing", lambda: (evoai.set_api(True), evoai.set_plan(), evoai.set_indexing()))
    timed("clock", lambda: (sandbox.clock.advance(1), sandbox.clock.now()))
    timed("add_flow", lambda: jevalan.add_flow("long", flow))
    timed("remove_flow", lambda: jevalan.remove_flow("long"))
    timed("require_token, take_down", lambda: (jevalan.require_token("t"), jevalan.take_down("ollama", optional=True)))
    timed("received", lambda: jevalan.received("ollama"))
    timed("verify", sandbox.verify)
    timed("script replies and an answer", lambda: (evoai.reply("a"), jevalan.reply("ollama"), jevalan.answer("q", 1)))


def watching(sandbox, timed, scale):
    evoai, address = sandbox.evoai, urlsplit(sandbox.evoai.url)
    with closing(Client(address.port)) as client:
        for number in range(int(1000 * scale)):
            client.send("POST", f"{address.path}/tags", {"name": str(number)}, KNOWLEDGE)
    timed("calls", evoai.calls)
    timed("latest", sandbox.journal.latest)
    timed("assert_called on a field", lambda: evoai.assert_called("createTag", times=1, json={"name": "0"}))
    timed("wait_for", lambda: evoai.wait_for("createTag", json={"name": "0"}))
    fault = timed("fail", lambda: evoai.fail(500, on="POST /v1/chat"))
    timed("read, release and remove a fault", lambda: (fault.fired, fault.release(), fault.remove()))
    timed("disconnect", evoai.disconnect)
    timed("coverage", sandbox.coverage)
    others = timed("create all the sandboxes", lambda: [sandbox.new_sandbox() for _ in range(int(100 * scale))])
    with closing(Client(urlsplit(sandbox.control_url).port)) as client:
        for path in ("/health", "/sandboxes", "/contracts/control", "/"):
            timed(f"GET {path}", lambda path=path: client.send("GET", path))
        for path in ("summary", "faults", "journal"):
            timed(f"GET {path}", lambda path=path: client.send("GET", f"/sandboxes/default/{path}"))
    timed("remove all the sandboxes", lambda: [other.remove() for other in others])


CASES = (arranging, watching)
