"""Which streams a model of a text and its picture reads, and the columns of the named ones."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from torch import Tensor

from deadpan.config.presets import BERT
from deadpan.encoders.network import Stream
from deadpan.errors import InputError

# One vector for each word, so that the nodes of a parse line up with them.
BY_WORD: dict[str, Any] = {"name": BERT, "pooling": "word_means"}


def picture_of(streams: Collection[str], choices: Mapping[str, str]) -> str:
    """The stream that stands for the picture. `choices` has one for `image` and one for `tags`."""
    found = [own for modality, own in choices.items() if modality in streams or own in streams]
    if "text" not in streams or not found:
        raise InputError(
            "this architecture reads a text with its picture or its tags; supply both, or use dmmd"
        )
    return found[0]


PATCHES = {"image": "image", "tags": "tags"}
REGIONS = {"image": "regions", "tags": "tag_lexicon"}


class Named(NamedTuple):
    """Words, tags or regions. A region has its name's meaning and its adjective's polarity."""

    meaning: Tensor  # [batch, length, width]
    polarity: Tensor  # [batch, length], from −1 to 1
    boxes: Tensor | None  # [batch, length, 4]: left, top, right, bottom
    look: Tensor  # the crop's features; for a word or a tag, its meaning

    @classmethod
    def of(cls, stream: Stream, lexicon_width: int) -> "Named":
        entry, seen = stream.vectors[..., :lexicon_width], stream.vectors[..., lexicon_width:]
        meaning, polarity = entry[..., :-1], entry[..., -1]
        if not seen.shape[-1]:
            return cls(meaning, polarity, None, meaning)
        return cls(meaning, polarity, seen[..., :4], seen[..., 4:])


def look_width(widths: Mapping[str, int]) -> int:
    if "regions" in widths:
        return widths["regions"] - widths["lexicon"] - 4
    return widths["lexicon"] - 1
