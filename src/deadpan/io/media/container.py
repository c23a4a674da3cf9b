"""The one way to open sound and video: FFmpeg sees the given file and can reach nothing else."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from deadpan.errors import InputError, warn
from deadpan.io.media.source import Clip, file_size, open_source, source_name
from deadpan.io.media.tracks import CHOSEN_SOUND, choose_track, listed
from deadpan.progress import note
from deadpan.sample import MediaFile

_CLOCK_RESET_SECONDS = 10
# Formats that are lists of other files or addresses, or that draw any text file as a video.
_REFUSED_FORMATS = frozenset(
    {"concat", "hls", "dash", "imf", "webm_dash_manifest", "image2", "vobsub", "lavfi", "tty"}
    | {"sdp", "rtp", "rtsp", "sap", "avisynth", "vapoursynth"}
)
_PLAYLIST = re.compile(rb"#EXTM3U|ffconcat|<MPD|\[playlist\]|<playlist|<asx|\Av=0\s", re.IGNORECASE)


@contextmanager
def open_container(source: MediaFile) -> Iterator[InputContainer]:
    """Open a sound or video file, or its bytes. What cannot be read raises InputError."""
    if isinstance(source, Clip) and "unread container" in source.known:
        with source.open:
            yield source.known.pop("unread container")
        return
    name = source_name(source)
    with open_source(source) as file:
        if not file_size(file):
            raise InputError(f"{name} is empty; give a sound or video file")
        try:
            container = av.open(
                _Reader(file),
                "r",
                # With no protocol allowed, even a format missing from the list opens nothing.
                container_options={"protocol_whitelist": "none", "format_whitelist": _formats()},
                metadata_errors="replace",
            )
        except (av.FFmpegError, OSError):
            raise InputError(f"{name} {_why_unreadable(file)}") from None
        with container:
            yield container


@contextmanager
def open_headers(source: MediaFile) -> Iterator[InputContainer]:
    """As `open_container`. A Clip whose headers tell its length stays open for its decoder."""
    with ExitStack() as opened:
        container = opened.enter_context(open_container(source))
        yield container
        if isinstance(source, Clip) and (container.duration or 0) > 0:
            source.known["unread container"] = container
            source.open.push(opened.pop_all())


def audio_stream(container: InputContainer) -> av.AudioStream | None:
    """The sound track that was asked for, or else that of the English dialogue."""
    return choose_track(_sound_tracks(container), CHOSEN_SOUND.get())


def say_which_sound(source: MediaFile) -> None:
    with open_container(source) as container:
        if len(tracks := _sound_tracks(container)) > 1:
            note(f"Sound tracks: {listed(tracks, audio_stream(container))}")


def _sound_tracks(container: InputContainer) -> list[av.AudioStream]:
    return [stream for stream in container.streams.audio if stream.codec_context is not None]


def video_stream(container: InputContainer) -> av.VideoStream | None:
    """The picture track that a player would choose. An album's cover is not one."""
    moving = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    return choose_track([s for s in moving if s.codec_context is not None])


def start_time(container: InputContainer) -> float:
    """The timestamp that a player shows as 0:00, in seconds."""
    return (container.start_time or 0) / av.time_base


def is_clock_reset(container: InputContainer, jump: float) -> bool:
    """Whether a jump in the timestamps, in seconds, is a broadcast's clock starting anew."""
    may_reset = container.format.flags & cast(int, av.format.Flags.ts_discont.value)
    return bool(may_reset) and abs(jump) > _CLOCK_RESET_SECONDS


def read_packets(container: InputContainer, *streams: Stream) -> Iterator[av.Packet]:
    """The packets of `streams`, as far as the file can be read."""
    try:
        for packet in container.demux(*streams):
            if packet.size:
                yield packet
    # PyAV raises IndexError when a damaged file seems to start a new stream.
    except (av.FFmpegError, OSError, IndexError):
        return


def decode_frames(container: InputContainer, stream: Any, name: str) -> Iterator[Any]:
    """The frames of one stream. Damaged packets are skipped with a warning, as a player would."""
    frames = damaged = 0
    packets = read_packets(container, stream)
    while True:
        packet = next(packets, None)  # None drains the decoder.
        try:
            decoded = stream.decode(packet)
        except av.FFmpegError:
            decoded, damaged = [], damaged + 1
        for frame in decoded:
            frames += 1
            frame.time_base = frame.time_base or stream.time_base
            yield frame
        if packet is None:
            break
    track = "sound" if stream.type == "audio" else "picture"
    if not frames:
        raise InputError(f"{name} has no {track} that can be decoded; get a whole copy")
    if damaged:
        warn(f"{name} is damaged or cut off; the {track} that could be decoded was used")


class _Reader:
    """A file as FFmpeg wants it: nameless, so that content decides the format, not the suffix."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.read = file.read
        self.tell = file.tell

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError, OverflowError):  # An offset from a damaged index.
            return -1


@cache
def _formats() -> str:
    names = {name for group in av.formats_available for name in group.split(",")}
    return ",".join(sorted(names - _REFUSED_FORMATS))


def _why_unreadable(file: BinaryIO) -> str:
    file.seek(0)
    head = file.read(1024)
    if _PLAYLIST.search(head):
        return "is a playlist, and those are never followed; give the sound or video file itself"
    if head[4:8] == b"ftyp":
        return "is cut off or damaged: its index cannot be read; get a whole copy"
    return "is not sound or video, or is damaged; give a file that a player can open"
