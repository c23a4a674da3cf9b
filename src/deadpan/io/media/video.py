"""A clip's frames as upright pictures, one at a time."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np
from PIL import Image

from deadpan.errors import InputError
from deadpan.io.media.clip_info import check_clip_length, media_info
from deadpan.io.media.container import decode_frames, open_container, video_stream
from deadpan.io.media.image import check_pixels
from deadpan.io.media.source import source_name
from deadpan.sample import MediaFile

_ASSUMED_FPS = 25
_WIDEST_PIXEL = 4
# AVI stamps frames slightly out of order; a longer step back is a clock that was reset.
_REORDERING_SECONDS = 1.0


def iter_frames(source: MediaFile, fps: float | None) -> Iterator[Image.Image]:
    """What a player shows `fps` times a second, starting with the first frame; None: every frame.

    Frames are chosen by their timestamps, so a variable frame rate gives even steps in time.
    """
    name, info = source_name(source), media_info(source)
    if fps is not None and not fps > 0:
        raise InputError(f"the frame rate must be above 0, not {fps}")
    check_clip_length(info.duration, name)
    with open_container(source) as container:
        stream = video_stream(container)
        if stream is None:
            raise InputError(f"{name} has no picture track; give it as audio")
        if info.width and info.height:
            check_pixels(info.width, info.height, name)
        frames = _timed(decode_frames(container, stream, name), stream, name)
        chosen = (frame for _, frame in frames) if fps is None else _at_ticks(frames, fps)
        for frame in chosen:
            yield _as_shown(frame, stream.sample_aspect_ratio)


def _timed(
    frames: Iterable[av.VideoFrame], stream: av.VideoStream, name: str
) -> Iterator[tuple[float, av.VideoFrame]]:
    """Seconds since the first frame, never running backwards. Limits hold if the headers lied."""
    step = 1 / float(stream.guessed_rate or _ASSUMED_FPS)
    elapsed, origin = -step, None
    for frame in frames:
        if frame.pts is None:
            elapsed += step
        else:
            if origin is None or frame.time - origin < elapsed - _REORDERING_SECONDS:
                origin = frame.time - elapsed - step
            elapsed = max(elapsed, frame.time - origin)
        check_clip_length(elapsed, name)
        check_pixels(frame.width, frame.height, name)
        yield elapsed, frame


def _at_ticks(frames: Iterable[tuple[float, av.VideoFrame]], fps: float) -> Iterator[av.VideoFrame]:
    rounding = 1e-3  # Many containers keep times in milliseconds.
    tick, showing, time = 0, None, 0.0
    for time, frame in frames:
        while showing is not None and tick / fps < time - rounding:
            yield showing
            tick += 1
        showing = frame
    if showing is not None and tick / fps <= time + rounding:
        yield showing


def _as_shown(frame: av.VideoFrame, pixel_shape: Fraction | None) -> Image.Image:
    width = frame.width
    if pixel_shape and 1 / _WIDEST_PIXEL <= pixel_shape <= _WIDEST_PIXEL:
        width = max(1, round(width * pixel_shape))
    pixels = frame.to_ndarray(width=width, height=frame.height, format="rgb24")
    return Image.fromarray(orientation_of(frame).applied_to(pixels))


class Orientation(NamedTuple):
    """What a player does to a stored frame: one of the eight turns and mirrorings."""

    transposed: bool = False
    across: int = 1  # -1 where left and right then change places
    down: int = 1

    def applied_to(self, pixels: np.ndarray) -> np.ndarray:
        turned = pixels.swapaxes(0, 1) if self.transposed else pixels
        return np.ascontiguousarray(turned[:: self.down, :: self.across])


def orientation_of(frame: av.VideoFrame) -> Orientation:
    """From the whole display matrix: its angle alone takes a mirror for half a turn."""
    if (stored := frame.side_data.get("DISPLAYMATRIX")) is None:
        return Orientation()
    # A stored point (x, y) is shown at (ax + cy, bx + dy).
    a, b, _, c, d = np.frombuffer(bytes(stored), np.int32)[:5].tolist()
    transposed = abs(b) > abs(a)
    across, down = (c, b) if transposed else (a, d)
    return Orientation(transposed, -1 if across < 0 else 1, -1 if down < 0 else 1)
