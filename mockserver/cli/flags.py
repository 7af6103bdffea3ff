"""A server's settings, from flags and from `MOCKSERVER_<FLAG>` variables."""

import argparse
import os
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from mockserver.errors import MockServerError
from mockserver.settings import DEFAULT_PORTS, FILE_SETTINGS, Settings


class _Flag(NamedTuple):
    read: Callable[[str], object]
    placeholder: str
    summary: str
    action: str = "store"


def _host_names(text: str) -> list[str]:
    names = [name.lower().removesuffix(".") for name in text.replace(",", " ").split()]
    if wrong := [name for name in names if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", name, re.ASCII)]:
        raise argparse.ArgumentTypeError(f'"{wrong[0]}" is not a name such as mock.example.com, with no scheme or port')
    return names


_FLAGS: dict[str, _Flag] = {
    "host": _Flag(str, "ADDRESS", "the address to listen on"),
    **{f"{name}_port": _Flag(int, "PORT", "0 picks a free port") for name in DEFAULT_PORTS},
    "control_port": _Flag(int, "PORT", "the control API, the dashboard and every sandbox"),
    **{name: _Flag(Path, "FILE", summary) for name, summary in FILE_SETTINGS.items()},
    "snapshot": _Flag(Path, "FILE", "start from an exported sandbox instead of fixtures"),
    "seed": _Flag(int, "N", "for ids and for faults that fire at a rate"),
    "control_token": _Flag(str, "TOKEN", "require this bearer token on the control API"),
    "allow_host": _Flag(_host_names, "NAME", "let a browser reach the control port by this name; repeatable", "extend"),
    "tls_cert": _Flag(Path, "FILE", "serve HTTPS on all ports with this PEM certificate"),
    "tls_key": _Flag(Path, "FILE", "the certificate's key"),
}
ALL_SETTINGS = (*_FLAGS, "quiet")
_SWITCH_WORDS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)


def add_settings(parser: argparse.ArgumentParser, names: Collection[str] = ALL_SETTINGS) -> None:
    for name, (kind, placeholder, summary, action) in _FLAGS.items():
        if name in names:
            default = DEFAULT_PORTS.get(name.removesuffix("_port"), Settings._field_defaults.get(name))
            summary = summary if default is None or action == "extend" else f"{summary} (default: {default})"
            flag = f"--{name.replace('_', '-')}"
            parser.add_argument(flag, action=action, type=kind, metavar=placeholder, help=summary)
    if "quiet" in names:
        parser.add_argument("--quiet", action="store_true", default=None, help="print no line for each request")


def read_settings(arguments: argparse.Namespace, names: Collection[str] = ALL_SETTINGS) -> Settings:
    values = {}
    for name in names:
        variable = f"MOCKSERVER_{name.upper()}"
        if (given := getattr(arguments, name)) is not None:
            values[name] = given
        elif text := os.environ.get(variable, "").strip():
            try:
                values[name] = _SWITCH_WORDS[text.lower()] if name == "quiet" else _FLAGS[name].read(text)
            except argparse.ArgumentTypeError as error:
                raise MockServerError(f"{variable}: {error}") from None
            except (KeyError, ValueError):
                expected = "true or false" if name == "quiet" else "a whole number"
                raise MockServerError(f'{variable} is "{text}"; expected {expected}') from None
    ports = {name: values.pop(f"{name}_port", default) for name, default in DEFAULT_PORTS.items()}
    files = {name: values.pop(name) for name in FILE_SETTINGS if name in values}
    return Settings(ports=ports, files=files, **values)
