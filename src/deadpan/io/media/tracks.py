"""Which of a recording's tracks of sound or subtitles holds its English dialogue."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from av.stream import Disposition

from deadpan.errors import InputError

CHOSEN_SOUND: ContextVar[int | None] = ContextVar("sound track", default=None)

_NOT_DIALOGUE = re.compile(
    r"\b(signs?|songs?|forced|comment\w*|descri\w+|foreign)\b", re.IGNORECASE
)
_WHOLE = re.compile(r"\b(full|dialogue)\b", re.IGNORECASE)
_SIDE_TRACK = Disposition.forced | Disposition.comment | Disposition.visual_impaired


@contextmanager
def using_sound_track(number: int | None) -> Iterator[None]:
    """Within it, and in this thread, every recording is heard through this track."""
    token = CHOSEN_SOUND.set(number)
    try:
        yield
    finally:
        CHOSEN_SOUND.reset(token)


def choose_track(
    tracks: Sequence[Any], number: int | None = None, sizes: Sequence[int] | None = None
) -> Any:
    """Track `number`, counted from 1, or else the best. `sizes` are their counts of cues."""
    if number is not None and not 1 <= number <= len(tracks):
        raise InputError(f"there is no track {number} of that kind; it has {listed(tracks)}")
    if number is not None:
        return tracks[number - 1]

    def merit(place: int) -> tuple[bool, ...]:
        track, title = tracks[place], tracks[place].metadata.get("title", "")
        is_aside = track.disposition & _SIDE_TRACK or (
            _NOT_DIALOGUE.search(title) and not _WHOLE.search(title)
        )
        is_whole = not is_aside and (not sizes or 2 * sizes[place] >= max(sizes))
        is_english = (track.language or "").lower().startswith("en")
        return is_whole, is_english, bool(track.disposition & Disposition.default)

    return tracks[max(range(len(tracks)), key=merit)] if tracks else None


def listed(tracks: Sequence[Any], chosen: Any = None) -> str:
    def describe(number: int, track: Any) -> str:
        about = ", ".join(filter(None, [track.language, track.metadata.get("title")])) or "unnamed"
        return f"{number} ({about}){' is used' if track is chosen else ''}"

    return "; ".join(describe(*each) for each in enumerate(tracks, 1)) or "none"
