"""Spans of a long sound that is decoded once, from start to end."""

from collections import deque
from collections.abc import Iterable

import numpy as np


class SoundBuffer:
    """Holds only what lies after the start of the last span, so starts must not go back."""

    def __init__(self, pieces: Iterable[np.ndarray], rate: int) -> None:
        self._pieces, self._rate = iter(pieces), rate
        self._held: deque[np.ndarray] = deque()
        self._first = self._last = 0  # The samples that are held.

    def span(self, start: float, end: float) -> np.ndarray:
        """The sound between two times in seconds; less, or none, where the recording ends."""
        first, last = round(start * self._rate), round(end * self._rate)
        while True:
            while self._held and self._first + len(self._held[0]) <= first:
                self._first += len(self._held.popleft())
            if self._last >= last or (piece := next(self._pieces, None)) is None:
                break
            self._held.append(piece)
            self._last += len(piece)
        held = np.concatenate([np.zeros(0, np.float32), *self._held])
        return held[max(first - self._first, 0) : max(last - self._first, 0)].copy()
