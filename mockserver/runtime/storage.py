"""The cap on what all sandboxes of a process may store."""

from mockserver.wire.reply import Refusal, own_error

MAX_STORED_BYTES = 1024 * 1024 * 1024


class Storage:
    """Counts bytes for one owner, and towards the total of its parent."""

    def __init__(self, parent: "Storage | None" = None) -> None:
        self.used = 0
        self._parent = parent

    def add(self, size: int) -> None:
        """Counts `size` more bytes, or fewer if it is negative."""
        self.used += size
        if self._parent is not None:
            self._parent.used += size

    def has_room(self, size: int) -> bool:
        return (self._parent or self).used + size <= MAX_STORED_BYTES

    def require_room(self, size: int) -> None:
        if not self.has_room(size):
            advice = "delete objects, or reset or remove sandboxes"
            raise Refusal(own_error(507, "storage_full", f"the fake holds at most {MAX_STORED_BYTES} bytes; {advice}"))

    def release(self) -> None:
        self.add(-self.used)
        self._parent = None
