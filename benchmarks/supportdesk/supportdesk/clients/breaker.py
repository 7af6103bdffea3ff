import logging
import threading
import time

from supportdesk.clients.errors import CircuitOpen

log = logging.getLogger(__name__)


class CircuitBreaker:
    """Opens after several failures in a row, and then lets one trial call through for each cool-down."""

    def __init__(self, name: str, threshold: int = 5, cooldown: float = 30):
        self.name = name
        self.threshold = threshold
        self.cooldown = cooldown
        self._lock = threading.Lock()
        self._failures = 0
        self._open_until = 0.0

    def check(self) -> None:
        with self._lock:
            if self._failures < self.threshold:
                return
            if time.monotonic() < self._open_until:
                raise CircuitOpen(f"the circuit of {self.name} is open")
            self._open_until = time.monotonic() + self.cooldown

    def record_failure(self) -> None:
        with self._lock:
            self._failures += 1
            if self._failures >= self.threshold:
                log.error("opening the circuit of %s for %s s", self.name, self.cooldown)
                self._open_until = time.monotonic() + self.cooldown

    def reset(self) -> None:
        with self._lock:
            self._failures = 0
