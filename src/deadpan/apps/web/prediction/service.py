"""The work behind the routes: admitting a request, and running the model off the event loop."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from starlette.requests import Request

from deadpan import limits
from deadpan.apps.web.guards import declared_length
from deadpan.apps.web.prediction.admission import Capacity, check_key
from deadpan.apps.web.prediction.batching import Batcher, Result
from deadpan.apps.web.prediction.metrics import Metrics
from deadpan.apps.web.prediction.reading import metered
from deadpan.encoders.batches import BATCH_SIZE
from deadpan.errors import InputError, keeping_warnings
from deadpan.explain import Explanation, explain
from deadpan.io.cells import MEDIA
from deadpan.predictor import Predictor
from deadpan.sample import Sample

T = TypeVar("T")

_MEDIA_BATCH_SIZE = 8
_TEXT_BATCHES = 2  # at once, so that the cores have one while the other is prepared or answered
_MOST_EXPLANATIONS = 32
_MOST_TABLES = 4
_LARGEST_BODIES_HELD = 2


class Service:
    """Texts, media, explanations and tables each have a thread, so slow work stalls no other."""

    def __init__(self, predictor: Predictor, api_key: str | None, queue: int) -> None:
        self.api_key, self.predictor = api_key, predictor
        self.items = Capacity(queue)
        self.explanations = Capacity(_MOST_EXPLANATIONS)
        self.tables = Capacity(_MOST_TABLES)
        self._bytes = Capacity(_LARGEST_BODIES_HELD * limits.REQUEST_MB.value * 1e6)
        self.metrics = Metrics(lambda: self.items.held)
        self._texts = Batcher(predictor, BATCH_SIZE, self.metrics.batch_size.observe, _TEXT_BATCHES)
        self._media = Batcher(predictor, _MEDIA_BATCH_SIZE, self.metrics.batch_size.observe)
        self._explaining = ThreadPoolExecutor(1, "deadpan-explain")
        self._scoring = ThreadPoolExecutor(1, "deadpan-table")
        self.rows_scored: dict[str, int] = {}  # for each table in hand, by its sender's name for it
        self._identities: dict[str, dict[str, Any]] = {}
        self.identity(predictor.pick(Sample()))

    def identity(self, judge: Predictor) -> dict[str, Any]:
        """Kept, since a fingerprint is a hash of the whole manifest."""
        if (name := judge.name) not in self._identities:
            self._identities[name] = {"detector": name, "fingerprint": judge.fingerprint}
        return self._identities[name]

    @contextmanager
    def admit(
        self, request: Request, capacity: Capacity
    ) -> Iterator[tuple[Request, Callable[[int], None]]]:
        """Check the key and the room before any of the body is read.

        Yields the request to read, and a function that takes places beyond the first.
        """
        check_key(request, self.api_key)
        self._bytes.check(declared_length(request.scope) or 0)
        with capacity.claim(1) as take_places, self._bytes.claim() as take_bytes:
            yield metered(request, take_bytes), take_places

    async def predict(self, samples: Sequence[Sample]) -> list[Result]:
        pending = [
            (self._media if any(map(sample.has, MEDIA)) else self._texts).submit(sample)
            for sample in samples
        ]
        return await asyncio.gather(*pending)

    async def explain(self, samples: Sequence[Sample]) -> list[Explanation | InputError]:
        # One at a time, so that other requests take turns with a long list.
        loop = asyncio.get_running_loop()
        return [await loop.run_in_executor(self._explaining, self._explain, s) for s in samples]

    async def in_table_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._scoring, work)

    def reply(self, sample: Sample, result: Result | Explanation) -> dict[str, Any]:
        """With the item's own id and threshold, and the detector that judged it."""
        own = {} if sample.extra["id"] is None else {"id": sample.extra["id"]}
        if isinstance(result, InputError):
            return own | {"error": str(result)}
        reply = own | result.to_dict() | self.identity(self.predictor.pick(sample))
        if (threshold := sample.extra["threshold"]) is not None:
            reply["sarcastic"] = reply["probability"] >= threshold
            for share in reply.get("shares", ()):
                share["sarcastic_alone"] = share["probability_alone"] >= threshold
        self.metrics.probability.labels(reply["detector"]).observe(reply["probability"])
        return reply

    def close(self) -> None:
        self._texts.close()
        self._media.close()
        self._explaining.shutdown()
        self._scoring.shutdown()

    def _explain(self, sample: Sample) -> Explanation | InputError:
        try:
            with keeping_warnings() as kept:
                found = explain(self.predictor, sample)
        except InputError as error:
            return error
        warnings = tuple(dict.fromkeys([*found.prediction.warnings, *kept]))
        return replace(found, prediction=replace(found.prediction, warnings=warnings))
