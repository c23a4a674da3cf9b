"""Find an audience's laughter in the sound.

Many people laughing at once make a sound that is about as loud as the speech, has most of its
power between 500 and 3,000 Hz, has no one pitch, and lacks the dips between syllables. A stretch
counts when a window of it is clearly all of these, and it extends while it is roughly so.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

RATE = 16_000

_FRAME, _HOP, _FFT = 640, 320, 1024
_FRAME_SECONDS = _HOP / RATE
_WINDOW = 20  # frames: 0.4 s
_BLOCK = 30 * RATE  # the sound is judged a block at a time, so memory stays constant
_HERTZ = np.fft.rfftfreq(_FFT, 1 / RATE)
_PITCH_LAGS = slice(RATE // 440, RATE // 70)
_VOICED = 0.3  # the periodicity of a frame of one person's voice
_SILENCE_DB = -60
# A laugh starts at most this long before it is clear: a whispered last word is roughly like one.
_SWELL_SECONDS = 0.2
_LONGEST_LAUGH_SECONDS = 20  # anything steadier for longer is rain, traffic or a machine


@dataclass(frozen=True)
class Laugh:
    start: float
    end: float


@dataclass(frozen=True)
class _Rule:
    below_speech_db: float
    ripple_db: float
    slope_db_per_second: float
    periodicity: float
    mid_share: float
    flatness: float


_CLEAR = _Rule(
    6, ripple_db=2.2, slope_db_per_second=20, periodicity=0.19, mid_share=0.42, flatness=0.4
)
_ROUGH = _Rule(
    14, ripple_db=2.8, slope_db_per_second=45, periodicity=0.2, mid_share=0.35, flatness=0.45
)


def find_laughter(sound: Iterable[np.ndarray]) -> list[Laugh]:
    """The laughs in mono `sound` at `RATE`, which may come in pieces of any size."""
    clear: list[Laugh] = []
    rough: list[Laugh] = []
    voiced_levels = np.zeros(-_SILENCE_DB)
    for offset, block in _blocks(sound):
        level, periodicity, mid_share, flatness = _describe_frames(block)
        voiced = level[periodicity > _VOICED]
        voiced_levels += np.histogram(voiced, len(voiced_levels), (_SILENCE_DB, 0))[0]
        speech_db = _SILENCE_DB + np.searchsorted(voiced_levels.cumsum(), voiced_levels.sum() / 2)
        mean_level, slope, ripple = _fit_lines(level)
        for rule, found in ((_CLEAR, clear), (_ROUGH, rough)):
            passes = (
                (mean_level > max(speech_db - rule.below_speech_db, _SILENCE_DB))
                & (ripple < rule.ripple_db)
                & (np.abs(slope) < rule.slope_db_per_second)
                & (_window_means(periodicity) < rule.periodicity)
                & (_window_means(mid_share) > rule.mid_share)
                & (_window_means(flatness) < rule.flatness)
            )
            _extend(found, offset + np.flatnonzero(passes) * _FRAME_SECONDS)
    clear_starts, laughs = [laugh.start for laugh in clear], []
    for laugh in rough:
        first, after = np.searchsorted(clear_starts, [laugh.start, laugh.end])
        if first < after and laugh.end - laugh.start <= _LONGEST_LAUGH_SECONDS:
            start = max(laugh.start, round(clear_starts[first] - _SWELL_SECONDS, 2))
            laughs.append(Laugh(start, laugh.end))
    return laughs


def _blocks(sound: Iterable[np.ndarray]) -> Iterator[tuple[float, np.ndarray]]:
    """Blocks with their start in seconds, overlapping so that each window is in exactly one."""
    overlap = (_WINDOW - 2) * _HOP + _FRAME
    held: list[np.ndarray] = []
    size = done = 0
    for piece in sound:
        held.append(piece)
        size += len(piece)
        while size >= _BLOCK + overlap:
            joined = np.concatenate(held) if len(held) > 1 else held[0]
            yield done / RATE, joined[: _BLOCK + overlap]
            held, size, done = [joined[_BLOCK:]], size - _BLOCK, done + _BLOCK
    if size >= overlap + _HOP:
        yield done / RATE, np.concatenate(held)


def _describe_frames(block: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each frame: the mid band's level, the periodicity, the mid band's share and flatness."""
    taper = np.hanning(_FRAME)
    frames = sliding_window_view(block, _FRAME)[::_HOP] * taper
    power = np.abs(np.fft.rfft(frames, _FFT)) ** 2 / (np.sum(taper**2) * _FFT / 2) + 1e-14
    mid = power[:, _band(500, 3000)]
    # Magnitudes, not powers, so that one strong formant does not pass for a pitch.
    correlation = np.fft.irfft(np.sqrt(power) * _band(100, 3000))
    return (
        10 * np.log10(mid.sum(axis=1)),
        correlation[:, _PITCH_LAGS].max(axis=1) / correlation[:, 0],
        mid.sum(axis=1) / power[:, _band(80, 7000)].sum(axis=1),
        np.exp(np.log(mid).mean(axis=1)) / mid.mean(axis=1),
    )


def _band(low: float, high: float) -> np.ndarray:
    return (low <= _HERTZ) & (high > _HERTZ)


def _window_means(values: np.ndarray) -> np.ndarray:
    return sliding_window_view(values, _WINDOW).mean(axis=1)


def _fit_lines(level: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each window, a straight line through the level: its mean, its slope and what is left."""
    windows = sliding_window_view(level, _WINDOW)
    seconds = (np.arange(_WINDOW) - (_WINDOW - 1) / 2) * _FRAME_SECONDS
    slope = windows @ seconds / (seconds @ seconds)
    return windows.mean(axis=1), slope, (windows - np.outer(slope, seconds)).std(axis=1)


def _extend(found: list[Laugh], window_starts: np.ndarray) -> None:
    """Add windows to `found`, joining those that touch or nearly do."""
    for start in window_starts.tolist():
        end = start + (_WINDOW + 1) * _FRAME_SECONDS
        if found and start <= found[-1].end + 0.2:
            start = found.pop().start
        found.append(Laugh(round(start, 2), round(end, 2)))
