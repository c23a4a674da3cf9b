"""Whisper's encoder as a frozen encoder of speech, run on the clip's own length."""

from __future__ import annotations

import json
import math
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from deadpan.config import EncoderConfig
from deadpan.encoders.audio.sound import SoundPreparer
from deadpan.encoders.base import Arrays, Blueprint
from deadpan.encoders.frozen import pin_frozen, pool, pooled_width, read_settings
from deadpan.errors import InputError, require

DEFAULT_WHISPER = "openai/whisper-base"
RATE = 16000
WINDOW_SECONDS = 30
_STATES_A_SECOND = 50
_DEFAULT_FPS = 4
_SHORTEST = RATE // 10
_NEEDED = ("model_type", "encoder_layers", "d_model", "num_mel_bins")


class SpeechPreparer(SoundPreparer):
    """Joins the states after each of `from_layers`; layer 0 is the input to the first."""

    rate = RATE
    portable = True

    def __init__(self, stream: str, config: EncoderConfig, folder: Path | None = None) -> None:
        super().__init__(stream, config if folder else pin_frozen(stream, config, DEFAULT_WHISPER))
        if folder:
            settings = json.loads((folder / f"{stream}.speech.json").read_bytes())
        else:
            settings = read_settings(self.config)
        self._settings = {key: settings.get(key) for key in _NEEDED}
        if settings.get("model_type") != "whisper":
            raise InputError(f"{config.name} is not a Whisper model; try {DEFAULT_WHISPER}")
        self._depth = config.layers or settings["encoder_layers"]
        self._taps = config.from_layers or (self._depth,)
        if not all(0 <= layer <= self._depth for layer in self._taps):
            raise InputError(
                f"setting encoders.{stream}.from_layers: choose from 0 to {self._depth}"
            )
        self._state_width = settings["d_model"] * len(self._taps)

    @property
    def width(self) -> int:
        return pooled_width(self._state_width, self.config.pooling)

    def encode(self, sound: np.ndarray) -> np.ndarray:
        sound = np.pad(sound, (0, max(_SHORTEST - len(sound), 0)))
        windows = np.array_split(sound, math.ceil(len(sound) / (WINDOW_SECONDS * RATE)))
        blocks = map(self._states, windows)
        if self.config.pooling == "none":
            blocks = map(self._slowed, blocks)
        return pool(blocks, self.config.pooling)

    def export_files(self, folder: Path) -> None:
        (folder / f"{self.stream}.speech.json").write_text(json.dumps(self._settings))

    def networks(self) -> list[tuple[Blueprint, list[Arrays]]]:
        sounds = (np.ones(seconds * RATE, np.float32) for seconds in (2, 3))
        return [(self._blueprint, [self._mel(sound) for sound in sounds])]

    @cached_property
    def _extractor(self) -> Any:
        require("faster_whisper")
        from faster_whisper.feature_extractor import FeatureExtractor

        return FeatureExtractor(self._settings["num_mel_bins"] or 80)

    @cached_property
    def _blueprint(self) -> Blueprint:
        def build(weights: Any) -> Any:
            from deadpan.encoders.audio.whisper_states import WhisperStates

            return WhisperStates(self.config, self._taps, self._depth)

        return Blueprint(self.stream, build)

    def _mel(self, window: np.ndarray) -> Arrays:
        return {"mel": np.ascontiguousarray(self._extractor(window, padding=0).T, np.float32)}

    def _states(self, window: np.ndarray) -> np.ndarray:
        return self.run_network(self._blueprint, [self._mel(window)])[0]

    def _slowed(self, states: np.ndarray) -> np.ndarray:
        count = round(len(states) * (self.config.fps or _DEFAULT_FPS) / _STATES_A_SECOND)
        parts = np.array_split(states, min(max(count, 1), len(states)))
        return np.stack([part.mean(axis=0) for part in parts])
