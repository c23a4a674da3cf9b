"""Subtitles from SRT, WebVTT, SBV and ASS files, and from a recording's own tracks."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pysubs2

from deadpan.errors import InputError, warn
from deadpan.files import PathLike
from deadpan.io.encoding import InputFile
from deadpan.io.media.cues import Line, spoken_lines
from deadpan.io.media.source import source_name
from deadpan.progress import note
from deadpan.sample import MediaFile

__all__ = ["Line", "embedded_subtitles", "read_subtitles"]

_HEAD_CHARACTERS = 20_000
_TIMING_ROW = re.compile(r"\s*-?\d+:\d[\d:.,\s]*-+>")
_TIME = re.compile(r"(?:(\d{1,2}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,3}))?")
_SBV_TIMING = re.compile(r"^(\d+:\d\d:\d\d\.\d+),(\d+:\d\d:\d\d\.\d+)[ \r]*$", re.MULTILINE)
_KARAOKE_TIME = re.compile(r"<[\d:.]+>")
_ASS_FIELDS = 9  # ReadOrder, Layer, Style, Name, three margins, Effect, Text


def read_subtitles(source: PathLike | InputFile) -> list[Line]:
    """The spoken lines of a subtitle file, whose format is told from its content."""
    source = source if isinstance(source, InputFile) else InputFile(source)
    path = source.name
    source.check_as_one_record()
    with source.open_text() as file:
        head = file.read(_HEAD_CHARACTERS)
        kind = _format_of(head)
        if kind is None:
            cause = "is not a subtitle file" if head.strip() else "is empty"
            raise InputError(f"{path} {cause}; give SRT, WebVTT, SBV or ASS")
        text = re.sub(r"\r+\n?", "\n", head + file.read())
    if kind == "sbv":
        text = _SBV_TIMING.sub(r"\1 --> \2", text).replace("[br]", "\n")
    if kind in ("srt", "vtt", "sbv"):
        return spoken_lines(_timed_cues(text, kind, path))
    try:
        events = pysubs2.SSAFile.from_string(text, kind)
    except (pysubs2.Pysubs2Error, ValueError, LookupError) as error:
        raise InputError(f"{path} is not valid ASS ({error}); correct it") from None
    return spoken_lines([_cue(event) for event in events if event.is_text])


def embedded_subtitles(path: MediaFile, number: int | None = None) -> list[Line]:
    """The lines of text track `number`, or else of that of the English dialogue. None: empty."""
    import av  # a subtitle file is read without it

    from deadpan.io.media.container import open_container, read_packets, start_time
    from deadpan.io.media.tracks import choose_track, listed

    with open_container(path) as container:
        tracks = [s for s in container.streams.subtitles if s.codec_context and s.codec.text_sub]
        if not choose_track(tracks, number):
            return []
        origin, damaged = start_time(container), Counter[int]()
        cues: dict[int, list[Line]] = {track.index: [] for track in tracks}
        for packet in read_packets(container, *tracks):
            try:
                cues[packet.stream.index] += _cues_of(packet, origin)
            except av.FFmpegError:
                damaged[packet.stream.index] += 1
        track = choose_track(tracks, number, [len(each) for each in cues.values()])
        if len(tracks) > 1:
            note(f"Subtitle tracks: {listed(tracks, track)}")
        if lost := damaged[track.index]:
            warn(f"{source_name(path)}: {lost} subtitles could not be decoded and were left out")
        return spoken_lines(cues[track.index])


def _cues_of(packet: Any, origin: float) -> Iterator[Line]:
    start = float((packet.pts or 0) * packet.time_base) - origin
    end = start + float((packet.duration or 0) * packet.time_base)
    for part in packet.stream.decode(packet):
        fields = getattr(part, "ass", b"").decode(errors="replace").split(",", 8)
        event = pysubs2.SSAEvent(text=fields[-1])
        if len(fields) == _ASS_FIELDS and event.is_text:
            yield Line(max(start, 0), max(end, 0), event.plaintext, fields[3])


def _format_of(head: str) -> str | None:
    if re.search(r"^\W?\[(Script Info|V4\+? Styles|Events)\]", head, re.MULTILINE | re.IGNORECASE):
        return "ssa" if "[v4 styles]" in head.lower() else "ass"
    if head.lstrip().startswith("WEBVTT"):
        return "vtt"
    if _SBV_TIMING.search(head.replace("\r", "\n")):
        return "sbv"
    return "srt" if any(map(_TIMING_ROW.match, head.splitlines())) else None


def _timed_cues(text: str, kind: str, path: PathLike) -> list[Line]:
    """pysubs2 would take WebVTT's notes and cue names, and any odd timing row, for dialogue."""
    cues: list[tuple[list[float], list[str]]] = []
    in_cue = False
    rows = text.split("\n")
    for number, (row, following) in enumerate(zip(rows, [*rows[1:], ""], strict=True), 1):
        if _TIMING_ROW.match(row):
            start, _, end = row.partition(">")
            times = [_TIME.search(start), _TIME.match(end.strip())]
            if not all(times):
                raise InputError(
                    f"{path}, line {number}: {row.strip():.60} is not a time span; "
                    "write it as 00:01:02,000 --> 00:01:04,500"
                )
            in_cue = True
            cues.append(([_seconds(time) for time in times if time], []))
        elif (kind == "vtt" and not row) or (
            row.strip().isdigit() and _TIMING_ROW.match(following)
        ):
            in_cue = False
        elif in_cue:
            cues[-1][1].append(_KARAOKE_TIME.sub("", row).replace(r"\N", "\n"))
    return [Line(span[0], span[1], "\n".join(said).strip(), "") for span, said in cues]


def _seconds(time: re.Match[str]) -> float:
    hours, minutes, seconds, fraction = time.groups("0")
    return float(f"{3600 * int(hours) + 60 * int(minutes) + int(seconds)}.{fraction}")


def _cue(event: pysubs2.SSAEvent) -> Line:
    start, end = max(event.start, 0) / 1000, max(event.end, 0) / 1000
    return Line(start, end, event.plaintext, event.name.strip())
