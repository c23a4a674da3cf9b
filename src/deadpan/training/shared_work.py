"""Lets several fits on the same samples check and read them once."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class SharedWork:
    """Serves one pair of training and validation samples. Only a step's last result is kept."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[Any, Any]] = {}

    def once(self, step: str, key: Any, compute: Callable[[], T]) -> T:
        """`key` holds all that the result depends on, apart from the samples."""
        if step not in self._last or self._last[step][0] != key:
            self._last.pop(step, None)
            self._last[step] = key, compute()
        result: T = self._last[step][1]
        return result
