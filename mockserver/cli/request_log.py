"""One line for each request, on standard output."""

import contextlib
import os
import queue
import sys
import threading
import time

from mockserver.runtime.exchange import Exchange
from mockserver.runtime.report import one_line, outline
from mockserver.runtime.sandbox import DEFAULT, HostedSandbox

MAX_WAITING_LINES = 10_000
BATCH_SECONDS = 0.02


class RequestLog:
    """Writes the log from a thread, so that a pipe which nobody reads loses lines and does not stop the server."""

    def __init__(self) -> None:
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
        with contextlib.suppress(OSError):  # the reader has gone
            while True:
                batch = [self._lines.get()]
                batch += [self._lines.get() for _ in range(self._lines.qsize())]
                data = "".join(filter(None, batch)).encode(sys.stdout.encoding, "backslashreplace")
                while data:
                    data = data[os.write(sys.stdout.fileno(), data) :]
                if None in batch:
                    return
                time.sleep(BATCH_SECONDS)
