"""What a sound or video file holds, found without decoding it, and the limits on its length."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import av

from deadpan import limits
from deadpan.errors import InputError
from deadpan.io.media.container import (
    audio_stream,
    open_headers,
    read_packets,
    start_time,
    video_stream,
)
from deadpan.io.media.source import content_hash, is_file_source, remembered, source_name
from deadpan.sample import AudioSource, MediaFile

LengthCheck = Callable[[float, str], None]


@dataclass(frozen=True)
class MediaInfo:
    """`duration` is in seconds. What describes an absent track is None; sizes are as stored."""

    bytes: int
    duration: float
    sample_rate: int | None
    channels: int | None
    width: int | None
    height: int | None
    has_audio: bool
    has_video: bool


def media_info(source: MediaFile) -> MediaInfo:
    """Read the headers. If they give no duration, as in a browser's recording, the packets do."""
    return remembered(source, "headers", lambda: _read_info(source))


def _read_info(source: MediaFile) -> MediaInfo:
    with open_headers(source) as container:
        audio, video = audio_stream(container), video_stream(container)
        if audio is None and video is None:
            raise InputError(
                f"{source_name(source)} holds neither sound nor video; give a file that does"
            )
        return MediaInfo(
            bytes=container.size or 0,
            sample_rate=audio.codec_context.sample_rate if audio else None,
            channels=audio.codec_context.channels if audio else None,
            width=video.codec_context.width if video else None,
            height=video.codec_context.height if video else None,
            has_audio=audio is not None,
            has_video=video is not None,
            duration=_duration(container, [s for s in (audio, video) if s is not None]),
        )


def clip_hash(source: AudioSource) -> str:
    """`content_hash` of a clip. A whole film is refused before it is read."""
    if is_file_source(source):
        check_clip_length(media_info(source).duration, source_name(source))
    return content_hash(source)


def check_clip_length(seconds: float, name: str) -> None:
    remedy = "use `deadpan scan` for a whole recording"
    limits.CLIP_SECONDS.check(_less_padding(seconds), name, remedy)


def check_recording_length(seconds: float, name: str) -> None:
    limits.RECORDING_HOURS.check(_less_padding(seconds) / 3600, name, "split it")


def _less_padding(seconds: float) -> float:
    """Codecs add a few hundredths of a second, which must not put a file past a limit."""
    return math.floor(seconds * 10) / 10


def _duration(container: av.container.InputContainer, streams: list[av.stream.Stream]) -> float:
    if container.duration and container.duration > 0:
        return container.duration / av.time_base
    origin, end = start_time(container), 0.0
    elapsed = dict.fromkeys((stream.index for stream in streams), 0.0)
    for packet in read_packets(container, *streams):
        if packet.pts is not None:
            elapsed[packet.stream_index] = float(packet.pts * packet.time_base) - origin
        elapsed[packet.stream_index] += float((packet.duration or 0) * packet.time_base)
        end = max(end, elapsed[packet.stream_index])
    return end
