"""Our errors as pytest's failures."""

from collections.abc import Iterator
from contextlib import contextmanager

import pytest

from mockserver.errors import MockServerError

_PREFIX = "mockserver: "


class UndeclaredInvalidFiles(MockServerError):
    """The fixtures load, but hold a file that the real service would set aside. That stops the run."""


def failure(text: str) -> BaseException:
    return pytest.fail.Exception(_PREFIX + text, pytrace=False)


@contextmanager
def without_traceback(session: pytest.Session) -> Iterator[None]:
    try:
        yield
    except MockServerError as error:
        if isinstance(error, UndeclaredInvalidFiles):
            session.shouldfail = f"{_PREFIX}the fixtures hold an invalid file"
        raise failure(str(error)) from None
