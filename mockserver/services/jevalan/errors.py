"""What can go wrong inside the daemon. Messages are the daemon's own, so they are in Spanish."""


class Invalid(Exception):
    """A flow, signal or capability that the daemon would not load. The message is the reason that it lists."""


class NodeFailure(Exception):
    """A node failed. Its `error` port, if wired, absorbs this."""


class ExpressionFailure(NodeFailure):
    """A CEL expression failed, or gave something other than a boolean."""

    missing_input: str | None = None  # the key that it read and the input lacks


class DeadlineExceeded(Exception):
    """A hub call's deadline passed during a call to a backend or provider."""


class LimitExceeded(Exception):
    """Work that the daemon would attempt but the fake refuses.

    No `error` port absorbs it: that would be a decision which the daemon does not make.
    """

    def __init__(self, what: str) -> None:
        super().__init__(f"mockserver limit: {what}")
