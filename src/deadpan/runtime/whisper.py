"""Greedy decoding of one window of sound with Whisper, which stops when it starts to loop."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import torch

from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
from deadpan.encoders.audio.speech import DEFAULT_WHISPER, RATE
from deadpan.encoders.frozen import read_settings
from deadpan.errors import InputError
from deadpan.runtime.devices import one_at_a_time

_SECONDS_A_TIMESTAMP = 0.02
_MOST_TOKENS = 224
# Whisper's own rule: a window is empty if it looks silent and its transcript is unsure.
_NO_SPEECH_PROBABILITY = 0.6
_UNSURE_LOG_PROBABILITY = -1.0
# A few seconds of English are often taken for another language, but rarely with such confidence.
_FOREIGN_PROBABILITY = 0.9
_LOOP_REPEATS, _LOOP_TOKENS = 4, 16


@dataclass(frozen=True)
class Segment:
    """Times are seconds into the window. `end` is None where the window cut the speech short."""

    start: float
    end: float | None
    text: str


class Whisper:
    def __init__(self, name: str, device: torch.device) -> None:
        from transformers import WhisperTimeStampLogitsProcessor

        config = EncoderConfig(kind="speech", name=name)
        if read_settings(config).get("model_type") != "whisper":
            raise InputError(f"{name} is not a Whisper model; try {DEFAULT_WHISPER}")
        folder = pretrained.folder_of(config, pretrained.TOKENIZER_FILES)
        self._extractor = pretrained.load("WhisperFeatureExtractor", folder)
        self._tokenizer = pretrained.load(
            "AutoTokenizer", folder, clean_up_tokenization_spaces=False
        )
        self._model = pretrained.load_model(config, "WhisperForConditionalGeneration")
        self._model.to(device)
        self._settings = settings = self._model.generation_config
        self._end = self._tokenizer.eos_token_id
        self._first_timestamp = settings.no_timestamps_token_id + 1
        self._multilingual = getattr(settings, "is_multilingual", False)
        self._timestamp_rules = WhisperTimeStampLogitsProcessor(settings, begin_index=0)

    @torch.inference_mode()
    def decode(self, window: np.ndarray, timed: bool) -> list[Segment]:
        """What is said in up to 30 s of sound: as timed segments, or as one."""
        with one_at_a_time(self._model.device):
            return self._decode(window, timed)

    def _decode(self, window: np.ndarray, timed: bool) -> list[Segment]:
        mel = self._extractor(window, sampling_rate=RATE, return_tensors="pt").input_features
        step = _Steps(self._model, mel)
        scores = step([self._settings.decoder_start_token_id])
        opening = scores.softmax(dim=0)
        if prompt := self._prompt(opening, timed):
            scores = step(prompt)
        tokens, confidence = self._greedy(step, scores, timed)
        looks_silent = opening[self._settings.no_timestamps_token_id - 1] > _NO_SPEECH_PROBABILITY
        if looks_silent and confidence < _UNSURE_LOG_PROBABILITY:
            return []
        return self._segments(tokens)

    def _prompt(self, opening: torch.Tensor, timed: bool) -> list[int]:
        settings, prompt = self._settings, []
        if self._multilingual:
            language = max(settings.lang_to_id.values(), key=lambda token: opening[token])
            if opening[language] < _FOREIGN_PROBABILITY:
                language = settings.lang_to_id["<|en|>"]
            prompt = [language, settings.task_to_id["transcribe"]]
        return prompt if timed else [*prompt, settings.no_timestamps_token_id]

    def _greedy(self, step: _Steps, scores: torch.Tensor, timed: bool) -> tuple[list[int], float]:
        """The tokens, and their mean log probability."""
        tokens: list[int] = []
        log_probabilities = []
        while len(tokens) < _MOST_TOKENS:
            scores = self._allowed(scores, tokens, timed)
            token = int(scores.argmax())
            log_probabilities.append(float(scores.log_softmax(dim=0)[token]))
            if token == self._end:
                break
            tokens.append(token)
            words = [index for index, known in enumerate(tokens) if known < self._end]
            if surplus := looped_tail([tokens[index] for index in words]):
                # A loop is sure of itself, and its confidence says nothing of the sound.
                del tokens[words[-surplus] :], log_probabilities[words[-surplus] :]
                break
            scores = step([token])
        return tokens, float(np.mean(log_probabilities))

    def _allowed(self, scores: torch.Tensor, tokens: list[int], timed: bool) -> torch.Tensor:
        scores[self._settings.suppress_tokens or []] = -torch.inf
        scores[self._end + 1 : self._first_timestamp if timed else None] = -torch.inf
        if not timed:
            return scores
        return self._timestamp_rules(torch.tensor([tokens], dtype=torch.long), scores[None])[0]

    def _segments(self, tokens: list[int]) -> list[Segment]:
        segments, start, text = [], 0.0, ""
        for is_time, run in groupby(tokens, lambda token: token >= self._first_timestamp):
            if not is_time:
                text = self._tokenizer.decode(list(run)).strip()
                continue
            times = [(token - self._first_timestamp) * _SECONDS_A_TIMESTAMP for token in run]
            if text:
                segments.append(Segment(start, times[0], text))
            start, text = times[-1], ""
        # Two timestamps at the end open a segment that did not fit; one means that no more is said.
        closed = len(tokens) > 1 and tokens[-2] < self._first_timestamp <= tokens[-1]
        return segments if closed else [*segments, Segment(start, None, text)]


def looped_tail(tokens: Sequence[int]) -> int:
    """If `tokens` end in one phrase over and over, how many of them follow its first saying."""
    for length in range(1, len(tokens) // _LOOP_REPEATS + 1):
        repeats = max(_LOOP_REPEATS, -(-_LOOP_TOKENS // length))
        if list(tokens[-length * repeats :]) == list(tokens[-length:]) * repeats:
            return length * (repeats - 1)
    return 0


class _Steps:
    """Feeds tokens to the decoder, which remembers the earlier ones, and scores the next."""

    def __init__(self, model: Any, mel: torch.Tensor) -> None:
        self._model, self._past = model, None
        # The name changed within transformers 5.
        names = inspect.signature(model.model.decoder.forward).parameters
        self._past_name = "cache" if "cache" in names else "past_key_values"
        self._heard = model.model.encoder(mel.to(model.device)).last_hidden_state

    def __call__(self, tokens: list[int]) -> torch.Tensor:
        output = self._model.model.decoder(
            input_ids=torch.tensor([tokens], device=self._model.device),
            encoder_hidden_states=self._heard,
            use_cache=True,
            **{self._past_name: self._past},
        )
        self._past = output[self._past_name]
        return self._model.proj_out(output.last_hidden_state[0, -1]).cpu()
