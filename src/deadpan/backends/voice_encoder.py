"""Resemblyzer's voice encoder, a three-layer LSTM over mel bands, run without torch."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from deadpan.encoders.audio.speech import RATE
from deadpan.errors import require
from deadpan.store.voice_weights import voice_weights

_FFT, _HOP, _BANDS, _WIDTH = 400, 160, 40, 256
_WINDOW_FRAMES, _WINDOWS_AT_ONCE = 160, 32
_LEVEL = 10 ** (-24 / 20)  # The bands are not logarithmic, so the network hears loudness.
# Where each tensor lies in the checkpoint. Its hash is fixed, so nothing need be unpickled.
_LAYERS = (  # the input's size; the offsets of its weights, the state's weights and the two biases
    (_BANDS, 269883, 433723, 5676603),
    (_WIDTH, 1482299, 2530875, 5684795),
    (_WIDTH, 3579451, 4628027, 5692987),
)
_PROJECTION, _PROJECTION_BIAS = 7731, 6699


class VoiceEncoder:
    def __init__(self) -> None:
        require("faster_whisper")
        from faster_whisper.feature_extractor import FeatureExtractor

        checkpoint, gates = voice_weights(), 4 * _WIDTH

        def transposed(offset: int, *shape: int) -> np.ndarray:
            values = np.frombuffer(checkpoint, "<f4", math.prod(shape), offset)
            return values.reshape(shape).T.copy()

        self._layers = [
            (
                transposed(of_input, gates, size),
                transposed(of_state, gates, _WIDTH),
                transposed(biases, 2, gates).sum(axis=1),
            )
            for size, of_input, of_state, biases in _LAYERS
        ]
        self._projection = transposed(_PROJECTION, _WIDTH, _WIDTH)
        self._bias = transposed(_PROJECTION_BIAS, _WIDTH)
        self._bands = FeatureExtractor.get_mel_filters(RATE, _FFT, _BANDS).T.astype(np.float32)

    def embed(self, sounds: Sequence[np.ndarray]) -> np.ndarray:
        """A unit vector for each sound. Those of one voice point much the same way."""
        each = [self._windows(sound) for sound in sounds]
        windows = np.concatenate(each)
        batches = np.array_split(windows, math.ceil(len(windows) / _WINDOWS_AT_ONCE))
        vectors = np.concatenate([self._run(batch) for batch in batches])
        return unit(np.add.reduceat(vectors, np.cumsum([0, *map(len, each[:-1])])))

    def _windows(self, sound: np.ndarray) -> np.ndarray:
        """Half-overlapping stretches of 1.6 s. A shorter sound is repeated to fill one."""
        sound = sound * (_LEVEL / max(float(np.sqrt(np.mean(sound**2))), 1e-9))
        frames = sliding_window_view(np.pad(sound, _FFT // 2), _FFT)[::_HOP]
        power = np.abs(np.fft.rfft(frames * np.hanning(_FFT + 1)[:-1])) ** 2
        bands = power.astype(np.float32) @ self._bands
        bands = np.pad(bands, ((max(_WINDOW_FRAMES - len(bands), 0), 0), (0, 0)), "wrap")
        spare = len(bands) - _WINDOW_FRAMES
        starts = np.linspace(0, spare, 1 + math.ceil(2 * spare / _WINDOW_FRAMES), dtype=int)
        return np.stack([bands[start : start + _WINDOW_FRAMES] for start in starts])

    def _run(self, windows: np.ndarray) -> np.ndarray:
        steps = windows.swapaxes(0, 1)
        for of_input, of_state, bias in self._layers:
            inputs = np.tensordot(steps, of_input, 1) + bias
            state = cell = np.zeros((len(windows), _WIDTH), np.float32)
            steps = np.empty((len(inputs), *state.shape), np.float32)
            for time, given in enumerate(inputs):
                admit, keep, new, show = np.split(given + state @ of_state, 4, axis=1)
                cell = _sigmoid(keep) * cell + _sigmoid(admit) * np.tanh(new)
                state = steps[time] = _sigmoid(show) * np.tanh(cell)
        return unit(np.maximum(state @ self._projection + self._bias, 0))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def _sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(values / 2)
