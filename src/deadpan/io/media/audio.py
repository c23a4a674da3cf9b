"""Sound as mono float32 at a chosen rate: a clip at once, or a recording piece by piece."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from numbers import Real
from operator import itemgetter
from typing import Any

import av
import numpy as np
import soxr

from deadpan.errors import InputError, warn
from deadpan.io.media.clip_info import (
    LengthCheck,
    check_clip_length,
    check_recording_length,
    media_info,
)
from deadpan.io.media.container import (
    audio_stream,
    decode_frames,
    is_clock_reset,
    open_container,
    start_time,
)
from deadpan.io.media.source import Clip, is_file_source, remembered, source_name
from deadpan.sample import AudioSource, MediaFile, Sample

Piece = tuple[np.ndarray, int]

_LOWEST_RATE = 1000
_MOST_CHANNELS = 64
_PIECE_SECONDS = 0.5
_REMEMBERED_SECONDS = 30  # a whole chunk of clips is held at once
# A gap in the timestamps is silence if it is longer than jitter and, in a broadcast stream,
# whose clock may be reset, not so long as to be such a reset.
_JITTER_SECONDS = 0.1


def load_audio(source: AudioSource, rate: int) -> np.ndarray:
    """A whole clip, from a sound file, a video or `(samples, sample_rate)`."""
    if is_file_source(source):
        pieces: Iterable[Piece] = _decode(source, check_clip_length, fill_gaps=False)
        if isinstance(source, Clip) and media_info(source).duration <= _REMEMBERED_SECONDS:
            pieces = remembered(source, "sound", partial(list, pieces))
    else:
        pieces = [_from_array(source)]
    sound = np.concatenate([np.zeros(0, np.float32), *_resample(pieces, rate)])
    if not sound.size:
        raise InputError(f"{source_name(source)} holds no sound; give a longer clip")
    return sound


def stream_audio(path: MediaFile, rate: int) -> Iterator[np.ndarray]:
    """A recording in short pieces. Sample n of the whole is heard at n / rate in a player."""
    return _resample(_decode(path, check_recording_length, fill_gaps=True), rate)


def sound_of(sample: Sample) -> AudioSource | None:
    """The sample's sound: its audio, or else its video if that has a sound track."""
    if sample.audio is not None or "audio" in sample.masked:
        return sample.audio
    if sample.video is not None and media_info(sample.video).has_audio:
        return sample.video
    return None


def _from_array(source: Any) -> Piece:
    if not (isinstance(source, tuple) and len(source) == 2 and isinstance(source[1], Real)):
        raise InputError("sound must be a path, a file's bytes, or a pair (samples, sample_rate)")
    name, samples, rate = source_name(source), np.asarray(source[0]), source[1]
    if not _LOWEST_RATE <= float(rate) < np.inf:
        raise InputError(f"{name} has a sample rate of {rate}; give it in hertz, such as 16000")
    if samples.ndim == 2 and samples.shape[0] < samples.shape[1]:
        samples = samples.T
    shaped = samples.ndim == 1 or (samples.ndim == 2 and samples.shape[1] <= _MOST_CHANNELS)
    if not shaped or samples.dtype.kind not in "iuf" or not samples.size:
        raise InputError(
            f"{name} has shape {samples.shape} and type {samples.dtype}; "
            "give one or more numbers for each channel"
        )
    check_clip_length(len(samples) / float(rate), name)
    sound = _unit_range(samples)
    if not np.isfinite(sound).all():
        raise InputError(f"{name} holds NaN or infinite values; replace them")
    return sound.reshape(len(sound), -1).mean(axis=1), round(float(rate))


def _unit_range(samples: np.ndarray) -> np.ndarray:
    sound = samples.astype(np.float32)
    if samples.dtype.kind == "f":
        return sound
    bits = 8 * samples.dtype.itemsize
    if bits == 64:  # No recording has 64 bits: these are Python's integers.
        bits = 16 if np.abs(sound).max() <= 2**15 else 32
    sound /= 2 ** (bits - 1)
    return sound - 1 if samples.dtype.kind == "u" else sound


def _decode(source: MediaFile, check_length: LengthCheck, fill_gaps: bool) -> Iterator[Piece]:
    name, promised = source_name(source), media_info(source).duration
    check_length(promised, name)
    with open_container(source) as container:
        stream = audio_stream(container)
        if stream is None:
            raise InputError(f"{name} has no sound track; give a file with sound")
        origin, elapsed = start_time(container), 0.0
        for time, sound, rate in _mono(decode_frames(container, stream, name), name):
            gap = time - origin - elapsed if fill_gaps and time is not None else 0.0
            if is_clock_reset(container, gap):
                origin, gap = origin + gap, 0.0
            missing = round(gap * rate) if gap > _JITTER_SECONDS else 0
            elapsed += (missing + len(sound)) / rate
            # Headers can lie. The second of grace is for a codec's padding.
            if elapsed > promised + 1:
                check_length(elapsed, name)
            for start in range(0, missing, rate):
                yield np.zeros(min(rate, missing - start), np.float32), rate
            yield sound, rate
    if elapsed < 0.9 * promised - 1:
        warn(f"{name} may be cut off: its sound ends after {elapsed:.1f} of {promised:.1f} seconds")


def _mono(
    frames: Iterable[av.AudioFrame], name: str
) -> Iterator[tuple[float | None, np.ndarray, int]]:
    """Each frame's time, the mean of its channels, and its rate. A file may change form midway."""
    for _, run in groupby(frames, lambda f: (f.format.name, f.layout.name, f.sample_rate)):
        to_float = av.AudioResampler(format="flt")
        for time, frame in _joined(run, name):
            try:
                converted = to_float.resample(frame)
            except av.FFmpegError as error:
                raise InputError(
                    f"the sound of {name} cannot be read ({error.strerror}); convert it to WAV"
                ) from None
            for packed in converted:
                channels = packed.layout.nb_channels
                weights = np.full(channels, 1 / channels, np.float32)
                sound = packed.to_ndarray().reshape(-1, channels) @ weights
                yield time, np.nan_to_num(sound, posinf=0, neginf=0), frame.sample_rate


def _joined(frames: Iterable[av.AudioFrame], name: str) -> Iterator[tuple[float | None, Any]]:
    """Unbroken runs of frames as one, with its time: a codec's own are too short to handle."""
    run, start = av.AudioFifo(), None
    for frame in frames:
        if frame.sample_rate < _LOWEST_RATE:
            raise InputError(f"{name} claims a rate of {frame.sample_rate} Hz; get a whole copy")
        time, held = frame.time, run.samples / frame.sample_rate
        jumps = (
            time is not None and start is not None and abs(time - start - held) > _JITTER_SECONDS
        )
        if held and (jumps or held >= _PIECE_SECONDS):
            yield start, run.read()
        if not run.samples:
            start = time
        frame.pts = None  # Or the queue would insist on exact timestamps.
        run.write(frame)
    if run.samples:
        yield start, run.read()


def _resample(pieces: Iterable[Piece], rate: int) -> Iterator[np.ndarray]:
    for native_rate, run in groupby(pieces, itemgetter(1)):
        if native_rate == rate:
            yield from (sound for sound, _ in run)
            continue
        resampler = soxr.ResampleStream(native_rate, rate, 1, dtype="float32")
        for sound, _ in run:
            if (resampled := resampler.resample_chunk(sound)).size:
                yield resampled
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
