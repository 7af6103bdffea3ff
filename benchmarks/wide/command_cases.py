"""The commands, and pytest's options. Each is a process of its own, so its time includes the start."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from zipfile import ZipFile

from benchmarks import large
from benchmarks.servers import Fake
from benchmarks.wide.feature_cases import sender
from benchmarks.workload import KNOWLEDGE
from mockserver.bundled import CONTRACTS

VARIABLES = {"EVOAI_KB_KEY": large.KEY, "EVOAI_AGENT_KEY": large.AGENT_KEY, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

SUITE = """
import os
import httpx
import pytest

@pytest.fixture
def api(mockserver, evoai):
    headers = {"Authorization": f"Bearer {evoai.kb_key}"}
    with httpx.Client(base_url=evoai.url, headers=headers, transport=mockserver.transport(httpx)) as client:
        yield client

def create(api, name):
    base = api.post("/knowledge-bases", json={"name": name}).raise_for_status().json()
    assert api.get(f"/knowledge-bases/{base['id']}").raise_for_status().json()["name"] == name

@pytest.mark.parametrize("number", range(int(os.environ["COUNT"])))
def test_short(api, number):
    create(api, f"Base {number}")

def test_long(api):
    for number in range(int(os.environ["COUNT"])):
        create(api, f"Base {number}")

@pytest.mark.mockserver(isolated=True)
@pytest.mark.parametrize("number", range(20))
def test_isolated(api, number):
    create(api, f"Base {number}")
"""

# With "each", every test has a sandbox of its own.
NODE_SUITE = """
import assert from "node:assert/strict";
import { test } from "node:test";
import { withSandbox } from "./sandbox.mjs";

async function create(url, name) {
  const headers = { Authorization: `Bearer ${process.env.EVOAI_KB_KEY}`, "Content-Type": "application/json" };
  const made = await fetch(`${url}/knowledge-bases`, { method: "POST", headers, body: JSON.stringify({ name }) });
  assert.equal(made.status, 201);
  const read = await fetch(`${url}/knowledge-bases/${(await made.json()).id}`, { headers });
  assert.equal(read.status, 200);
  assert.equal((await read.json()).name, name);
}

for (let number = 0; number < process.env.COUNT; number++) {
  const name = `Base ${number}`;
  const alone = withSandbox(({ evoai }) => create(evoai.url, name));
  test(name, process.argv[2] === "each" ? alone : () => create(process.env.EVOAI_URL, name));
}
"""


def program(name, *words, exits=0, cwd=None, **variables):
    def run():
        command = [Path(sys.executable).with_name(name), *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | VARIABLES | variables)
        if done.returncode != exits:
            raise RuntimeError(f"{name} {words} exited with {done.returncode}: {done.stdout[-2000:]}{done.stderr}")

    return run


def files(server, timed, scale):
    def serve(file):
        with Fake("--evoai-fixtures", file):
            pass

    fixtures = large.many_bases(large.objects(scale) // 5)
    as_json, as_yaml = server.write("evoai.json", fixtures), server.folder / "evoai.yaml"
    as_yaml.write_text(json.dumps(fixtures, ensure_ascii=False, indent=1), encoding="utf-8")
    timed("serve, from JSON", lambda: serve(as_json))
    timed("serve, from YAML", lambda: serve(as_yaml))
    timed("check", program("mockserver", "check", as_yaml))
    timed("bundle", program("mockserver", "bundle", as_json))
    timed("adopt", program("mockserver", "adopt", CONTRACTS / "evoai.yaml"))
    stream = server.folder / "stream.txt"
    stream.write_text(large.saved_stream(large.objects(scale) // 5))
    timed("adopt --events", program("mockserver", "adopt", CONTRACTS / "evoai.yaml", "--events", stream))
    timed("health", program("mockserver", "health", "--control-port", server.ports["admin"]))
    timed("init", program("mockserver", "init", tempfile.mkdtemp(dir=server.folder)))


def contracts(server, timed, scale):
    count = max(int(20 * scale), 2)
    old = server.write("old.json", large.contract_of_things(count))
    new = server.write("new.json", large.contract_of_things(count, is_new=True))
    things = [dict.fromkeys(large.words(12, number), "a") for number in range(count)] * 10
    calls = [("POST", f"http://app.invalid/things{at % count}", each, 200, each) for at, each in enumerate(things)]
    usage = server.write("things.har", large.browsers_file(calls))
    timed("diff", program("mockserver", "diff", old, new, exits=1))
    timed("diff --usage", program("mockserver", "diff", old, new, "--usage", usage, exits=1))
    old, new = (server.write(f"{is_new}.json", large.contract_of_branches(count, is_new)) for is_new in (False, True))
    timed("diff, of many oneOf branches", program("mockserver", "diff", old, new))
    padded = large.contract_with_speakers()
    things = large.contract_of_things(count)
    padded |= {"paths": padded["paths"] | things["paths"], "components": things["components"]}
    timed("adopt, of many other operations", program("mockserver", "adopt", server.write("padded.json", padded)))


def suites(server, timed, scale):
    folder, count = Path(tempfile.mkdtemp(dir=server.folder)), str(max(int(15 * scale), 1))
    (folder / "test_suite.py").write_text(SUITE)
    fixtures = server.write("project.json", large.many_bases(large.objects(scale) // 5))
    sidecar = ("--mockserver-url", f"http://127.0.0.1:{server.ports['admin']}")
    url = ("--evoai-url", f"http://127.0.0.1:{server.ports['evoai']}/v1", "--rate", 100_000)

    def pytest(*words):
        return program("pytest", "-p", "mockserver", "-q", *words, cwd=folder, COUNT=count)

    def replay(*words):
        return program("mockserver", "replay", "usage.har", *words, cwd=folder)

    timed("pytest", pytest("-k", "short or long"))
    timed("pytest --mockserver-record", pytest("-k", "short or long", "--mockserver-record", "usage.har"))
    timed("pytest --mockserver-explore, on many tests", pytest("-k", "short", "--mockserver-explore"))
    timed("pytest --mockserver-explore, on a long test", pytest("-k", "long", "--mockserver-explore"))
    timed("pytest --mockserver-explore-accept", pytest("-k", "short", "--mockserver-explore-accept"))
    own_data = ("-o", f"mockserver_evoai_fixtures={fixtures}")
    timed("pytest, 20 isolated tests on a sidecar", pytest("-k", "isolated", *own_data, *sidecar))
    timed("replay --dry-run", replay("--dry-run"))
    timed("replay, on the fake", replay())
    timed("replay --save, on a URL", replay(*url, "--allow-writes", "--save", "real.har"))


def other_languages(server, timed, scale):
    folder, count = Path(tempfile.mkdtemp(dir=server.folder)), str(max(int(15 * scale), 1))
    (folder / "suite.mjs").write_text(NODE_SUITE)
    shutil.copy(Path(__file__).parents[2] / "examples" / "node" / "sandbox.mjs", folder)

    def run(*flags, sandboxes="one"):
        return program("mockserver", "run", *flags, "--", "node", "suite.mjs", sandboxes, cwd=folder, COUNT=count)

    reports = ("--record", "usage.har", "--coverage", "coverage.json", "--junit", "run.xml", "--json", "run.json")
    timed("run", run())
    timed("run, with a sandbox for each test", run(sandboxes="each"))
    timed("run, with every report", run(*reports, sandboxes="each"))
    timed("run --explore", run("--explore"))
    timed("run --explore --jobs 2, with a sandbox for each test", run("--explore", "--jobs", 2, sandboxes="each"))


def a_browsers_session(server, timed, scale):
    calls = []
    with sender(f"http://127.0.0.1:{server.ports['evoai']}/v1", KNOWLEDGE) as send:
        for number in range(max(int(30 * scale), 1)):
            new, url = {"name": f"Base {number}"}, "https://evoai.invalid/v1/knowledge-bases"
            base = json.loads(send("POST", "/knowledge-bases", new))
            calls += [("POST", url, new, 201, base), ("GET", f"{url}/{base['id']}", None, 200, base)]
            calls += [("GET", f"https://cdn.invalid/{number}/{each}.js", None, 200, "x" * 2000) for each in range(10)]
    file = server.write("browser.har", large.browsers_file(calls))
    timed("replay, of a browser's file", program("mockserver", "replay", file))
    parts = [large.browsers_file(calls[start : start + 12]) for start in range(0, len(calls), 12)]
    files = [server.write(f"sessions/{number}.har", part) for number, part in enumerate(parts)]
    timed("replay, of a folder of small files", program("mockserver", "replay", files[0].parent))
    attached = large.browsers_file(calls)
    with ZipFile(archive := server.folder / "playwright.zip", "w") as packed:
        for number, entry in enumerate(attached["log"]["entries"]):
            content = entry["response"]["content"]
            content["_file"] = f"{number}.json"
            packed.writestr(content["_file"], content.pop("text"))
        packed.writestr("har.har", json.dumps(attached))
    timed("replay, of Playwright's attached bodies", program("mockserver", "replay", archive))


def conformance(server, timed, scale):
    """The account grows, and the run should not."""
    with Fake("--evoai-fixtures", server.write("account.json", large.many_bases(large.objects(scale) // 5))) as account:
        url = ("--evoai-url", f"http://127.0.0.1:{account.ports['evoai']}/v1", "--rate", 100_000)
        only = ("--only", "listKnowledgeBases", "--only", "getKnowledgeBase")
        timed("conform, on two operations", program("mockserver", "conform", *url, *only, "--seed", 1))
        writes = ("--only", "createKnowledgeBase", "--allow-writes", "--examples", 5)
        timed("conform, with writes and their clean-up", program("mockserver", "conform", *url, *writes, "--seed", 1))


CASES = (files, contracts, suites, other_languages, a_browsers_session, conformance)
