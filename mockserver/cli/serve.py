"""`mockserver serve`."""

import argparse
import asyncio
import gc
import importlib
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TextIO

import orjson

from mockserver.cli.flags import add_settings, read_settings
from mockserver.runtime.exchange import Exchange
from mockserver.runtime.report import one_line, outline, printable
from mockserver.runtime.sandbox import DEFAULT, HostedSandbox
from mockserver.runtime.world import Fixtures, ServiceState
from mockserver.server import Server
from mockserver.services import DEFINITIONS

YOUNG_OBJECTS = 5000  # so many new objects are searched for garbage at a time, and each of them only once
FULL_COLLECTION_SECONDS = 30
MAX_WAITING_LINES = 10_000
BATCH_SECONDS = 0.02


class RequestLog:
    """Writes a line for each request from a thread, so that a pipe which nobody reads does not stop the server."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._lost = 0
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def __call__(self, sandbox: HostedSandbox, exchange: Exchange) -> None:
        if self._lines.qsize() >= MAX_WAITING_LINES:
            self._lost += 1
            return
        if self._lost:
            self._lines.put(f"({self._lost} lines were left out, because the output was not read in time)\n")
            self._lost = 0
        line = one_line(outline(exchange, sandbox.world.states[exchange.service].public_credentials()))
        prefix = "" if sandbox.name == DEFAULT else f"~{sandbox.name} "
        self._lines.put(f"{time.strftime('%H:%M:%S')} {prefix}{line}\n")

    def close(self) -> None:
        self._lines.put(None)
        self._writer.join(0.3)

    def _write(self) -> None:
        with suppress(OSError):  # the reader has gone
            while True:
                batch = [self._lines.get()]
                batch += [self._lines.get() for _ in range(self._lines.qsize())]
                data = "".join(filter(None, batch)).encode(self._stream.encoding, "backslashreplace")
                while data:
                    data = data[os.write(self._stream.fileno(), data) :]
                if None in batch:
                    return
                time.sleep(BATCH_SECONDS)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser)
    parser.add_argument(
        "--json", action="store_true", help="print the URLs and keys as one line when ready, and the log to stderr"
    )
    parser.epilog = "Each flag but --json can also be a variable: --control-port is MOCKSERVER_CONTROL_PORT."


def run(arguments: argparse.Namespace) -> int:
    settings = read_settings(arguments)
    log = None if settings.quiet else RequestLog(sys.stderr if arguments.json else sys.stdout)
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
    announce = _print_json if arguments.json else _print_banner
    _new_event_loop().run_until_complete(server.serve_until(lambda: _until_signal(server, announce, own, log)))
    return 0


def _new_event_loop() -> asyncio.AbstractEventLoop:
    try:
        import uvloop
    except ImportError:
        return asyncio.SelectorEventLoop()  # on Windows too, where the proactor loop cannot reset a connection
    return uvloop.new_event_loop()


async def _until_signal(
    server: Server,
    announce: Callable[[Server], None],
    followed: Mapping[str, Fixtures[ServiceState]],
    log: RequestLog | None,
) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    announce(server)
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


def _print_json(server: Server) -> None:
    for notice in server.notices:
        print(printable(notice), file=sys.stderr)
    print(orjson.dumps({"control_url": server.urls["control"], **server.access()}).decode(), flush=True)


def _print_banner(server: Server) -> None:
    lines, to_try = [], None
    for name, service in server.sandboxes.services.items():
        url, state = server.urls[name], server.sandboxes.default.world.states[name]
        lines.append(f"{service.definition.title:<8} {url}  {service.describe_access(state)}")
        to_try = to_try or service.request_to_try(state, url)
    lines += [f"Control  {server.urls['control']}  the dashboard and the control API", ""]
    if server.notices:
        lines += [*server.notices, ""]
    print("\n".join(map(printable, [*lines, f"Try: {to_try}", ""])), flush=True)
