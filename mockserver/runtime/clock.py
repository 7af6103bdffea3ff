"""A sandbox's clock, and the spellings of time."""

from functools import lru_cache

from mockserver.errors import MockServerError
from mockserver.unpatched import UTC, datetime, timedelta, wall_time

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
LATEST = 7_258_118_400  # 2200-01-01, which leaves room for any limit window after it
LATEST_STORED = 7_573_651_200  # 2210-01-01, since work that begins before LATEST may end after it


class Clock:
    """Follows real time, shifted, until it is frozen."""

    def __init__(self, shift: float = 0) -> None:
        self.shift = shift
        self._frozen_at: float | None = None

    @property
    def frozen(self) -> bool:
        return self._frozen_at is not None

    def now(self) -> float:
        return wall_time() + self.shift if self._frozen_at is None else self._frozen_at

    def set(self, moment: float, *, frozen: bool) -> None:
        _check_range(moment)
        self.shift = moment - wall_time()
        self._frozen_at = moment if frozen else None


@lru_cache(maxsize=16)
def parse_time(text: str, latest: int = LATEST) -> float:
    """Unix time from ISO 8601. Without an offset it is UTC."""
    try:
        moment = datetime.fromisoformat(text.strip().upper().removesuffix(" UTC"))
    except ValueError:
        raise MockServerError(f'"{text[:80]}" is not an ISO 8601 time; write it as 2026-09-24T10:15:00Z') from None
    return _check_range(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), latest)


def _check_range(moment: float, latest: int = LATEST) -> float:
    if not 0 <= moment <= latest:
        raise MockServerError(f"a time must lie between 1970 and {exact_time(latest)[:4]}")
    return moment


@lru_cache(maxsize=1024)
def exact_time(moment: float) -> str:
    return (_EPOCH + timedelta(seconds=moment)).isoformat().replace("+00:00", "Z")


@lru_cache(maxsize=1024)
def iso_time(second: int) -> str:
    return exact_time(second)
