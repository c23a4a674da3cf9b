"""The work behind the routes: admitting a request, and running the model off the event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from starlette.requests import Request

from deadpan import limits
from deadpan.apps.web.guards import declared_length
from deadpan.apps.web.prediction.admission import Capacity, check_key
from deadpan.apps.web.prediction.batching import Batcher, characters_in
from deadpan.apps.web.prediction.metrics import Metrics
from deadpan.apps.web.prediction.reading import Malformed, metered
from deadpan.apps.web.prediction.tables import ScoredTable, TakingTurns, Upload
from deadpan.apps.web.replies import FORESEEN, describe_error, status_of
from deadpan.encoders.batches import BATCH_SIZE
from deadpan.errors import InputError, keeping_warnings
from deadpan.explain import Explanation, explain
from deadpan.io.cells import MEDIA
from deadpan.prediction import Prediction
from deadpan.predictor import Predictor
from deadpan.sample import Sample

_MEDIA_BATCH_SIZE = 8
_TEXT_BATCHES = 2  # at once, so that the cores have one while the other is prepared or answered
_LONG_TEXT = 2000  # characters
_MOST_EXPLANATIONS = 32
_MOST_TABLES = 4
_LARGEST_BODIES_HELD = 2


class ItemReply(NamedTuple):
    """`status` is that of a request that holds the item alone."""

    body: dict[str, Any]
    status: int = 200


class Service:
    """Each kind of work has a thread of its own, so that the slow kinds stall no other."""

    def __init__(self, predictor: Predictor, api_key: str | None, queue: int) -> None:
        self.api_key, self.predictor = api_key, predictor
        self.items = Capacity(queue)
        self.explanations = Capacity(_MOST_EXPLANATIONS)
        self.tables = Capacity(_MOST_TABLES)
        self._bytes = Capacity(_LARGEST_BODIES_HELD * limits.REQUEST_MB.value * 1e6)
        self.metrics = Metrics(lambda: self.items.held)
        self._texts = Batcher(self._judge, BATCH_SIZE, _TEXT_BATCHES)
        self._long_texts = Batcher(self._judge, BATCH_SIZE)
        self._media = Batcher(self._judge, _MEDIA_BATCH_SIZE)
        self._explaining = ThreadPoolExecutor(1, "deadpan-explain")
        self._scoring = ThreadPoolExecutor(1, "deadpan-table")
        self._reading_tables = ThreadPoolExecutor(_MOST_TABLES, "deadpan-upload")
        self.jobs: dict[str, TakingTurns] = {}  # the tables in hand, by their senders' names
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

    async def predict(self, items: Sequence[Sample | Malformed]) -> list[ItemReply]:
        lanes: dict[Batcher[ItemReply], dict[int, Sample]] = {}
        for place, item in enumerate(items):
            if isinstance(item, Sample):
                lanes.setdefault(self._lane_for(item), {})[place] = item
        pending = {
            place: result
            for lane, own in lanes.items()
            for place, result in zip(own, lane.submit(list(own.values())), strict=True)
        }
        try:
            return [
                await _or_refusal(item, pending[place])
                if isinstance(item, Sample)
                else _refusal(*item)
                for place, item in enumerate(items)
            ]
        finally:
            for result in pending.values():  # after a fault, nobody waits for the rest
                result.cancel()

    async def explain(self, items: Sequence[Sample | Malformed]) -> list[ItemReply]:
        async def reply(sample: Sample) -> ItemReply:
            return await asyncio.to_thread(self._reply, sample, await self.explanation_of(sample))

        # One at a time, so that other requests take turns with a long list.
        return [
            await _or_refusal(item, reply(item)) if isinstance(item, Sample) else _refusal(*item)
            for item in items
        ]

    async def explanation_of(self, sample: Sample) -> Explanation:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._explaining, self._explain, sample)

    async def score(self, upload: Upload) -> ScoredTable:
        """If it is cancelled, it ends with the shard in hand, before the upload's folder goes."""
        self.jobs[upload.job] = turns = TakingTurns(self._scoring)
        loop = asyncio.get_running_loop()
        work = loop.run_in_executor(self._reading_tables, upload.score, self.predictor, turns)
        try:
            return await asyncio.shield(work)
        finally:
            turns.abandoned = True
            self.jobs.pop(upload.job, None)
            await asyncio.gather(work, return_exceptions=True)

    def close(self) -> None:
        for lane in (self._texts, self._long_texts, self._media):
            lane.close()
        for threads in (self._explaining, self._reading_tables, self._scoring):
            threads.shutdown()

    def _lane_for(self, sample: Sample) -> Batcher[ItemReply]:
        if any(map(sample.has, MEDIA)):
            return self._media
        return self._long_texts if characters_in(sample) > _LONG_TEXT else self._texts

    def _judge(self, samples: list[Sample]) -> list[ItemReply]:
        self.metrics.batch_size.observe(len(samples))
        return list(map(self._reply, samples, self.predictor.judge(samples)))

    def _explain(self, sample: Sample) -> Explanation:
        with keeping_warnings() as kept:
            found = explain(self.predictor, sample)
        warnings = tuple(dict.fromkeys([*found.prediction.warnings, *kept]))
        return replace(found, prediction=replace(found.prediction, warnings=warnings))

    def _reply(self, sample: Sample, result: Prediction | Explanation | InputError) -> ItemReply:
        """With the item's own id and threshold, and the detector that judged it."""
        if isinstance(result, InputError):
            return _refusal(result, sample.extra["id"])
        body = _named(sample.extra["id"]) | result.to_dict()
        known = sample.replace(language=body.get("language", sample.language))
        body |= self.identity(self.predictor.pick(known))
        if (threshold := sample.extra["threshold"]) is not None:
            body["sarcastic"] = body["probability"] >= threshold
            body |= {"threshold": threshold} if "threshold" in body else {}
            for share in body.get("shares", ()):
                if share["probability_alone"] is not None:
                    share["sarcastic_alone"] = share["probability_alone"] >= threshold
        self.metrics.probability.labels(body["detector"]).observe(body["probability"])
        return ItemReply(body)


async def _or_refusal(sample: Sample, reply: Awaitable[ItemReply]) -> ItemReply:
    """A clip whose detector cannot be loaded must not fail the texts in its list."""
    try:
        return await reply
    except FORESEEN as error:
        return _refusal(error, sample.extra["id"])


def _refusal(error: Exception, item_id: str | int | None) -> ItemReply:
    return ItemReply(_named(item_id) | describe_error(error), status_of(error))


def _named(item_id: str | int | None) -> dict[str, Any]:
    return {} if item_id is None else {"id": item_id}
