"""Reads `@pytest.mark.mockserver`."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import pytest

from mockserver.errors import MockServerError, did_you_mean
from mockserver.services import DEFINITIONS

Node = pytest.Item | pytest.Collector

_SWITCHES = ("isolated", "strict", "explore")


class Switches(NamedTuple):
    isolated: bool = False
    strict: bool = True
    explore: bool | Literal["must_pass"] = True


def switches_of(node: Node) -> Switches:
    """Gives the switches that the node's own markers and its parents' set."""
    options = _options(node.iter_markers("mockserver"))
    return Switches(**{name: options[name] for name in _SWITCHES if name in options})


def fixtures_of(node: Node) -> dict[str, object]:
    """What the node's own markers give in place of a service's fixtures."""
    options = _options(marker for marker in node.own_markers if marker.name == "mockserver")
    return {name: options[name] for name in DEFINITIONS if options.get(name) is not None}


def _options(markers: Iterable[pytest.Mark]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    known = (*DEFINITIONS, *_SWITCHES)
    for marker in markers:  # the nearest comes first, and wins
        if marker.args:
            raise MockServerError(f"the marker takes only the keywords {', '.join(known)}")
        for name, value in marker.kwargs.items():
            if name not in known:
                raise MockServerError(f'the marker has no option "{name}"{did_you_mean(name, known)}')
            if name == "explore":
                if value not in (True, False, "must_pass"):
                    raise MockServerError(
                        f'the marker\'s explore is {value!r:.40}; expected True, False or "must_pass"'
                    )
            elif name in _SWITCHES and value not in (True, False):
                raise MockServerError(f"the marker's {name} is {value!r:.40}; expected True or False")
        options = {**marker.kwargs, **options}
    return options
