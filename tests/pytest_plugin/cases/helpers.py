"""A small client for the cases."""

import json
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager

OWN_DATA = {"workspaces": [{"name": "own", "knowledge_keys": ["own-key"], "knowledge_bases": [{"name": "Own"}]}]}

_opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def send(url, key=None, body=None):
    headers = {"Content-Type": "application/json", **({"Authorization": f"Bearer {key}"} if key else {})}
    request = urllib.request.Request(url, None if body is None else json.dumps(body).encode(), headers)
    try:
        response = _opener.open(request)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return json.loads(response.read() or "null")


def get(evoai, path, key=None):
    return send(evoai.url + path, key or evoai.kb_key)


def create(evoai, name):
    return send(f"{evoai.url}/knowledge-bases", evoai.kb_key, {"name": name})["id"]


def ask(evoai, query="Hello"):
    return send(f"{evoai.url}/chat", evoai.agent_key, {"query": query, "user": "anna"})["answer"]


def names(evoai):
    return sorted(base.name for base in evoai.knowledge_bases())


def added(evoai):
    """The bases that are not among the bundled ones."""
    return [name for name in names(evoai) if name.isascii() and name not in ("FAQ", "Handbook")]


@contextmanager
def polling(url, key):
    stop = threading.Event()

    def poll():
        while not stop.wait(0.002):
            try:
                send(url, key)
            except OSError:  # a reset drops requests in flight
                continue

    thread = threading.Thread(target=poll, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
