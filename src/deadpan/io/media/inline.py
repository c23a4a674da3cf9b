"""Media as `data:` addresses, small and in forms that any browser shows."""

from __future__ import annotations

import io
from base64 import b64encode
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from deadpan.sample import AudioSource, ImageSource, MediaFile

_SOUND_RATE = 16_000
_LONGEST_SECONDS = 30


def data_address(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"


def inline_picture(source: ImageSource, side: int) -> str:
    from deadpan.io.media.image import load_image

    picture, file = load_image(source, side).copy(), io.BytesIO()
    picture.thumbnail((side, side))
    picture.save(file, "JPEG", quality=85)
    return data_address(file.getvalue(), "image/jpeg")


def inline_frames(source: MediaFile, count: int, side: int) -> list[str]:
    """Frames spread evenly over a video."""
    from deadpan.io.media.clip_info import media_info
    from deadpan.io.media.video import iter_frames

    frames = iter_frames(source, count / max(media_info(source).duration, 0.1))
    return [inline_picture(frame, side) for frame in islice(frames, count)]


def inline_sound(source: AudioSource) -> str:
    """The first half minute, as MP3."""
    import av

    from deadpan.io.media.audio import load_audio

    sound, file = load_audio(source, _SOUND_RATE)[: _LONGEST_SECONDS * _SOUND_RATE], io.BytesIO()
    frame = av.AudioFrame.from_ndarray(sound.clip(-1, 1)[None], format="fltp", layout="mono")
    frame.sample_rate = _SOUND_RATE
    with av.open(file, "w", format="mp3") as container:
        stream = container.add_stream("mp3", _SOUND_RATE, layout="mono", bit_rate=32_000)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return data_address(file.getvalue(), "audio/mpeg")
