"""The fake and its peers as processes on loopback. Each peer is given its cheapest way to do the same job."""

import json
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.measuring import Client
from benchmarks.workload import peers_stubs, stubs

HERE = Path(__file__).parent
MODULES = HERE / "peers/node_modules"
JSON = {"Content-Type": "application/json"}


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Server:
    """Entering starts the process, and waits for a 200 from both services."""

    reset = None  # the request that a test starts with, sent to `ports["admin"]`
    probes = ("page of 20", "flows")

    def __init__(self, *arguments, core=None):
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        self.ports = dict(zip(("evoai", "jevalan", "admin"), free_ports(3), strict=True))
        pinned = [] if core is None else ["taskset", "--cpu-list", core]
        self._command = list(map(str, [*pinned, *self.command(), *arguments]))

    def __enter__(self):
        output = {"stdout": subprocess.DEVNULL, "stderr": None if isinstance(self, Fake) else subprocess.DEVNULL}
        self.process = subprocess.Popen(self._command, cwd=self.folder, **output)
        try:
            self.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
        self._folder.cleanup()

    def wait_until_ready(self):
        for stub in map(stubs().get, self.probes):
            self.poll(self.ports[stub.service], stub.target, stub.headers)

    def poll(self, port, target, headers=None):
        while self.process.poll() is None:
            try:
                with closing(Client(port)) as client:
                    return client.send("GET", target, None, headers)
            except ConnectionError:
                time.sleep(0.005)
        raise RuntimeError(f"{self.name} exited with {self.process.returncode}")

    def write(self, name, data):
        file = self.folder / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps(data))
        return file

    def on_one_port(self, *names):
        self.ports |= dict.fromkeys(names, self.ports["evoai"])
        return self.ports["evoai"]


class Fake(Server):
    name = "mockserver"
    reset = ("POST", "/sandboxes/default/reset")

    def command(self):
        flags = [f"--{name.replace('admin', 'control')}-port={port}" for name, port in self.ports.items()]
        return [Path(sys.executable).with_name("mockserver"), "serve", "--quiet", *flags]


class Bare(Server):
    name = "bare uvicorn"
    program = "bare.py"

    def command(self):
        replies = [(stub.method, stub.path, stub.status, stub.reply.decode()) for stub in peers_stubs()]
        return [
            sys.executable,
            HERE / self.program,
            self.on_one_port("jevalan", "admin"),
            self.write("replies.json", replies),
        ]


class Floor(Bare):
    name = "the floor"
    program = "floor.py"


class WireMock(Server):
    name = "WireMock"
    reset = ("POST", "/__admin/reset")

    def command(self):
        mappings = [
            {
                "request": {"method": stub.method, "url": stub.target},
                "response": {"status": stub.status, "headers": JSON, "body": stub.reply.decode()},
            }
            for stub in peers_stubs()
        ]
        self.write("mappings/stubs.json", {"mappings": mappings})
        jar, port = next(MODULES.glob("wiremock/build/*.jar")), self.on_one_port("jevalan", "admin")
        return ["java", "-jar", jar, "--port", port, "--bind-address", "127.0.0.1", "--disable-banner"]


class WireMockWithoutJournal(WireMock):
    name = "WireMock, journal off"

    def command(self):
        return [*super().command(), "--no-request-journal"]


class Mountebank(Server):
    name = "mountebank"

    def command(self):
        port = self.on_one_port("jevalan")
        self.reset = ("DELETE", f"/imposters/{port}/savedRequests")
        rules = [
            {
                "predicates": [{"equals": {"method": stub.method, "path": stub.path}}],
                "responses": [
                    {
                        "is": {
                            "statusCode": stub.status,
                            # It closes each connection unless told otherwise.
                            "headers": JSON | {"Connection": "keep-alive"},
                            "body": stub.reply.decode(),
                        }
                    }
                ],
            }
            for stub in stubs().values()
        ]
        imposter = {"port": port, "host": "127.0.0.1", "protocol": "http", "recordRequests": True, "stubs": rules}
        config = self.write("imposters.json", {"imposters": [imposter]})
        flags = ["--host", "127.0.0.1", "--configfile", config, "--noParse", "--nologfile", "--loglevel", "error"]
        return ["node", MODULES / "mountebank/bin/mb", "--port", self.ports["admin"], *flags]


class Prism(Server):
    name = "Prism"

    def command(self):
        paths = {}
        for stub in stubs().values():
            content = {"content": {"application/json": {"example": json.loads(stub.reply)}}} if stub.reply else {}
            responses = {str(stub.status): {"description": "", **content}}
            body = {"requestBody": {"content": {"application/json": {}}}} if stub.body else {}
            paths.setdefault(stub.path, {})[stub.method.lower()] = {"responses": responses, **body}
        contract = self.write(
            "contract.json", {"openapi": "3.0.3", "info": {"title": "", "version": "1"}, "paths": paths}
        )
        flags = ["--host", "127.0.0.1", "--port", self.on_one_port("jevalan"), "--verboseLevel", "silent"]
        return ["node", MODULES / "@stoplight/prism-cli/dist/index.js", "mock", contract, *flags]


def contenders(options):
    return [Fake, Floor, Bare, *([WireMock, WireMockWithoutJournal, Mountebank, Prism] if options.peers else [])]
