"""A scan as a page that plays each moment, with a lane for each speaker."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from deadpan import pages
from deadpan.apps.scan.verdicts import Verdict
from deadpan.io.media.clip_info import media_info

_TICKS = 4
_MOST_LANES = 8  # They stay in view while the lines scroll, so they must leave room.


class Exchange(NamedTuple):
    speaker: str | None
    addressee: str | None
    sarcastic: int
    judged: int


def timeline(
    verdicts: Sequence[Verdict],
    recording: Path,
    output: Path,
    threshold: float,
    warnings: Iterable[str],
) -> str:
    info = media_info(recording)
    duration = max(info.duration, *(verdict.line.end for verdict in verdicts), 0.001)
    return pages.render(
        "scan.html",
        name=os.fsencode(recording.name).decode(errors="replace"),
        address=_address(recording.resolve(), output.resolve().parent),
        player="video" if info.has_video else "audio",
        has_sound=info.has_audio,
        duration=duration,
        ticks=[clock(duration * tick / _TICKS) for tick in range(_TICKS + 1)],
        verdicts=verdicts,
        lanes=_lanes(verdicts),
        exchanges=_exchanges(verdicts),
        threshold=threshold,
        warnings=list(warnings),
        clock=clock,
    )


def clock(seconds: float) -> str:
    """`m:ss`, or `h:mm:ss` from an hour on."""
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def _lanes(verdicts: Sequence[Verdict]) -> list[tuple[str, list[Verdict]]]:
    """Those who say least, and lines with no speaker, share the last. Alone, it needs no name."""
    counts = Counter(verdict.line.speaker for verdict in verdicts if verdict.line.speaker)
    own = dict(counts.most_common(_MOST_LANES))
    lanes = [
        (name, [v for v in verdicts if v.line.speaker == name]) for name in counts if name in own
    ]
    if (rest := [verdict for verdict in verdicts if verdict.line.speaker not in own]) or not lanes:
        lanes.append(("Others" if lanes else "", rest))
    return lanes


def _exchanges(verdicts: Sequence[Verdict]) -> list[Exchange]:
    """Who was sarcastic to whom, the most often first."""
    judged = Counter((v.line.speaker, v.addressee) for v in verdicts if v.prediction)
    sarcastic = Counter((v.line.speaker, v.addressee) for v in verdicts if v.sarcastic)
    return [Exchange(*pair, count, judged[pair]) for pair, count in sarcastic.most_common()]


def _address(recording: Path, folder: Path) -> str:
    """Relative where possible, so that the page and the recording can move together."""
    try:
        return quote(os.fsencode(Path(os.path.relpath(recording, folder)).as_posix()))
    except ValueError:  # On another drive.
        return recording.as_uri()
