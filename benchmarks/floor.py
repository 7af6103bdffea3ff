"""The least that a server can cost: canned bytes on the fake's own wire. Arguments: a port, and a file of replies."""

import asyncio
import json
import sys
import time
from functools import partial

import uvloop

from mockserver.wire.listener import LOOPBACK, Listener
from mockserver.wire.protocol import new_protocol
from mockserver.wire.reply import JSON_TYPE, Reply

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
    listener = Listener(LOOPBACK, int(sys.argv[1]))
    await listener.accept(partial(new_protocol, listener, answer))
    await asyncio.Event().wait()


uvloop.run(serve())
