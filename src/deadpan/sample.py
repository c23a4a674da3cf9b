"""What goes into a detector, and what comes out."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeAlias

from deadpan.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from PIL.Image import Image

MediaFile: TypeAlias = "str | os.PathLike[str] | bytes"
ImageSource: TypeAlias = "MediaFile | Image | np.ndarray"
AudioSource: TypeAlias = "MediaFile | tuple[np.ndarray, int]"

MODALITIES = ("text", "image", "tags", "audio", "video", "context", "speaker")


@dataclass(frozen=True)
class Turn:
    """Something said before the line in question."""

    text: str
    speaker: str | None = None


@dataclass(frozen=True, init=False)
class Sample:
    """A post or a line of dialogue. Every part is optional.

    `tags` may be given as one string of words, and `context` as texts or `{speaker, text}`
    mappings, oldest first. `group` is the show or source; `extra` holds a table's other columns.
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
    ) -> None:
        if text is not None and not isinstance(text, str):
            raise InputError(f"text must be a string, not {type(text).__name__}")
        if label is not None and label not in (0, 1):
            raise InputError(f"a label must be 1 (sarcastic) or 0, not {label!r}")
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
        )

    def has(self, modality: str) -> bool:
        """Whether the sample carries `modality`. Blank text counts as absent."""
        value = getattr(self, modality)
        if modality in ("image", "audio", "video"):
            return value is not None
        return bool(value.strip() if isinstance(value, str) else value)

    @property
    def modalities(self) -> tuple[str, ...]:
        return tuple(name for name in MODALITIES if self.has(name))

    def replace(self, **changes: Any) -> Sample:
        return replace(self, **changes)


def _as_turn(turn: Turn | str | Mapping[str, Any]) -> Turn:
    if isinstance(turn, Turn):
        return turn
    if isinstance(turn, str):
        return Turn(turn)
    if isinstance(turn, Mapping) and isinstance(turn.get("text"), str):
        speaker = turn.get("speaker")
        return Turn(turn["text"], None if speaker is None else str(speaker))
    raise InputError(f"a context turn must be a text or {{speaker, text}}, not {turn!r:.60}")


@dataclass(frozen=True)
class Prediction:
    """A verdict.

    `modalities` are those that were used. `tags` are what the tagger saw in the picture, and
    `transcript` is what was heard when no text was given. `warnings` qualify the verdict.
    """

    sarcastic: bool
    probability: float
    modalities: tuple[str, ...]
    truncated: bool = False
    tags: tuple[str, ...] = ()
    transcript: str | None = None
    warnings: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The JSON form: the verdict, and the other fields where they say something."""
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in vars(self).items()
            if value or name in ("sarcastic", "probability", "modalities")
        }
