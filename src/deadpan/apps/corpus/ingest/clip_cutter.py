"""Cut clips that play in any browser (H.264 and AAC in MP4) out of a recording.

Context clips overlap, so encoding each by itself would encode most of an episode five times.
Instead the recording is encoded once, with a key frame wherever a clip starts, and each clip is a
copy of packets. Only the packets that a coming clip needs are held.
"""

import heapq
import io
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple, Self

import av
import numpy as np
from av.container import InputContainer
from av.video.frame import PictureType

from deadpan.apps.corpus.ingest.cuts import Span
from deadpan.errors import InputError
from deadpan.files import atomic_file
from deadpan.io.media.audio import stream_audio
from deadpan.io.media.container import (
    audio_stream,
    decode_frames,
    is_clock_reset,
    open_container,
    start_time,
    video_stream,
)
from deadpan.io.media.image import check_pixels
from deadpan.io.media.source import source_name
from deadpan.io.media.video import Orientation, orientation_of
from deadpan.sample import MediaFile

_RATE = 44_100  # one rate for every clip, so that it cannot tell a model where a clip came from
_SAMPLES_A_PACKET = 1024
_SHORT_SIDE = 480
_SLOWEST_FPS, _FASTEST_FPS = 10, 31
_MARGIN_SECONDS = 0.2  # AAC needs the sound just before a clip to decode its start
# zerolatency also means no B-frames, so that a clip may end at any frame.
_X264 = {"preset": "superfast", "tune": "zerolatency", "crf": "25", "forced-idr": "1"}
_AAC = {"aac_coder": "fast", "b": "96k"}


class _Packet(NamedTuple):
    time: float
    track: str
    pts: int
    is_keyframe: bool
    data: bytes


class ClipCutter:
    """A recording, read once from its start. `write` each of `spans`, roughly in order of time."""

    def __init__(self, file: MediaFile, spans: list[Span]) -> None:
        self._file, self._name = file, source_name(file)
        self._unwritten = sorted(spans)
        self._starts = [span.start for span in self._unwritten]
        self._reach = list(accumulate((span.end for span in self._unwritten), max))
        self._held: deque[_Packet] = deque()
        self._encoders: dict[str, Any] = {}
        self._fps = Fraction(_RATE)  # without pictures, a clip may start at any sample

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            source = stack.enter_context(open_container(self._file))
            # Nothing is written here: it sets the encoders up as MP4 wants them.
            self._mould = stack.enter_context(av.open(io.BytesIO(), "w", format="mp4"))
            tracks = []
            if picture := video_stream(source):
                tracks.append(self._encode_pictures(*self._prepare_pictures(source, picture)))
            if audio_stream(source):
                sound = self._mould.add_stream("aac", _RATE, _AAC, layout="mono")
                self._encoders["audio"] = sound
                tracks.append(self._encode_sound())
            self._mould.start_encoding()
            self._packets = heapq.merge(*tracks)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        del self._packets  # its half-read tracks refer to the cutter, and would keep the file open
        self._stack.close()

    def write(self, span: Span, target: Path) -> None:
        while not self._held or self._held[-1].time <= span.end:
            if (packet := next(self._packets, None)) is None:
                break
            self._held.append(packet)
        with atomic_file(target) as draft:
            self._copy(span, draft)
        self._unwritten.remove(span)
        needed_from = self._unwritten[0].start - _MARGIN_SECONDS if self._unwritten else np.inf
        while self._held and self._held[0].time < needed_from:
            self._held.popleft()

    def _copy(self, span: Span, target: Path) -> None:
        first_frame = self._frame_at(span.start)
        first_sample = round(first_frame / self._fps * _RATE)
        last_sample = round(span.end * _RATE)
        # For each track: the length of a packet, the clip's start, and the packets it is made of.
        tracks = {
            "video": (1, first_frame, first_frame, max(self._frame_at(span.end), first_frame + 1)),
            "audio": (
                _SAMPLES_A_PACKET,
                first_sample,
                first_sample - 2 * _SAMPLES_A_PACKET + 1,
                max(last_sample - _SAMPLES_A_PACKET // 2, first_sample + 1),
            ),
        }
        chosen = [p for p in self._held if tracks[p.track][2] <= p.pts < tracks[p.track][3]]
        if not chosen:
            raise InputError(f"{self._name} ends before {span.start:.1f} s; get a whole copy")
        with av.open(str(target), "w", format="mp4", options={"movflags": "+faststart"}) as clip:
            streams = {
                track: clip.add_stream_from_template(encoder)
                for track, encoder in self._encoders.items()
            }
            for held in chosen:
                length, origin = tracks[held.track][:2]
                packet = av.Packet(held.data)
                packet.stream = streams[held.track]
                packet.time_base = self._encoders[held.track].codec_context.time_base
                packet.pts = packet.dts = held.pts - origin
                packet.duration, packet.is_keyframe = length, held.is_keyframe
                clip.mux(packet)

    def _frame_at(self, seconds: float) -> int:
        return round(seconds * self._fps)

    def _is_needed(self, time: float) -> bool:
        begun = bisect_right(self._starts, time + _MARGIN_SECONDS)
        return begun > 0 and time <= self._reach[begun - 1] + _MARGIN_SECONDS

    def _encode(self, track: str, frame: Any) -> Iterator[_Packet]:
        for packet in self._encoders[track].encode(frame):
            time = float(packet.pts * packet.time_base)
            yield _Packet(time, track, packet.pts, packet.is_keyframe, bytes(packet))

    def _encode_sound(self) -> Iterator[_Packet]:
        rest, position = np.zeros(0, np.float32), 0
        for piece in _then_silence(stream_audio(self._file, _RATE)):
            rest = np.concatenate([rest, piece])
            while len(rest) >= _SAMPLES_A_PACKET:
                samples, rest = rest[None, :_SAMPLES_A_PACKET], rest[_SAMPLES_A_PACKET:]
                if self._is_needed(position / _RATE):
                    frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout="mono")
                    frame.sample_rate, frame.pts = _RATE, position
                    frame.time_base = Fraction(1, _RATE)
                    yield from self._encode("audio", frame)
                position += _SAMPLES_A_PACKET
                if position / _RATE > self._reach[-1] + _MARGIN_SECONDS:
                    return

    def _prepare_pictures(
        self, source: InputContainer, stream: av.VideoStream
    ) -> tuple[av.VideoFrame, Iterator[tuple[float, av.VideoFrame]]]:
        """Set the encoder up from the first frame, which alone tells the rotation."""
        check_pixels(stream.width or 1, stream.height or 1, self._name)
        stream.thread_type = "AUTO"
        frames = _timed_frames(source, stream, self._name)
        _, first = next(frames)
        self._fps = max(
            Fraction(stream.guessed_rate or 25).limit_denominator(1001), Fraction(_SLOWEST_FPS)
        )
        while self._fps > _FASTEST_FPS:
            self._fps /= 2
        width, height = first.width * float(stream.sample_aspect_ratio or 1), float(first.height)
        if orientation_of(first).transposed:
            width, height = height, width
        scale = min(1, _SHORT_SIDE / min(width, height))
        encoder = self._mould.add_stream("libx264", self._fps, _X264)
        encoder.width, encoder.height = (
            max(2, 2 * round(side * scale / 2)) for side in (width, height)
        )
        encoder.codec_context.time_base = 1 / self._fps
        self._encoders["video"] = encoder
        return first, frames

    def _encode_pictures(
        self, showing: av.VideoFrame, frames: Iterator[tuple[float, av.VideoFrame]]
    ) -> Iterator[_Packet]:
        """What a player shows at each tick of a constant rate, whatever the recording's own is."""
        encoder = self._encoders["video"]
        key_frames = {self._frame_at(start) for start in self._starts}
        step = float(1 / self._fps)
        coming = next(frames, None)
        for tick in range(self._frame_at(self._reach[-1]) + 2):
            while coming is not None and coming[0] < (tick + 0.5) * step:
                showing, coming = coming[1], next(frames, None)
            if self._is_needed(tick * step):
                frame = _upright(showing).reformat(encoder.width, encoder.height, "yuv420p")
                frame.pts, frame.time_base = tick, 1 / self._fps
                frame.pict_type = PictureType.I if tick in key_frames else PictureType.NONE
                yield from self._encode("video", frame)


def _then_silence(sound: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """A track that ends early is filled out, and silence flushes the encoder."""
    yield from sound
    while True:
        yield np.zeros(_SAMPLES_A_PACKET, np.float32)


def _timed_frames(
    source: InputContainer, stream: av.VideoStream, name: str
) -> Iterator[tuple[float, av.VideoFrame]]:
    """Each frame with the second at which a player shows it."""
    step = 1 / float(stream.guessed_rate or 25)
    origin, time = start_time(source), -step
    for frame in decode_frames(source, stream, name):
        jump = step if frame.pts is None else frame.time - origin - time
        if is_clock_reset(source, jump):
            origin, jump = origin + jump - step, step
        time += jump
        yield time, frame


def _upright(frame: av.VideoFrame) -> av.VideoFrame:
    if (orientation := orientation_of(frame)) == Orientation():
        return frame
    turned = orientation.applied_to(frame.to_ndarray(format="rgb24"))
    return av.VideoFrame.from_ndarray(turned, format="rgb24")
