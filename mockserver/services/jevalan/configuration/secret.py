"""The token that the daemon takes from its environment."""

from collections.abc import Mapping

from mockserver.unpatched import random_hex

TOKEN_VARIABLE = "JEVALAN_TOKEN"


class Secret:
    """A token that may be the real daemon's, and so is never shown. The control API gives a working stand-in."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.variable = TOKEN_VARIABLE  # only the start-up fixtures may name another
        self._environment = environment
        self._stand_in = f"stand-in-{random_hex(12)}"

    def tokens(self) -> tuple[str, ...]:
        """Gives the token and its stand-in, or nothing if the variable is not set."""
        token = self._environment.get(self.variable)
        return (token, self._stand_in) if token else ()
