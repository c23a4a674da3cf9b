"""MUStARD's 283 acoustic features (Castro et al. 2019), taken after vocal separation.

In plain librosa, nine tenths of the time goes to `nn_filter`, which edits a sparse matrix row by
row. `_repeating_part` gives the same answer from dense arrays.
"""

import math
from collections.abc import Iterator
from functools import cache

import librosa
import numpy as np
from librosa.filters import mel as mel_filter_bank

from deadpan.encoders.audio.sound import SoundPreparer

RATE = 22050
_FFT, _HOP = 2048, 512
_MFCCS, _MELS, _HIGHEST_MEL_HERTZ = 13, 128, 8000
_SHORTEST = RATE // 2
_GUARD_FRAMES = int(0.2 * RATE) // _HOP
_BACKGROUND_MARGIN = 4
_FRAMES_AT_ONCE = 256
_FRAMES_IN_CACHE = 8


class AcousticPreparer(SoundPreparer):
    rate = RATE

    @property
    def width(self) -> int:
        return 2 * _MFCCS + 2 * _MELS + 1

    def encode(self, sound: np.ndarray) -> np.ndarray:
        return acoustic_features(sound)[None]


def acoustic_features(sound: np.ndarray) -> np.ndarray:
    """MFCCs, their deltas, mel powers, their deltas and the spectral centroid, over time."""
    sound = np.pad(sound, (0, max(_SHORTEST - len(sound), 0)))
    spectrum = librosa.stft(sound, n_fft=_FFT, hop_length=_HOP)
    magnitudes = np.abs(spectrum)
    voice = librosa.istft(_voice_mask(magnitudes) * spectrum, hop_length=_HOP)
    power = np.abs(librosa.stft(voice, n_fft=_FFT, hop_length=_HOP)) ** 2

    mfcc = librosa.feature.mfcc(S=librosa.power_to_db(_mel_filters(None) @ power), n_mfcc=_MFCCS)
    mel = _mel_filters(_HIGHEST_MEL_HERTZ) @ power
    delta = librosa.feature.delta
    return _mean_of_windows(np.vstack([mfcc, delta(mfcc), mel, delta(mel), _centroid(magnitudes)]))


def _voice_mask(magnitudes: np.ndarray) -> np.ndarray:
    """A soft mask of what does not repeat: the voice, against laughter and the room."""
    background = np.minimum(magnitudes, _repeating_part(np.ascontiguousarray(magnitudes.T)).T)
    return librosa.util.softmask(magnitudes - background, _BACKGROUND_MARGIN * background, power=2)


def _repeating_part(frames: np.ndarray) -> np.ndarray:
    """Each frame replaced by the median of frames that resemble it."""
    medians = frames.copy()
    neighbours = list(_neighbours(frames))
    counts = np.array([len(each) for each in neighbours])
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, math.ceil(len(alike) / _FRAMES_IN_CACHE)):
            medians[rows] = _median(list(frames[np.transpose([neighbours[row] for row in rows])]))
    return medians


def _median(arrays: list[np.ndarray]) -> np.ndarray:
    """Element by element, in place. Whole arrays are compared at once, which beats sorting."""
    spare = np.empty_like(arrays[0])
    for low, high in _sorting_network(len(arrays)):
        np.minimum(arrays[low], arrays[high], out=spare)
        np.maximum(arrays[low], arrays[high], out=arrays[high])
        arrays[low], spare = spare, arrays[low]
    return (arrays[(len(arrays) - 1) // 2] + arrays[len(arrays) // 2]) / 2


@cache
def _sorting_network(count: int) -> list[tuple[int, int]]:
    """The comparisons of Batcher's odd-even merge sort."""
    sizes = [2**power for power in range(count.bit_length())]
    return [
        (low, low + gap)
        for run in sizes
        for gap in reversed([size for size in sizes if size <= run])
        for start in range(gap % run, count - gap, 2 * gap)
        for low in range(start, min(start + gap, count - gap))
        if low // (2 * run) == (low + gap) // (2 * run)
    ]


def _neighbours(frames: np.ndarray) -> Iterator[np.ndarray]:
    """For each frame, those that `librosa.segment.recurrence_matrix` links it to."""
    count = len(frames)
    kept = 2 * math.ceil(math.sqrt(count - 2 * _GUARD_FRAMES + 1))
    searched = min(count, kept + 2 * _GUARD_FRAMES + 1)
    lengths = np.linalg.norm(frames, axis=1, keepdims=True)
    directions = frames / np.where(lengths > 0, lengths, 1)
    for first in range(0, count, _FRAMES_AT_ONCE):
        distances = 1 - directions[first : first + _FRAMES_AT_ONCE] @ directions.T
        nearest = np.sort(np.argpartition(distances, searched - 1)[:, :searched])
        for index, candidates in enumerate(nearest, first):
            # Of the candidates, librosa keeps the earliest, not the closest.
            yield candidates[np.abs(candidates - index) >= _GUARD_FRAMES][:kept]


@cache
def _mel_filters(highest_hertz: float | None) -> np.ndarray:
    return mel_filter_bank(sr=RATE, n_fft=_FFT, n_mels=_MELS, fmax=highest_hertz)


def _centroid(magnitudes: np.ndarray) -> np.ndarray:
    totals = magnitudes.sum(axis=0)
    return np.fft.rfftfreq(_FFT, 1 / RATE) @ magnitudes / np.where(totals > 0, totals, 1)


def _mean_of_windows(frames: np.ndarray) -> np.ndarray:
    """Windows start at frame 1 and step by a tenth of the length; frame 0 is one of its own."""
    count = frames.shape[1]
    starts = [0, *range(1, count, count // 10)]
    return (np.add.reduceat(frames, starts, axis=1) / np.diff([*starts, count])).mean(axis=1)
