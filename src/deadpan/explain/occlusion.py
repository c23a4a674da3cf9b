"""Tags, turns, regions and spans of sound: each weighs the fall in log-odds without it."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise, product
from typing import Any, TypeVar

import numpy as np

from deadpan.explain.result import Region, SoundSpan, WeightedTurn, Word
from deadpan.explain.variants import Variants

T = TypeVar("T")

_MOST_APART = 12  # tags or turns that are weighed one by one; the rest share one weight
_GRID = 4
_PICTURE_SIDE = 512
_SOUND_RATE = 22_050
_MOST_SPANS = 8
_SHORTEST_SPAN_SECONDS = 0.5
_SOUND_BUDGET_SECONDS = 120  # each span costs a pass over the clip, so a long clip gets fewer


def weigh_tags(variants: Variants) -> tuple[Word, ...]:
    tags = variants.sample.tags
    falls = _falls(variants, "tags", tags, _without_each(tags))
    return tuple(map(Word, tags, _spread(falls, len(tags))))


def weigh_turns(variants: Variants) -> tuple[WeightedTurn, ...]:
    latest_first = variants.sample.context[::-1]
    reduced = (kept[::-1] for kept in _without_each(latest_first))
    weights = _spread(
        _falls(variants, "context", variants.sample.context, reduced), len(latest_first)
    )
    return tuple(
        WeightedTurn(turn.text, turn.speaker, weight)
        for turn, weight in zip(variants.sample.context, weights[::-1], strict=True)
    )


def weigh_regions(variants: Variants) -> tuple[Region, ...]:
    """Each cell of a grid is painted over in the picture's mean colour."""
    from deadpan.io.media.image import load_image

    assert variants.sample.image is not None
    picture = load_image(variants.sample.image, _PICTURE_SIDE)
    picture.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
    colour = tuple(round(level) for level in np.asarray(picture).mean(axis=(0, 1)))
    edges = list(pairwise(np.linspace(0, 1, _GRID + 1).tolist()))
    cells = [(left, top, right, bottom) for (top, bottom), (left, right) in product(edges, edges)]

    def without(cell: Sequence[float]) -> Any:
        left, top, right, bottom = np.round(np.multiply(cell, picture.size * 2)).astype(int)
        painted = picture.copy()
        painted.paste(colour, (left, top, right, bottom))
        return painted

    falls = _falls(variants, "image", picture, map(without, cells))
    return tuple(Region(*cell, fall) for cell, fall in zip(cells, falls, strict=True))


def weigh_sound(variants: Variants) -> tuple[SoundSpan, ...]:
    """Each span is cut out. Silence in its place would be heard as a pause, which is a cue."""
    from deadpan.io.media.audio import load_audio, sound_of

    source = sound_of(variants.sample)
    assert source is not None
    sound = load_audio(source, _SOUND_RATE)
    seconds = len(sound) / _SOUND_RATE
    affordable = max(2, _SOUND_BUDGET_SECONDS / seconds)
    count = max(1, int(min(_MOST_SPANS, affordable, seconds / _SHORTEST_SPAN_SECONDS)))
    spans = list(pairwise(np.linspace(0, len(sound), count + 1).astype(int).tolist()))

    def without(span: tuple[int, int]) -> Any:
        rest = np.delete(sound, slice(*span))
        return (rest, _SOUND_RATE) if rest.size else None

    falls = _falls(variants, "audio", (sound, _SOUND_RATE), map(without, spans))
    return tuple(
        SoundSpan(round(start / _SOUND_RATE, 2), round(end / _SOUND_RATE, 2), fall)
        for (start, end), fall in zip(spans, falls, strict=True)
    )


def _falls(variants: Variants, modality: str, whole: Any, reduced: Iterable[Any]) -> list[float]:
    # The whole is scored again beside its variants, having been resized or resampled as they were.
    scores = variants.with_each(modality, chain([whole], reduced))
    return [float(scores[0] - score) for score in scores[1:]]


def _without_each(parts: Sequence[T]) -> list[Sequence[T]]:
    """`parts` without each of the first few, and then without all the others."""
    apart = min(len(parts), _MOST_APART)
    variants: list[Sequence[T]] = [[*parts[:i], *parts[i + 1 :]] for i in range(apart)]
    return variants + ([parts[:apart]] if len(parts) > apart else [])


def _spread(falls: list[float], count: int) -> list[float]:
    """A weight for each of `count` parts, from the falls for `_without_each`."""
    others = count - _MOST_APART
    return falls[:-1] + [falls[-1] / others] * others if others > 0 else falls
