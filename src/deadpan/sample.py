"""What goes into a detector."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeAlias

from deadpan.errors import InputError
from deadpan.outputs import CLASSES, SARCASM

if TYPE_CHECKING:
    import numpy as np
    from PIL.Image import Image

MediaFile: TypeAlias = "str | os.PathLike[str] | bytes"
ImageSource: TypeAlias = "MediaFile | Image | np.ndarray"
AudioSource: TypeAlias = "MediaFile | tuple[np.ndarray, int]"

MODALITIES = ("text", "image", "tags", "audio", "video", "context", "speaker")


@dataclass(frozen=True)
class Turn:
    """Something said before the line in question: its `text`, and its `speaker` if known."""

    text: str
    speaker: str | None = None


@dataclass(frozen=True, init=False)
class Sample:
    """A post or a line of dialogue. Every part is optional.

    Args:
        text: The words.
        image: A path, a file's bytes, a Pillow image or an array.
        tags: Words for what the picture shows, as a list or one string.
        audio: A path, a file's bytes, or `(samples, sample_rate)`.
        video: A path or a file's bytes. It supplies the sound too, unless `audio` does.
        speaker: Who says the line.
        context: The earlier turns, oldest first: Turns, texts or `{speaker, text}` mappings.
        label: 1 for sarcastic, 0 for sincere.
        group: The show or source.
        id: Its name in messages.
        extra: A table's other columns.
        derived: What steps made, by their names.
        masked: Modalities that nothing may supply from another part; see `without`.
        picture_text: The words in the picture, if you have them. Otherwise they are read.
        sentiment: A second label, for what the writer really feels: "negative", "neutral" or
            "positive".
        language: Its ISO 639-1 code, if you know it. Otherwise that is found from the text.
        grades: For "sarcasm" or "sentiment", the probability of each class. Training takes these
            in place of the label.

    Raises:
        InputError: The text, the label or a turn is of the wrong kind.
    """

    text: str | None
    image: ImageSource | None
    tags: tuple[str, ...]
    audio: AudioSource | None
    video: MediaFile | None
    speaker: str | None
    context: tuple[Turn, ...]
    label: int | None
    group: str | None
    id: str | None
    extra: Mapping[str, Any] = field(hash=False)
    derived: Mapping[str, Any] = field(compare=False, repr=False)
    masked: frozenset[str] = field(repr=False)
    picture_text: str | None = field(repr=False)
    sentiment: str | None = field(repr=False)
    language: str | None = field(repr=False)
    grades: Mapping[str, Sequence[float]] = field(hash=False, repr=False)

    def __init__(
        self,
        text: str | None = None,
        image: ImageSource | None = None,
        tags: str | Sequence[str] | None = None,
        audio: AudioSource | None = None,
        video: MediaFile | None = None,
        speaker: str | None = None,
        context: str | Sequence[Turn | str | Mapping[str, Any]] | None = None,
        label: int | None = None,
        group: str | None = None,
        id: str | None = None,
        extra: Mapping[str, Any] | None = None,
        derived: Mapping[str, Any] | None = None,
        masked: Iterable[str] = (),
        picture_text: str | None = None,
        sentiment: str | None = None,
        language: str | None = None,
        grades: Mapping[str, Sequence[float]] | None = None,
    ) -> None:
        if text is not None and not isinstance(text, str):
            raise InputError(f"text must be a string, not {type(text).__name__}")
        if label is not None and label not in (0, 1):
            raise InputError(f"a label must be 1 (sarcastic) or 0, not {label!r}")
        if sentiment is not None and sentiment not in CLASSES["sentiment"]:
            raise InputError(f"a sentiment is negative, neutral or positive, not {sentiment!r}")
        turns = [context] if isinstance(context, str) else context or ()
        vars(self).update(
            text=text,
            image=image,
            tags=tuple(tags.split() if isinstance(tags, str) else tags or ()),
            audio=audio,
            video=video,
            speaker=speaker,
            context=tuple(_as_turn(turn) for turn in turns),
            label=None if label is None else int(label),
            group=group,
            id=id,
            extra=extra or {},
            derived=derived or {},
            masked=frozenset(masked),
            picture_text=picture_text,
            sentiment=sentiment,
            language=language,
            grades=grades or {},
        )

    def target(self, output: str) -> Sequence[float] | None:
        """The probability of each of `output`'s classes, if the sample has a grade or a label."""
        if output in self.grades:
            return self.grades[output]
        if (label := self.label if output == SARCASM else getattr(self, output)) is None:
            return None
        return [float(label in (index, name)) for index, name in enumerate(CLASSES[output])]

    def has(self, modality: str) -> bool:
        """Whether the sample carries `modality`. Blank text counts as absent."""
        value = getattr(self, modality)
        if modality in ("image", "audio", "video"):
            return value is not None
        return bool(value.strip() if isinstance(value, str) else value)

    @property
    def modalities(self) -> tuple[str, ...]:
        """The parts that it carries."""
        return tuple(name for name in MODALITIES if self.has(name))

    def replace(self, **changes: Any) -> Sample:
        """A copy with other values for some of its parts."""
        return replace(self, **changes)

    def without(self, *modalities: str) -> Sample:
        """A copy that lacks `modalities`, even where they could be had from another part."""
        lacking: dict[str, Any] = dict.fromkeys(modalities)
        if "video" in lacking and "audio" not in lacking and self.audio is None:
            lacking["audio"] = None if "audio" in self.masked else self.video
        return replace(self, **lacking, masked=self.masked | {*modalities})

    def enriched(self, name: str, value: Any, **parts: Any) -> Sample:
        """A copy with `parts` filled in, which records that the step `name` made `value`."""
        return replace(self, **parts, derived={**self.derived, name: value})


def _as_turn(turn: Turn | str | Mapping[str, Any]) -> Turn:
    if isinstance(turn, Turn):
        return turn
    if isinstance(turn, str):
        return Turn(turn)
    if isinstance(turn, Mapping) and isinstance(turn.get("text"), str):
        speaker = turn.get("speaker")
        return Turn(turn["text"], None if speaker is None else str(speaker))
    raise InputError(f"a context turn must be a text or {{speaker, text}}, not {turn!r:.60}")
