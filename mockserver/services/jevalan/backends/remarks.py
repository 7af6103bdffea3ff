"""What a call to a backend or provider can say about the request that caused it."""

from typing import Protocol


class Remarks(Protocol):
    """The part of an exchange that feeds the journal and the verdict, and never the wire."""

    def note(self, text: str) -> None: ...

    def flag(self, text: str) -> None: ...

    def blame(self, reason: str, inner_refusal: tuple[int, str] | None = None) -> None: ...
