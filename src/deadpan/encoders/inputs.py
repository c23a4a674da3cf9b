"""From Samples to the arrays that a network takes, with or without the cache."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from deadpan import limits
from deadpan.encoders.base import TRUNCATED, Arrays, Item, Preparer, length_of
from deadpan.encoders.cache import FeatureCache
from deadpan.errors import InputError
from deadpan.sample import Sample

BATCH_SIZE = 32


@dataclass(frozen=True)
class Frozen:
    """A stream whose features never change, and so can be cached."""

    signature: str
    encode: Callable[[list[Arrays]], list[Arrays]]


class Inputs:
    """Prepares every stream of a sample. Those in `frozen` come encoded, through the cache."""

    def __init__(
        self, preparers: Mapping[str, Preparer], frozen: Mapping[str, Frozen] | None = None
    ) -> None:
        self.preparers = preparers
        self.frozen = frozen or {}

    @cached_property
    def _cache(self) -> FeatureCache:
        return FeatureCache()

    def items(self, samples: Sequence[Sample]) -> list[Item | InputError]:
        """An item for each sample, or the error that it caused."""
        results: list[Item | InputError] = []
        # For each frozen stream: by cache key, the prepared arrays and the items that await them.
        waiting: dict[str, dict[str, tuple[Arrays, list[Item]]]] = {s: {} for s in self.frozen}
        for sample in samples:
            item: Item = {}
            try:
                check_text(sample)
                for stream, preparer in self.preparers.items():
                    if (identity := preparer.identify(sample)) is None:
                        continue
                    if stream not in self.frozen:
                        item[stream] = preparer.prepare(sample)
                    elif (key := self._key(stream, identity)) in waiting[stream]:
                        waiting[stream][key][1].append(item)
                    elif cached := self._cache.get(key):
                        item[stream] = cached
                    else:
                        waiting[stream][key] = (preparer.prepare(sample), [item])
                results.append(item)
            except InputError as error:
                results.append(error)
        for stream, misses in waiting.items():
            self._encode(stream, misses)
        return results

    def _key(self, stream: str, identity: str) -> str:
        content = f"{self.frozen[stream].signature}:{identity}".encode(errors="replace")
        return hashlib.sha256(content).hexdigest()[:40]

    def _encode(self, stream: str, misses: Mapping[str, tuple[Arrays, list[Item]]]) -> None:
        keys = list(misses)
        for batch in batches_by_length([length_of(misses[key][0]) for key in keys]):
            prepared = [misses[keys[index]][0] for index in batch]
            encoded = self.frozen[stream].encode(prepared)
            for index, source, arrays in zip(batch, prepared, encoded, strict=True):
                if TRUNCATED in source:
                    arrays[TRUNCATED] = source[TRUNCATED]
                for item in misses[keys[index]][1]:
                    item[stream] = arrays
            self._cache.put({keys[i]: arrays for i, arrays in zip(batch, encoded, strict=True)})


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
