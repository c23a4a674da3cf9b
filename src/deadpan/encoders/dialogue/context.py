"""The turns before a line, as token ids for a text encoder. `turns.py` is its torch side."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from deadpan.config import EncoderConfig
from deadpan.encoders.base import Arrays, Preparer, check_pooling
from deadpan.encoders.dialogue.speaker import speaker_key
from deadpan.encoders.text.tokens import TextPreparer
from deadpan.hashing import digest
from deadpan.sample import Sample

if TYPE_CHECKING:
    from deadpan.encoders.network import Encoder

LATEST_TURNS = 16
# A turn's marks: whose it is, then which of the latest places it holds, then 1 / its distance.
_PLACES = 3
MARKS = 1 + _PLACES + 1


class TurnsPreparer(Preparer):
    """With `pooling: none`, a vector for each turn in order, with marks of its speaker and place.

    Any other pooling is applied to each turn, and the turns are averaged, as in MUStARD.
    """

    def __init__(self, stream: str, config: EncoderConfig, folder: Path | None = None) -> None:
        check_pooling(stream, config, "none", "mean", "cls", "cls_mean", "cls_last4", "pooler")
        self._text = TextPreparer(stream, config, folder)
        super().__init__(stream, self._text.config)

    def identify(self, sample: Sample) -> str | None:
        turns = self._turns(sample)
        return digest(turns) if turns else None

    def prepare(self, sample: Sample) -> Arrays:
        turns = self._turns(sample)
        ids = np.zeros((len(turns), self.config.max_tokens), dtype=np.int64)
        lengths = np.zeros(len(turns), dtype=np.int64)
        marks = np.zeros((len(turns), MARKS), dtype=np.float32)
        for row, (text, same_speaker) in enumerate(turns):
            tokens = self._text.tokenizer.encode(text).ids or [0]
            ids[row, : len(tokens)], lengths[row] = tokens, len(tokens)
            distance = len(turns) - row
            marks[row] = [same_speaker, *(distance == n + 1 for n in range(_PLACES)), 1 / distance]
        return {"ids": ids, "lengths": lengths, "marks": marks}

    def build_encoder(self) -> Encoder:
        from deadpan.encoders.dialogue.turns import TurnsEncoder

        return TurnsEncoder(self.config, MARKS)

    def _turns(self, sample: Sample) -> list[tuple[str, int]]:
        """Each turn's text, with 1 if the line's speaker said it, -1 if not, 0 if unknown."""
        speaker, turns = speaker_key(sample.speaker), []
        for turn in sample.context[-LATEST_TURNS:]:
            if text := self._text.identify(Sample(turn.text)):
                other = speaker_key(turn.speaker)
                turns.append((text, (1 if other == speaker else -1) if speaker and other else 0))
        return turns
