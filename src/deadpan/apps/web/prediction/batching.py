"""Gathers concurrent requests into batches for the model."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import inf
from typing import NamedTuple

from deadpan.errors import InputError
from deadpan.prediction import Prediction
from deadpan.predictor import Predictor
from deadpan.sample import Sample

Result = Prediction | InputError

# About what one more call of the model costs, in characters; a batch holds no more padding.
_CALL_COST = 150
_LONGEST_READ = 1000  # characters; encoders cut longer texts to one length


class _Waiting(NamedTuple):
    sample: Sample
    length: int
    result: "asyncio.Future[Result]"


class Batcher:
    """Runs `at_once` batches, each in a thread. What arrives meanwhile makes up the next ones.

    There is no timer, so a lone request starts at once.
    """

    def __init__(
        self, predictor: Predictor, size: int, observe: Callable[[int], None], at_once: int = 1
    ) -> None:
        self._predictor, self._size, self._observe = predictor, size, observe
        self._waiting: list[_Waiting] = []
        self._threads = ThreadPoolExecutor(at_once, "deadpan-batch")
        self._workers: list[asyncio.Task[None] | None] = [None] * at_once

    def submit(self, sample: Sample) -> "asyncio.Future[Result]":
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(sample, min(len(sample.text or ""), _LONGEST_READ), result))
        for place, worker in enumerate(self._workers):
            if worker is None or worker.done():
                self._workers[place] = asyncio.create_task(self._work())
                break
        return result

    def close(self) -> None:
        self._threads.shutdown()

    async def _work(self) -> None:
        while self._waiting:
            chosen = choose_batch([entry.length for entry in self._waiting], self._size)
            batch = [entry for index, entry in enumerate(self._waiting) if index in chosen]
            self._waiting = [e for index, e in enumerate(self._waiting) if index not in chosen]
            self._observe(len(batch))
            results = await asyncio.get_running_loop().run_in_executor(
                self._threads, self._judge, [entry.sample for entry in batch]
            )
            for entry, result in zip(batch, results, strict=True):
                if entry.result.cancelled():
                    continue
                if isinstance(result, Result):
                    entry.result.set_result(result)
                else:
                    entry.result.set_exception(result)

    def _judge(self, samples: list[Sample]) -> list[Prediction | Exception]:
        try:
            return list(self._predictor.judge(samples))
        except Exception as error:
            if len(samples) == 1:
                return [error]
        # One sample's unforeseen fault must not fail the requests that shared its batch.
        return [self._judge([sample])[0] for sample in samples]


def choose_batch(lengths: Sequence[int], size: int) -> set[int]:
    """The oldest, so that none starves, and those that share its batch at little padding.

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
