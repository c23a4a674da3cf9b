"""From Samples to the arrays that a network takes, with or without the cache."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from deadpan.encoders.base import TRUNCATED, Arrays, Item, Preparer, length_of
from deadpan.encoders.batches import batches_by_length
from deadpan.errors import InputError
from deadpan.sample import Sample
from deadpan.store.cache import FeatureCache, cache_key


@dataclass(frozen=True)
class Frozen:
    """A stream whose features never change, and so can be cached."""

    signature: str
    encode: Callable[[list[Arrays]], list[Arrays]]


class Inputs:
    """Prepares every stream of a sample, and each distinct input of a stream only once."""

    def __init__(
        self, preparers: Mapping[str, Preparer], frozen: Mapping[str, Frozen] | None = None
    ) -> None:
        self.preparers = preparers
        self.frozen = frozen or {}
        # An explanation asks about the same clip many times in a row.
        self._latest: dict[str, tuple[str, Arrays]] = {}
        self._preparing = threading.Lock()

    def items(
        self, samples: Sequence[Sample], cache: FeatureCache | None = None
    ) -> list[Item | InputError]:
        """An item for each sample, or the error that it caused.

        With a `cache`, the `frozen` streams come encoded, through it.
        """
        with self._preparing:
            return self._items(samples, cache)

    def _items(
        self, samples: Sequence[Sample], cache: FeatureCache | None
    ) -> list[Item | InputError]:
        results: list[Item | InputError] = []
        # For each stream, by identity: its arrays, and the items that share them.
        found: dict[str, dict[str, tuple[Arrays, list[Item]]]] = {s: {} for s in self.preparers}
        for sample in samples:
            item: Item = {}
            try:
                for stream, preparer in self.preparers.items():
                    if (identity := preparer.identify(sample)) is None:
                        continue
                    if (
                        cache
                        and stream in self.frozen
                        and (kept := self._kept(stream, identity, cache))
                    ):
                        item[stream] = kept
                        continue
                    if identity not in found[stream]:
                        found[stream][identity] = (self._prepare(stream, identity, sample), [])
                    item[stream], sharing = found[stream][identity]
                    sharing.append(item)
                results.append(item)
            except InputError as error:
                results.append(error)
        for stream in self.frozen:
            uses = sum(len(sharing) for _, sharing in found[stream].values())
            if cache or 2 * len(found[stream]) <= uses:
                self._encode(stream, found[stream], cache)
        return results

    def _kept(self, stream: str, identity: str, cache: FeatureCache) -> Arrays | None:
        return cache.get(cache_key(self.frozen[stream].signature, identity))

    def _prepare(self, stream: str, identity: str, sample: Sample) -> Arrays:
        if stream not in self._latest or self._latest[stream][0] != identity:
            self._latest[stream] = identity, self.preparers[stream].prepare(sample)
        return self._latest[stream][1]

    def _encode(
        self,
        stream: str,
        found: Mapping[str, tuple[Arrays, list[Item]]],
        cache: FeatureCache | None,
    ) -> None:
        identities, frozen = list(found), self.frozen[stream]
        for batch in batches_by_length([length_of(arrays) for arrays, _ in found.values()]):
            prepared = {identities[index]: found[identities[index]][0] for index in batch}
            encoded = dict(zip(prepared, frozen.encode(list(prepared.values())), strict=True))
            for identity, arrays in encoded.items():
                if TRUNCATED in prepared[identity]:
                    arrays[TRUNCATED] = prepared[identity][TRUNCATED]
                for item in found[identity][1]:
                    item[stream] = arrays
            if cache:
                cache.put({cache_key(frozen.signature, i): a for i, a in encoded.items()})
