"""Run as a process, because an audit hook cannot be removed. Arguments: a file and a URL that must stay untouched."""

import http.client
import json
import sys
from functools import partial

from mockserver import MockServer, MockServerError

secret = sys.argv[1]
with MockServer(strict=False) as server:
    client = http.client.HTTPConnection(server.jevalan.url[7:])
    client.connect()
    seen = []
    watched = ("socket.connect", "socket.getaddrinfo", "subprocess.Popen", "os.exec", "os.posix_spawn", "os.system")
    sys.addaudithook(
        lambda event, args: (event in watched or (event == "open" and secret in str(args[0]))) and seen.append(event)
    )

    def post(path, body):
        client.request("POST", path, json.dumps(body))
        return json.load(client.getresponse())

    def refused(action):
        try:
            action()
        except MockServerError:
            return True

    def capability(name, **fields):
        manifest = {
            "manifest_version": "2",
            "namespace": "n",
            "version": "1",
            "input_schema": {},
            "decision_schema": {},
        }
        provider = {"id": name[2:], "http": {"url": sys.argv[2]}}
        server.jevalan.add_capability(name, manifest | {"provider": provider, "defaults": {"deadline_ms": 9}} | fields)
        return post(
            "/v1/hub",
            {
                "protocol_version": "jev-hub/0.1",
                "request_id": "1",
                "capability": name,
                "capability_version": "1",
                "input": {},
            },
        )

    for fixtures in ({"root": secret}, {"daemon": secret}, {"daemon": {"flows_dir": secret}}, {"forward": ["ollama"]}):
        assert refused(partial(server.use_fixtures, jevalan=fixtures))
    server.use_fixtures(jevalan={"daemon": {"hub": {"allow_exec": True}, "backends": {"ollama": {"url": sys.argv[2]}}}})
    assert "answers" in post(
        "/v1/systemone", {"model": "m", "state": "a", "questions": {"q": {"type": "noul", "instructions": "?"}}}
    )
    assert capability("a.http")["provider"]["id"] == "http"
    assert (
        capability("a.exec", provider={"id": "exec", "exec": {"command": ["touch", secret + ".ran"]}})["provider"]["id"]
        == "exec"
    )
    for schema in ({"$file": secret}, {"$ref": "file://" + secret}, {"$ref": sys.argv[2]}):
        assert refused(partial(capability, "a.ref", input_schema=schema))
    client.close()
print(seen)
