"""A word's weight is the fall in log-odds when it is deleted."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain, pairwise, repeat
from math import ceil

from deadpan.explain.result import Word
from deadpan.explain.variants import Variants
from deadpan.io.prose import ends_sentence

# Deleting each word in turn costs words × words. Past this many, which two cores encode in about
# a second, each word is deleted from its own passage in place of the whole text.
WORD_BUDGET = 1600
_SHORTEST_PASSAGE = 8


def weigh_words(variants: Variants, part: str = "text") -> tuple[Word, ...]:
    """Words are what stands between spaces, in the text or in `picture_text`.

    Those past the encoder's window, or outside the passage that decided, weigh 0.
    """
    text, deciding = getattr(variants.sample, part) or "", variants.prediction.passage
    words, weights = text.split(), []
    first, read = 0, words[: _count_read(variants, words)]
    if deciding is not None and deciding in text:
        first, read = len(f"{text[: text.index(deciding)]}.".split()) - 1, deciding.split()
    passages = split_passages(read, ceil(len(read) ** 2 / WORD_BUDGET))
    texts = [text for passage in passages for text in _whole_then_without_each(passage)]
    scores = iter(variants.with_each(part, texts).tolist())
    for passage in passages:
        whole = next(scores)
        # A word moves a passage more than it moves the text, about in the ratio of their lengths.
        weights += [(whole - next(scores)) * len(passage) / len(read) for _ in passage]
    return tuple(map(Word, words, chain([0.0] * first, weights, repeat(0.0))))


def split_passages(words: Sequence[str], count: int) -> list[Sequence[str]]:
    """About `count` passages of like length, each cut moved to a sentence's end if one is near."""
    count = max(1, min(count, len(words) // _SHORTEST_PASSAGE))
    length = len(words) / count
    reach = int(length / 3)
    cuts = [0]
    for number in range(1, count):
        even = round(number * length)
        near = range(even - reach, even + reach + 1)
        ends = [(abs(cut - even), cut) for cut in near if ends_sentence(words[cut - 1])]
        cuts.append(min(ends)[1] if ends else even)
    return [words[start:end] for start, end in pairwise([*cuts, len(words)])]


def _whole_then_without_each(words: Sequence[str]) -> list[str]:
    without = (" ".join([*words[:index], *words[index + 1 :]]) for index in range(len(words)))
    return [" ".join(words), *without]


def _count_read(variants: Variants, words: Sequence[str]) -> int:
    """How many words fill the encoder's window."""

    def overflows(count: int) -> bool:
        return variants.overflows(" ".join(words[:count]))

    if not variants.prediction.truncated:
        return len(words)
    most = 64
    while most < len(words) and not overflows(most):
        most *= 2
    return bisect_left(range(min(most, len(words))), True, lo=1, key=overflows)
