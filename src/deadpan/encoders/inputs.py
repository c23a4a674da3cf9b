"""From Samples to the arrays that a network takes, with or without the cache."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from deadpan import limits
from deadpan.encoders.base import TRUNCATED, Arrays, Item, Preparer, length_of
from deadpan.encoders.cache import FeatureCache, cache_key
from deadpan.errors import InputError
from deadpan.sample import Sample

BATCH_SIZE = 32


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

    @cached_property
    def _cache(self) -> FeatureCache:
        return FeatureCache()

    def items(self, samples: Sequence[Sample], cache: bool = True) -> list[Item | InputError]:
        """An item for each sample, or the error that it caused.

        With `cache`, the `frozen` streams come encoded, through the feature cache.
        """
        results: list[Item | InputError] = []
        # For each stream, by identity: its arrays, and the items that share them.
        found: dict[str, dict[str, tuple[Arrays, list[Item]]]] = {s: {} for s in self.preparers}
        for sample in samples:
            item: Item = {}
            try:
                check_text(sample)
                for stream, preparer in self.preparers.items():
                    if (identity := preparer.identify(sample)) is None:
                        continue
                    if cache and stream in self.frozen and (kept := self._kept(stream, identity)):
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

    def _kept(self, stream: str, identity: str) -> Arrays | None:
        return self._cache.get(cache_key(self.frozen[stream].signature, identity))

    def _prepare(self, stream: str, identity: str, sample: Sample) -> Arrays:
        if stream not in self._latest or self._latest[stream][0] != identity:
            self._latest[stream] = identity, self.preparers[stream].prepare(sample)
        return self._latest[stream][1]

    def _encode(
        self, stream: str, found: Mapping[str, tuple[Arrays, list[Item]]], cache: bool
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
                self._cache.put({cache_key(frozen.signature, i): a for i, a in encoded.items()})


def check_text(sample: Sample) -> None:
    limits.TEXT_CHARACTERS.check(len(sample.text or ""), "the text")
    if sample.tags:
        limits.TEXT_CHARACTERS.check(sum(map(len, sample.tags)), "the text of the tags")
    for turn in sample.context:
        limits.TEXT_CHARACTERS.check(len(turn.text), "a context turn")


def item_length(item: Item) -> int:
    """The length to sort by: the text's where there is text, as its encoder costs the most."""
    if "text" in item:
        return length_of(item["text"])
    return max(map(length_of, item.values()), default=0)


def batches_by_length(lengths: Sequence[int], size: int = BATCH_SIZE) -> Iterator[list[int]]:
    """Indices in batches of similar length, so that little is spent on padding."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    return (order[start : start + size] for start in range(0, len(order), size))


def batches_by_shape(rows: Sequence[Arrays], size: int) -> Iterator[list[int]]:
    """Indices in batches that need no padding."""
    alike: dict[object, list[int]] = {}
    for index, row in enumerate(rows):
        alike.setdefault(tuple(array.shape for array in row.values()), []).append(index)
    return (same[at : at + size] for same in alike.values() for at in range(0, len(same), size))
