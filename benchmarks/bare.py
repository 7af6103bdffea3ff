"""Canned bytes from an ASGI app on uvicorn as it comes. Arguments: a port, and a file of replies."""

import json
import sys

import uvicorn

with open(sys.argv[2], encoding="utf-8") as file:
    REPLIES = {(method, path): (status, text.encode()) for method, path, status, text in json.load(file)}


async def app(scope, receive, send):
    if scope["method"] != "GET":
        while (await receive()).get("more_body"):
            pass
    status, body = REPLIES[scope["method"], scope["path"]]
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


options = {"lifespan": "off", "log_level": "error", "access_log": False, "proxy_headers": False, "server_header": False}
uvicorn.run(app, port=int(sys.argv[1]), http="httptools", loop="uvloop", ws="none", **options)
