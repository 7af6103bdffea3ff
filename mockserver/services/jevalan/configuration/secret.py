"""The token that the daemon takes from its environment."""

import os
from collections.abc import Mapping

DEFAULT_VARIABLE = "JEVALAN_TOKEN"


class Secret:
    """It may be the real daemon's, so it is never shown: the control API gives a stand-in that works in its place."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.variable = DEFAULT_VARIABLE  # only the start-up fixtures may name another
        self._environment = environment
        self._stand_in = f"stand-in-{os.urandom(12).hex()}"

    def tokens(self) -> tuple[str, ...]:
        """The token and its stand-in, or nothing if the variable is not set."""
        token = self._environment.get(self.variable)
        return (token, self._stand_in) if token else ()
