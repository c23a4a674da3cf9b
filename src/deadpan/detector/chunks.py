"""Cuts a stream of Samples into the chunks that the pipeline works on."""

import time
from collections.abc import Iterable, Iterator

from deadpan.data.columns import MEDIA
from deadpan.sample import Sample

# A chunk is sorted by length and searched for repeats; its media are held decoded.
_MOST_SAMPLES = 1024
_MOST_MEDIA = 32
_GROWTH = 4
_PATIENCE_SECONDS = 0.5


def chunked(samples: Iterable[Sample], at_hand: bool) -> Iterator[list[Sample]]:
    """Unless the samples are `at_hand`, chunks start at one sample and grow, and a slow source
    ends one early."""
    chunk: list[Sample] = []
    media: set[int] = set()
    size, opened = _MOST_SAMPLES if at_hand else 1, time.monotonic()
    for sample in samples:
        chunk.append(sample)
        media.update(id(source) for name in MEDIA if (source := getattr(sample, name)) is not None)
        slow = not at_hand and time.monotonic() - opened > _PATIENCE_SECONDS
        if slow or len(chunk) >= size or len(media) >= _MOST_MEDIA:
            yield chunk
            chunk, media = [], set()
            size, opened = min(size * _GROWTH, _MOST_SAMPLES), time.monotonic()
    if chunk:
        yield chunk
