"""`mockserver serve`."""

import argparse
import asyncio
import gc
import importlib
import os
import signal
import sys
from collections.abc import Mapping

from mockserver.cli.flags import add_settings, read_settings
from mockserver.cli.request_log import RequestLog
from mockserver.runtime.report import printable
from mockserver.runtime.world import Fixtures, ServiceState
from mockserver.server import Server
from mockserver.services import DEFINITIONS

YOUNG_OBJECTS = 5000  # so many new objects are searched for garbage at a time, and each of them only once
FULL_COLLECTION_SECONDS = 30

add_arguments = add_settings


def run(arguments: argparse.Namespace) -> int:
    settings = read_settings(arguments)
    log = None if settings.quiet else RequestLog()
    server = Server(settings, os.environ, log)
    importlib.import_module("mockserver.wire.protocol")  # now, and not while the first client waits
    gc.freeze()  # code and fixtures live as long as the process, so no collection need visit them
    # Left to itself, Python would walk all stored data again and again as it grows: see `_collect_garbage`.
    gc.set_threshold(YOUNG_OBJECTS, 10**9)
    gc.enable()
    # The user's own files are parsed now and then followed. The bundled ones wait for a request, and never change.
    loaded = server.sandboxes.baseline.fixtures
    own = {name: fixtures for name, fixtures in loaded.items() if f"{name}_fixtures" in settings.files}
    server.notices += [warning for fixtures in own.values() for warning in fixtures.warnings()]
    _new_event_loop().run_until_complete(server.serve_until(lambda: _until_signal(server, own, log)))
    return 0


def _new_event_loop() -> asyncio.AbstractEventLoop:
    try:
        import uvloop
    except ImportError:
        return asyncio.SelectorEventLoop()  # on Windows too, where the proactor loop cannot reset a connection
    return uvloop.new_event_loop()


async def _until_signal(server: Server, followed: Mapping[str, Fixtures[ServiceState]], log: RequestLog | None) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    print(_banner(server), flush=True)
    async with asyncio.TaskGroup() as group:
        group.create_task(_collect_garbage())
        if sys.platform == "win32":
            group.create_task(_let_signals_in())
        for name, fixtures in followed.items():
            group.create_task(_follow(DEFINITIONS[name].title, fixtures))
        await stop.wait()
        if log:
            log.close()
        os._exit(0)  # nothing is kept, so freeing the data would only make a job wait


async def _collect_garbage() -> None:
    while True:
        await asyncio.sleep(FULL_COLLECTION_SECONDS)
        gc.collect()


async def _let_signals_in() -> None:
    """On Windows a signal does not wake a loop that waits for sockets."""
    while True:
        await asyncio.sleep(0.1)


async def _follow(title: str, fixtures: Fixtures[ServiceState]) -> None:
    try:
        await fixtures.follow()
    except (OSError, UnicodeError) as error:  # an odd path: no reason to stop serving
        print(printable(f"mockserver: edits to {title}'s files are not followed: {error}"), file=sys.stderr)


def _banner(server: Server) -> str:
    lines, to_try = [], None
    for name, service in server.sandboxes.services.items():
        url, state = server.urls[name], server.sandboxes.default.world.states[name]
        lines.append(f"{service.definition.title:<8} {url}  {service.describe_access(state)}")
        to_try = to_try or service.request_to_try(state, url)
    lines += [f"Control  {server.urls['control']}  the dashboard and the control API", ""]
    if server.notices:
        lines += [*server.notices, ""]
    return "\n".join(map(printable, [*lines, f"Try: {to_try}", ""]))
