"""A scan as a file: JSON, marked subtitles, or a page that plays each moment."""

import html
import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

import pysubs2

from deadpan import pages
from deadpan.apps.scan.verdicts import Verdict
from deadpan.errors import InputError
from deadpan.io.media.clip_info import media_info
from deadpan.replacing import write_output

# Brackets make it a sound cue, so marked subtitles can be scanned again.
MARK = "[sarcastic]"
_SUBTITLES = (".srt", ".vtt", ".ass")
_SUFFIXES = (".html", ".json", *_SUBTITLES)
_TICKS = 4


def check_format(output: Path) -> None:
    if output.is_dir() or output.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{output}: name a file that ends in one of {', '.join(_SUFFIXES)}")


def write_scan(
    verdicts: Sequence[Verdict],
    recording: Path,
    output: Path,
    threshold: float,
    warnings: Iterable[str] = (),
) -> None:
    """The format follows the suffix of `output`. A timeline also shows `warnings`."""
    check_format(output)
    suffix = output.suffix.lower()
    if suffix == ".json":
        text = json.dumps([verdict.to_dict() for verdict in verdicts], indent=2) + "\n"
    elif suffix in _SUBTITLES:
        text = _marked_subtitles(verdicts, suffix.removeprefix("."))
    else:
        text = _timeline(verdicts, recording, output, threshold, warnings)
    write_output(output, text)


def clock(seconds: float) -> str:
    """`m:ss`, or `h:mm:ss` from an hour on."""
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def _marked_subtitles(verdicts: Sequence[Verdict], kind: str) -> str:
    subtitles = pysubs2.SSAFile()
    for verdict in verdicts:
        line = verdict.line
        event = pysubs2.SSAEvent(start=round(line.start * 1000), end=round(line.end * 1000))
        text = f"{MARK} {line.text}" if verdict.sarcastic else line.text
        if kind == "ass":
            event.name = (line.speaker or "").replace(",", " ")
        elif line.speaker:
            text = f"{line.speaker}: {text}"
        event.text = html.escape(text, quote=False) if kind == "vtt" else text
        subtitles.append(event)
    return subtitles.to_string(kind, keep_ssa_tags=True)


def _timeline(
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
        threshold=threshold,
        warnings=list(warnings),
        clock=clock,
    )


def _address(recording: Path, folder: Path) -> str:
    """Relative where possible, so that the page and the recording can move together."""
    try:
        return quote(os.fsencode(Path(os.path.relpath(recording, folder)).as_posix()))
    except ValueError:  # On another drive.
        return recording.as_uri()
