"""`mockserver serve`."""

import argparse
import asyncio
import gc
import os
import shlex
import signal
from typing import cast
from urllib.parse import urljoin

from mockserver.cli.flags import add_settings, read_settings
from mockserver.cli.request_log import RequestLog
from mockserver.core.report import printable
from mockserver.jevalan.state import Setup
from mockserver.server import Server, new_event_loop

add_arguments = add_settings


def run(arguments: argparse.Namespace) -> int:
    settings = read_settings(arguments)
    log = None if settings.quiet else RequestLog()
    server = Server(settings, os.environ, log)
    gc.freeze()  # code and fixtures live as long as the process, so no collection need visit them
    gc.enable()
    if settings.jevalan_fixtures:  # parsed now, where the bundled flows wait for their first request
        server.notices += cast(Setup, server.sandboxes.baseline.fixtures["jevalan"]).warnings()
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        runner.run(server.serve_until(lambda: _until_signal(server)))
    if log:
        log.close()
    return 0


async def _until_signal(server: Server) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    print(_banner(server), flush=True)
    fixtures = server.sandboxes.baseline.fixtures
    async with asyncio.TaskGroup() as group:
        followers = [group.create_task(each.follow(fixtures[name])) for name, each in server.sandboxes.services.items()]
        await stop.wait()
        for follower in followers:
            follower.cancel()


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
