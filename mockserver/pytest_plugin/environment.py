"""`mockserver_env`: environment variables that lead the application to the fake."""

import os
import re
from collections.abc import Iterable, Mapping

import pytest

from mockserver.errors import MockServerError
from mockserver.placeholders import fill
from mockserver.sandbox import Sandbox

# As in a .env file: the line may begin with `export`, have its value in quotes, and end in a comment.
_LINE = re.compile(
    r"""(?:export\s+)?(?P<name>[^\s={}'"\0]+)\s*=\s*(?P<quote>["']?)(?P<value>[^\0]*?)(?P=quote)(?:\s+#.*)?"""
)


class Environment:
    def __init__(self, config: pytest.Config) -> None:
        self._templates = _read(config.getini("mockserver_env"))
        self._values: dict[str, str] = {}
        self._source: tuple[str, str] | None = None
        self._patch = pytest.MonkeyPatch()
        config.add_cleanup(self._patch.undo)

    def point_at(self, sandbox: Sandbox, starting_point: str) -> None:
        """Sets only the variables whose values change, so that a fixture's own choice of one lasts."""
        if self._source == (sandbox.name, starting_point):
            return
        values = {name: _fill(name, template, sandbox) for name, template in self._templates.items()}
        for name, value in values.items():
            if name not in self._values:
                self._patch.setenv(name, value)
            elif value != self._values[name]:
                os.environ[name] = value
        self._values, self._source = values, (sandbox.name, starting_point)


def _read(lines: Iterable[str]) -> dict[str, str]:
    templates: dict[str, str] = {}
    for line in filter(None, (str(each).strip() for each in lines)):
        match = _LINE.fullmatch(line)
        if match is None:
            raise MockServerError(f"mockserver_env has the line {line!r:.80}; expected NAME=value")
        if match["name"] in templates:
            raise MockServerError(f"mockserver_env sets {match['name']} twice; remove one of the lines")
        templates[match["name"]] = match["value"]
    return templates


def _fill(variable: str, template: str, sandbox: Sandbox) -> str:
    known = _placeholders(sandbox)
    return fill("mockserver_env", variable, template, known, lambda name: getattr(known[name], name.partition(".")[2]))


def _placeholders(sandbox: Sandbox) -> Mapping[str, object]:
    """The handle that each placeholder is an attribute of."""
    known: dict[str, object] = {}
    for service in sandbox.definitions:
        handle = getattr(sandbox, service)
        credentials = [name for name, member in vars(type(handle)).items() if isinstance(member, property)]
        known |= {f"{service}.{name}": handle for name in ("url", *credentials)}
    return known | {"mockserver.control_url": sandbox, "mockserver.name": sandbox}
