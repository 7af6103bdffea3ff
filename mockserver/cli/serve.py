"""`mockserver serve`."""

import argparse
import asyncio
import gc
import os
import shlex
import signal
import sys
from typing import cast
from urllib.parse import urljoin

from mockserver.cli.flags import add_settings, read_settings
from mockserver.cli.request_log import RequestLog
from mockserver.runtime.report import printable
from mockserver.server import Server, new_event_loop
from mockserver.services.jevalan.state import Setup

FULL_COLLECTION_SECONDS = 30

add_arguments = add_settings


def run(arguments: argparse.Namespace) -> int:
    settings = read_settings(arguments)
    log = None if settings.quiet else RequestLog()
    server = Server(settings, os.environ, log)
    gc.freeze()  # code and fixtures live as long as the process, so no collection need visit them
    # Left to itself, Python would walk all stored data again and again as it grows: see `_collect_garbage`.
    gc.set_threshold(*gc.get_threshold()[:2], 10**9)
    gc.enable()
    # The user's own files are parsed now and then followed. The bundled ones wait for a request, and never change.
    own = cast(Setup, server.sandboxes.baseline.fixtures["jevalan"]) if settings.jevalan_fixtures else None
    server.notices += own.warnings() if own else []
    new_event_loop().run_until_complete(server.serve_until(lambda: _until_signal(server, own, log)))
    return 0


async def _until_signal(server: Server, followed: Setup | None, log: RequestLog | None) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    print(_banner(server), flush=True)
    async with asyncio.TaskGroup() as group:
        group.create_task(_collect_garbage())
        if followed:
            group.create_task(_follow(followed))
        await stop.wait()
        if log:
            log.close()
        os._exit(0)  # nothing is kept, so freeing the data and joining the file watcher would only make a job wait


async def _collect_garbage() -> None:
    while True:
        await asyncio.sleep(FULL_COLLECTION_SECONDS)
        gc.collect()


async def _follow(fixtures: Setup) -> None:
    try:
        await fixtures.follow()
    except (OSError, UnicodeError) as error:  # too many watches, or an odd path: no reason to stop serving
        print(printable(f"mockserver: edits to Jevalan's files are not followed: {error}"), file=sys.stderr)


def _banner(server: Server) -> str:
    urls, states = server.urls, server.sandboxes.default.world.states
    keys, token = states["evoai"].access(), states["jevalan"].access()["token"]
    if token and token not in states["jevalan"].public_credentials():
        token = "from the environment"
    agent_key, kb_key = keys["agent_key"] or "none", keys["kb_key"] or "none"
    lines = [
        f"EvoAI    {urls['evoai']}  agent key: {agent_key}  knowledge key: {kb_key}",
        f"Jevalan  {urls['jevalan']}  token: {token or 'none needed'}",
        f"Control  {urls['control']}  the dashboard and the control API",
        "",
        *([*server.notices, ""] if server.notices else []),
    ]
    operations = server.sandboxes.services["evoai"].contract.operations.values()
    listing = next((each for each in operations if each.spec.get("x-bound-to", each.id) == "listKnowledgeBases"), None)
    if keys["kb_key"] and listing:
        header = shlex.quote(f"Authorization: Bearer {keys['kb_key']}")
        url = urljoin(urls["evoai"], listing.path + ("?limit=2" if "limit" in listing.query.properties else ""))
        lines.append(f"Try: curl {shlex.quote(url)} -H {header}")
    else:
        lines.append(f"Try: curl {urls['jevalan']}/healthz")
    return "\n".join(map(printable, [*lines, ""]))
