"""The standard library as it is without a test's patches, whether they began before or after this import.

The fake shares a process with tests that replace `asyncio.sleep`, `time.time` or `socket.socket`. The rest of the
package takes those modules from here, and a lint rule keeps it so.
"""

import _socket
import datetime as _shared_datetime
import os
import socket as _shared_socket
import sys
import time as _shared_time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, cast

__all__ = [
    "UTC",
    "DefaultSelector",
    "Socket",
    "asyncio",
    "date",
    "datetime",
    "http_client",
    "random",
    "threads",
    "time",
    "timedelta",
]


@cache
def _private_copy(name: str) -> ModuleType:
    """Runs a module's code again, into an object that no patch can name."""
    shared = import_module(name)
    assert shared.__spec__ and shared.__spec__.loader
    copy = module_from_spec(shared.__spec__)
    vars(copy).update({key: value for key, value in vars(shared).items() if isinstance(value, ModuleType)})
    shared.__spec__.loader.exec_module(copy)
    return copy


def _default_selector() -> Any:
    """The system's best selector. gevent's, which takes its place, fails on a thread that gevent did not start."""
    import_module("selectors")
    shared, sys.modules["select"] = sys.modules["select"], _private_copy("select")
    try:
        return _private_copy("selectors").DefaultSelector
    finally:
        sys.modules["select"] = shared


if TYPE_CHECKING:
    import _thread as threads
    import asyncio
    import http.client as http_client
    import random
    import time
    from datetime import UTC, date, datetime, timedelta
    from selectors import DefaultSelector
    from socket import socket as _PlainSocket
else:
    from _datetime import UTC, date, datetime, timedelta

    time = _private_copy("time")
    _PlainSocket = next(each for each in _socket.socket.__subclasses__() if each.__module__ == "socket")
    _COPIED_ON_DEMAND = {"asyncio": "asyncio", "http_client": "http.client", "random": "random", "threads": "_thread"}

    def __getattr__(name: str) -> Any:
        if name == "DefaultSelector":
            return _default_selector()
        if name not in _COPIED_ON_DEMAND:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return _private_copy(_COPIED_ON_DEMAND[name])


class Socket(_PlainSocket):
    """A socket that is also out of reach of patches on the methods of `socket.socket`."""

    bind = _socket.socket.bind
    connect = _socket.socket.connect
    listen = _socket.socket.listen
    recv = _socket.socket.recv
    recv_into = _socket.socket.recv_into
    send = _socket.socket.send
    sendall = _socket.socket.sendall
    setsockopt = _socket.socket.setsockopt
    settimeout = _socket.socket.settimeout

    def accept(self) -> tuple["Socket", object]:
        descriptor, address = self._accept()  # type: ignore[attr-defined]
        return Socket(self.family, self.type, self.proto, descriptor), address


def wall_time() -> float:
    """Unix time. It follows freezegun and time-machine, which move time for the whole process, and no other patch."""
    shared = _shared_time.time
    if isinstance(shared, FunctionType) and shared.__module__ == "freezegun.api":
        return cast(float, shared())
    return time.time()  # time-machine works below Python's names, so it reaches the copy too


def random_hex(size: int) -> str:
    """Gives so many bytes in hexadecimal, from a generator that the operating system has just seeded."""
    text: str = _private_copy("random").Random().randbytes(size).hex()
    return text


def socket_patcher() -> str:
    """The package that the process's `socket.socket` comes from."""
    return _shared_socket.socket.__module__.partition(".")[0]


def connect_to(host: str, port: int, timeout: float) -> _PlainSocket:
    if socket_patcher() == "gevent":  # any other socket would stop all greenlets
        return _shared_socket.create_connection((host, port), timeout)
    return plain_connection(host, port, timeout)


def plain_connection(host: str, port: int, timeout: float) -> Socket:
    failure = OSError(f"{host} has no address")
    for family, kind, protocol, _, address in _socket.getaddrinfo(host, port, 0, _socket.SOCK_STREAM):
        connection = Socket(family, kind, protocol)
        try:
            connection.settimeout(timeout)
            connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
            connection.connect(address)
        except OSError as error:
            connection.close()
            failure = error
        else:
            return connection
    raise failure


@contextmanager
def lifted_patches(socket_type: type[_PlainSocket] = _PlainSocket) -> Iterator[None]:
    """Lets a library call, or keep for good, what is under these names. It is only for the test's own thread."""
    originals = [
        (_shared_socket, "socket", socket_type),
        (_shared_datetime, "datetime", datetime),
        (_shared_datetime, "date", date),
        (os, "urandom", import_module(os.name).urandom),
    ]
    with ExitStack() as restoring:
        for module, attribute, original in originals:
            restoring.callback(setattr, module, attribute, getattr(module, attribute))
            setattr(module, attribute, original)
        yield


def import_without_warnings(name: str) -> ModuleType:
    """An older Starlette warns as it is imported, and a user's suite may turn warnings into errors."""
    if name not in sys.modules:
        with warnings.catch_warnings(action="ignore"):
            import_module(name)
    return import_module(name)


def import_unpatched(name: str) -> ModuleType:
    with lifted_patches():
        return import_module(name)
