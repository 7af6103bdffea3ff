"""The least that a server can cost: canned bytes on the fake's own wire. Arguments: a port, and a file of replies."""

import asyncio
import json
import sys
import time
from functools import partial
from types import SimpleNamespace

# As `mockserver serve` does, to save importing uvicorn's command line.
sys.modules["uvicorn.main"] = SimpleNamespace(Server=None, main=None, run=None)

import uvloop  # noqa: E402

from mockserver.wire.protocol import HttpProtocol  # noqa: E402
from mockserver.wire.reply import JSON_TYPE, Reply  # noqa: E402

with open(sys.argv[2], encoding="utf-8") as file:
    REPLIES = {
        (method, path): Reply(status, text.encode(), JSON_TYPE) for method, path, status, text in json.load(file)
    }


async def answer(wire):
    method = wire.scope["method"]
    if method != "GET":
        await wire.read_body(0, 2**24)
    await wire.send_whole(REPLIES[method, wire.scope["path"]], time.time())


async def serve():
    protocol = partial(HttpProtocol, answer, set(), lambda: None)
    server = await asyncio.get_running_loop().create_server(protocol, "127.0.0.1", int(sys.argv[1]))
    await server.serve_forever()


uvloop.run(serve())
