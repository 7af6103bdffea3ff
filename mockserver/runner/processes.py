"""Runs a command as a shell would: with the terminal, with our signals, and until nothing of it is left."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from mockserver.settings import RUN_VARIABLE
from mockserver.unpatched import random_hex, time

GRACE_SECONDS = 2  # between SIGTERM and SIGKILL

_FORWARDED = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")


class Stopped(Exception):
    """The work cannot go on. `status` is the exit code that a shell would give."""

    def __init__(self, reason: str, status: int) -> None:
        super().__init__(reason)
        self.status = status


class Launcher:
    """Runs one command, any number of times and from any thread. An exit code is 128 + N after signal N."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self.interrupt: int | None = None  # the last signal that asked us to stop
        self.is_closing = False  # captured runs are no longer wanted
        self._running: set[_Process] = set()

    @contextmanager
    def forwarding_signals(self) -> Iterator[None]:
        with ExitStack() as undo:
            for number in (getattr(signal, name) for name in _FORWARDED if hasattr(signal, name)):
                if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup, which the command must inherit
                    undo.callback(signal.signal, number, signal.signal(number, self._forward))
            yield

    def run(self, variables: Mapping[str, str]) -> int:
        """Runs it with our own input, output and terminal."""
        with self._started(variables, None) as process:
            return process.wait_in_foreground()

    def run_captured(self, variables: Mapping[str, str], output: IO[bytes], seconds: float) -> int | None:
        """Runs it with no input and no terminal. Gives None if it had to be ended."""
        deadline = time.monotonic() + seconds
        with self._started(variables, output) as process:
            status = None
            while status is None and not (self.interrupt or self.is_closing) and time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    status = _exit_code(process.popen.wait(0.02))
        if self.interrupt:
            raise Stopped("it was interrupted, and nothing was written", 128 + self.interrupt)
        return status

    @contextmanager
    def _started(self, variables: Mapping[str, str], output: IO[bytes] | None) -> Iterator["_Process"]:
        process = _Process(self.words, variables, output)
        self._running.add(process)
        try:
            if self.interrupt is not None:  # it came while the command was starting
                process.send(self.interrupt)
            yield process
        finally:
            process.end()
            self._running.remove(process)

    def _forward(self, number: int, _: object) -> None:
        if not signal.Signals(number).name.startswith("SIGUSR"):
            self.interrupt = number
        for process in list(self._running):
            process.send(number)


def _exit_code(returncode: int) -> int:
    return 128 - returncode if returncode < 0 else returncode


class _Process:
    """The command and all that it starts, which share a process group and the value of `RUN_VARIABLE`."""

    def __init__(self, words: Sequence[str], variables: Mapping[str, str], output: IO[bytes] | None) -> None:
        self._id = random_hex(8)
        try:
            self.popen = subprocess.Popen(
                [shutil.which(words[0]) or words[0], *words[1:]],  # Windows would not find npm.cmd by itself
                env={**os.environ, **variables, RUN_VARIABLE: self._id},
                stdin=output and subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                close_fds=output is not None,  # it inherits make's job server, or a shell's 3>file
                start_new_session=output is not None,
                process_group=None if output else 0,
            )
        except OSError as error:
            status = 127 if isinstance(error, FileNotFoundError) else 126
            raise Stopped(f"cannot run {words[0]}: {error.strerror}", status) from None
        if sys.platform != "win32":
            # If we are killed outright, the pipe closes, and this ends the group in our place.
            watch = ["/bin/sh", "-c", f"read _ || kill -KILL -{self.popen.pid} 2>/dev/null"]
            self._watchdog = subprocess.Popen(watch, stdin=subprocess.PIPE, start_new_session=True)

    if sys.platform == "win32":

        def wait_in_foreground(self) -> int:
            return self.popen.wait()

        def send(self, number: int) -> None:
            """The console sends Ctrl-C to each of its processes, and Windows has no other signal."""

        def end(self) -> None:
            if self.popen.poll() is None:
                subprocess.run(["taskkill", "/t", "/f", "/pid", str(self.popen.pid)], capture_output=True)
                self.popen.wait()

    else:

        def wait_in_foreground(self) -> int:
            group = self.popen.pid
            with _Terminal(group) as terminal:
                if os.isatty(1):  # otherwise a pager may need the terminal, so the command gets it once it reads
                    terminal.lend()
                while os.WIFSTOPPED(status := os.waitpid(group, os.WUNTRACED)[1]):
                    terminal.follow_stop(os.WSTOPSIG(status))
            self.popen.returncode = os.waitstatus_to_exitcode(status)
            return _exit_code(self.popen.returncode)

        def send(self, number: int) -> None:
            with suppress(OSError):
                os.killpg(self.popen.pid, number)

        def end(self) -> None:
            for number in (signal.SIGTERM, signal.SIGKILL):
                deadline, told = time.monotonic() + GRACE_SECONDS, set[int]()
                while (left := self._survivors()) and time.monotonic() < deadline:
                    for target in left - told:
                        with suppress(OSError):
                            os.kill(target, number)
                    told |= left
                    time.sleep(0.005)
            self._watchdog.communicate(b"\n")

        def _survivors(self) -> set[int]:
            """Gives what `kill` takes. On Linux that includes a daemon which has left the group."""
            self.popen.poll()
            group, mark = self.popen.pid, f"{RUN_VARIABLE}={self._id}".encode()
            if sys.platform == "linux":
                return {int(each.name) for each in Path("/proc").glob("[0-9]*") if _belongs(each, group, mark)}
            try:
                os.killpg(group, 0)
            except OSError:
                return set()
            return {-group}


def _belongs(process: Path, group: int, mark: bytes) -> bool:
    try:
        state, _, its_group = (process / "stat").read_bytes().rpartition(b")")[2].split()[:3]
        return state != b"Z" and (int(its_group) == group or mark in (process / "environ").read_bytes())
    except OSError:  # it has ended, or is another user's
        return False


if sys.platform != "win32":

    class _Terminal:
        """Only the foreground process group may read the terminal, and only that group gets Ctrl-C and Ctrl-Z."""

        def __init__(self, group: int) -> None:
            self._group = group
            self._descriptor: int | None = None

        def __enter__(self) -> "_Terminal":
            with suppress(OSError):  # there is none
                self._descriptor = os.open("/dev/tty", os.O_RDWR)
            return self

        def __exit__(self, *_: object) -> None:
            self._pass(self._group, os.getpgrp())
            if self._descriptor is not None:
                os.close(self._descriptor)

        def lend(self) -> bool:
            return self._pass(os.getpgrp(), self._group)

        def follow_stop(self, cause: int) -> None:
            """Unless the command only wants the terminal, stops us too, until the shell lets both go on."""
            if self._descriptor is None:
                return
            if cause not in (signal.SIGTTIN, signal.SIGTTOU) or not self.lend():
                self._pass(self._group, os.getpgrp())
                os.killpg(os.getpgrp(), signal.SIGTSTP)
                time.sleep(0.1)  # another thread may be the one to take the signal
                self.lend()
            with suppress(OSError):
                os.killpg(self._group, signal.SIGCONT)

        def _pass(self, giver: int, taker: int) -> bool:
            """Passes the terminal on if the giver has it, and says whether the taker has it now."""
            if self._descriptor is None:
                return False
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])  # or taking it back would stop us
            try:
                if os.tcgetpgrp(self._descriptor) == giver:
                    os.tcsetpgrp(self._descriptor, taker)
                return os.tcgetpgrp(self._descriptor) == taker
            except OSError:  # the terminal has hung up, or the command has ended
                return False
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
