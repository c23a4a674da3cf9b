"""Gathers concurrent requests into batches for the model, and shares it fairly between them."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import inf
from typing import Any, Generic, NamedTuple, TypeVar

from deadpan.sample import Sample

T = TypeVar("T")

# About what one more call of the model costs, in characters; a batch holds no more padding.
_CALL_COST = 150
_MOST_CHARACTERS = 8000  # in a batch of several, which others must wait for


class _Waiting(NamedTuple):
    due: int  # the clock when its request came, plus that request's characters up to its own
    sample: Sample
    length: int
    result: asyncio.Future[Any]


class Batcher(Generic[T]):
    """Runs `at_once` batches, each in a thread. What arrives meanwhile makes up the next ones.

    There is no timer, so a lone request starts at once. Requests are served character for
    character (self-clocked fair queueing), so a small one passes the rest of a large one.
    """

    def __init__(
        self, judge: Callable[[list[Sample]], list[T]], size: int, at_once: int = 1
    ) -> None:
        self._judge, self._size = judge, size
        self._waiting: list[_Waiting] = []
        self._clock = 0
        self._threads = ThreadPoolExecutor(at_once, "deadpan-batch")
        self._workers: list[asyncio.Task[None] | None] = [None] * at_once

    def submit(self, samples: Sequence[Sample]) -> list[asyncio.Future[T]]:
        """Queue one request's samples. One whose future is cancelled in time is never judged."""
        due, results = self._clock, []
        for sample in samples:
            length = characters_in(sample)
            due += length + _CALL_COST
            results.append(asyncio.get_running_loop().create_future())
            self._waiting.append(_Waiting(due, sample, length, results[-1]))
        for place, worker in enumerate(self._workers):
            if worker is None or worker.done():
                self._workers[place] = asyncio.create_task(self._work())
        return results

    def close(self) -> None:
        self._threads.shutdown()

    async def _work(self) -> None:
        while batch := self._next_batch():
            results = await asyncio.get_running_loop().run_in_executor(
                self._threads, self._judge_apart, [entry.sample for entry in batch]
            )
            for entry, result in zip(batch, results, strict=True):
                if entry.result.cancelled():
                    continue
                if isinstance(result, Exception):
                    entry.result.set_exception(result)
                else:
                    entry.result.set_result(result)

    def _next_batch(self) -> list[_Waiting]:
        wanted = (entry for entry in self._waiting if not entry.result.cancelled())
        self._waiting = waiting = sorted(wanted, key=lambda entry: entry.due)
        if not waiting:
            return []
        self._clock = waiting[0].due
        size = min(self._size, _MOST_CHARACTERS // (waiting[0].length + 1))
        chosen = choose_batch([entry.length for entry in waiting], size)
        self._waiting = [entry for index, entry in enumerate(waiting) if index not in chosen]
        return [waiting[index] for index in sorted(chosen)]

    def _judge_apart(self, samples: list[Sample]) -> Sequence[T | Exception]:
        try:
            return self._judge(samples)
        except Exception as error:
            if len(samples) == 1:
                return [error]
        # One sample's unforeseen fault must not fail the requests that shared its batch.
        return [self._judge_apart([sample])[0] for sample in samples]


def characters_in(sample: Sample) -> int:
    return len(sample.text or "") + sum(len(turn.text) for turn in sample.context)


def choose_batch(lengths: Sequence[int], size: int) -> set[int]:
    """The first, so that none starves, and those that share its batch at little padding.

    A batch is padded to its longest text; in order of arrival, that is half of the work.
    """
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    ranked = [lengths[index] for index in order]
    start = order.index(0)
    end, padding = start + 1, 0.0
    while end - start < size:
        with_shorter = ranked[end - 1] - ranked[start - 1] if start else inf
        with_longer = (ranked[end] - ranked[end - 1]) * (end - start) if end < len(order) else inf
        padding += min(with_shorter, with_longer)
        if padding > _CALL_COST:
            break
        if with_shorter < with_longer:
            start -= 1
        else:
            end += 1
    return set(order[start:end])
