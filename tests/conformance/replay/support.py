"""The account that stands for a user's real one, and ways to make and cut recordings."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from mockserver.har.reading import read_har
from mockserver.har.writing import har_text
from tests.conformance.support import someones, with_defect
from tests.support import ROOT, environment

KEYS = {"EVOAI_AGENT_KEY": "agent-of-acme", "EVOAI_KB_KEY": "knowledge-of-acme", "JEVALAN_TOKEN": "daemon-of-acme"}
EVERYTHING = ("--allow-writes", "--allow-chat", "--allow-models")

# It has the names and the users that the tests use, so a run that forgot a suffix would meet them.
OTHER_ACCOUNT = {
    "version": 1,
    "workspaces": [
        {
            "name": "acme",
            "knowledge_keys": [KEYS["EVOAI_KB_KEY"]],
            "tags": [{"name": "Поддержка"}],
            "agents": [
                {
                    "name": "Acme",
                    "keys": [KEYS["EVOAI_AGENT_KEY"]],
                    "inputs": [{"variable": "language", "label": "Language"}],
                    "replies": [{"answer": "Words that no test has ever seen, and many more of them."}],
                    "conversations": [
                        {
                            "user": user,
                            "messages": [{"query": "Hi", "answer": "Hello", "feedback": {"rating": "dislike"}}],
                        }
                        for user in ("anna", "demo")
                    ],
                }
            ],
            "knowledge_bases": [
                {"name": "Prices", "tags": ["Поддержка"], "documents": [{"name": "a", "text": "Как оформить возврат"}]},
                {"name": "FAQ"},
            ],
        }
    ],
}


_read_once = cache(read_har)


def record(path, *arguments):
    words = [sys.executable, "-m", "pytest", "-p", "no:randomly", "-p", "no:cacheprovider", *map(str, arguments)]
    variables = environment(PYTEST_ADDOPTS="")
    done = subprocess.run(
        [*words, "--mockserver-record", path], cwd=ROOT, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return path


def only(usage, folder, *tests):
    """A copy of the recording with these tests alone."""
    recording = _read_once(usage)
    pages = [page for page in recording.pages if page.title.rpartition("::")[2] in tests]
    assert len(pages) == len(tests)
    path = folder / "part.har"
    path.write_text(har_text(replace(recording, pages=pages)), encoding="utf-8")
    return path


def urls(server):
    return "--evoai-url", server.evoai.url, "--jevalan-url", server.jevalan.url


@contextmanager
def relayed(server, service, defect):
    """The flag and the URL of a relay to one of the server's services."""
    with with_defect(someones(service, getattr(server, service).url, {}, {}), defect) as relay:
        yield f"--{service}-url", relay.root + relay.dialect.base_path
