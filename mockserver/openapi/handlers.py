"""Attaches functions to a contract's operations."""

from collections.abc import Callable
from typing import TypeVar

H = TypeVar("H")


class Handlers(dict[str, H]):
    """Handlers by operationId. Calling it gives the decorator that adds one."""

    def __call__(self, operation_id: str) -> Callable[[H], H]:
        return lambda handler: self.setdefault(operation_id, handler)
