"""How a line is delivered: pitch, energy, pauses and rate, as one vector.

Pitch is in semitones and energy in decibels from the clip's own median, so that neither the
speaker's register nor the recording's level shows.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from deadpan.encoders.audio.sound import SoundPreparer

RATE = 8000
_WINDOW, _HOP, _FFT = 400, 80, 1024
_FRAMES_A_SECOND = RATE // _HOP
_LOWEST_HERTZ, _HIGHEST_HERTZ = 60, 500
_VOICED_CORRELATION = 0.55
_OCTAVE_COST = 0.05  # Twice the period correlates as well as the period does.
_SPEECH_RANGE_DB = 25
_SILENCE_DB = -90
_SHORTEST_PAUSE_SECONDS = 0.15
_SYLLABLE_DIP_DB = 2
_PARTS = 5

_SHAPE = ("deviation", "p10", "p25", "p75", "p90", "slope", "movement", "ending")
_CONTOUR = (*_SHAPE, *(f"part{number + 1}" for number in range(_PARTS)))
FEATURES = (
    *(f"pitch.{name}" for name in _CONTOUR),
    *(f"energy.{name}" for name in _CONTOUR),
    *(f"pause.{name}" for name in ("share", "rate", "mean", "longest")),
    *(f"syllable.{name}" for name in ("rate", "articulation", "irregularity", "lateness")),
    *(f"voiced.{name}" for name in ("share", "mean", "longest")),
)


class ProsodyPreparer(SoundPreparer):
    rate = RATE
    portable = True

    @property
    def width(self) -> int:
        return len(FEATURES)

    def encode(self, sound: np.ndarray) -> np.ndarray:
        return prosody_features(sound)[None]


def frames_of(sound: np.ndarray) -> np.ndarray:
    frames = sliding_window_view(np.pad(sound, (0, max(_WINDOW - len(sound), 0))), _WINDOW)[::_HOP]
    return (frames - frames.mean(axis=1, keepdims=True)) * np.hanning(_WINDOW).astype(np.float32)


def prosody_features(sound: np.ndarray) -> np.ndarray:
    """The values of `FEATURES`, from the first speech to the last. Silence gives zeros."""
    frames = frames_of(sound)
    energy = 10 * np.log10(np.square(frames, dtype=np.float64).mean(axis=1) + 1e-20)
    speaking = energy > max(np.percentile(energy, 98) - _SPEECH_RANGE_DB, _SILENCE_DB)
    if not speaking.any():
        return np.zeros(len(FEATURES))
    first, last = np.flatnonzero(speaking)[[0, -1]]
    frames, energy, speaking = (part[first : last + 1] for part in (frames, energy, speaking))

    hertz, periodic = track_pitch(frames)
    semitones, voiced = 12 * np.log2(hertz), periodic & speaking
    if voiced.any():  # An octave from the median is far more often an error than a voice.
        voiced &= np.abs(semitones - np.median(semitones[voiced])) < 11.5
    voiced_seconds = _run_seconds(voiced)
    return np.array(
        [
            *_contour(semitones, voiced),
            *_contour(energy, speaking),
            *_pauses(speaking),
            *_syllables(energy, voiced, speaking),
            voiced.sum() / speaking.sum(),
            _mean(voiced_seconds),
            voiced_seconds.max(initial=0),
        ]
    )


def track_pitch(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each Hann-windowed frame's pitch in hertz, and whether it has one, by autocorrelation."""
    lags = np.arange(RATE // _HIGHEST_HERTZ - 1, RATE // _LOWEST_HERTZ + 2)
    # Dividing by the window's own autocorrelation undoes its taper.
    correlation = _autocorrelation(frames)[:, lags] / _autocorrelation(np.hanning(_WINDOW))[lags]
    before, middle, after = correlation[:, :-2], correlation[:, 1:-1], correlation[:, 2:]
    is_peak = (middle > before) & (middle >= after)
    # The top of the parabola through each peak.
    shift = is_peak * (before - after) / np.where(is_peak, 2 * (before - 2 * middle + after), 1)
    height, period = is_peak * (middle - (before - after) * shift / 4), lags[1:-1] + shift
    best = np.arange(len(frames)), (height - _OCTAVE_COST * np.log2(period)).argmax(axis=1)
    return _median_filter(RATE / period[best]), height[best] > _VOICED_CORRELATION


def _autocorrelation(frames: np.ndarray) -> np.ndarray:
    products = np.fft.irfft(np.abs(np.fft.rfft(frames, _FFT)) ** 2)
    return products / np.maximum(products[..., :1], 1e-20)


def _windows(values: np.ndarray, reach: int) -> np.ndarray:
    return sliding_window_view(np.pad(values, reach, mode="edge"), 2 * reach + 1)


def _median_filter(values: np.ndarray) -> np.ndarray:
    return np.median(_windows(values, 2), axis=1)


def _contour(track: np.ndarray, valid: np.ndarray) -> list[float]:
    """The spread and the course of `track` about its median, where it is `valid`."""
    if valid.sum() < _PARTS:
        return [0.0] * len(_CONTOUR)
    values, positions = track[valid] - np.median(track[valid]), np.flatnonzero(valid)
    ending = values[-min(_FRAMES_A_SECOND // 3, len(values)) :]
    return [
        values.std(),
        *np.percentile(values, [10, 25, 75, 90]),
        np.polyfit(positions / len(track), values, 1)[0],
        _mean(np.abs(np.diff(values))[np.diff(positions) == 1]),
        ending[len(ending) // 2 :].mean() - ending[: len(ending) // 2].mean(),
        *(part.mean() for part in np.array_split(values, _PARTS)),
    ]


def _pauses(speaking: np.ndarray) -> list[float]:
    gaps, seconds = _run_seconds(~speaking), len(speaking) / _FRAMES_A_SECOND
    pauses = gaps[gaps >= _SHORTEST_PAUSE_SECONDS]
    return [pauses.sum() / seconds, len(pauses) / seconds, _mean(pauses), pauses.max(initial=0)]


def _syllables(energy: np.ndarray, voiced: np.ndarray, speaking: np.ndarray) -> list[float]:
    """A syllable is a voiced peak of energy with a dip close by."""
    is_peak = _windows(energy, 6).argmax(axis=1) == 6
    has_dip = energy - _windows(energy, 12).min(axis=1) > _SYLLABLE_DIP_DB
    positions = np.flatnonzero(is_peak & has_dip & voiced)
    steps = np.diff(positions)
    return [
        len(positions) * _FRAMES_A_SECOND / len(energy),
        len(positions) * _FRAMES_A_SECOND / speaking.sum(),
        steps.std() / steps.mean() if len(steps) else 0.0,
        _mean(positions / len(energy) - 0.5),
    ]


def _run_seconds(flags: np.ndarray) -> np.ndarray:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return (edges[1::2] - edges[::2]) / _FRAMES_A_SECOND


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else 0.0
