"""A text encoder run over the turns of a context, each distinct turn once."""

import threading
from collections import OrderedDict

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from deadpan.config import EncoderConfig
from deadpan.encoders.batches import batches_by_length
from deadpan.encoders.network import Stream
from deadpan.encoders.text.transformer import TextEncoder

Tokens = tuple[int, ...]
_REMEMBERED_TURNS = 4096
_TURNS_AT_ONCE = 16


class TurnsEncoder(TextEncoder):
    """A frozen one remembers recent turns, since neighbouring lines share most of theirs."""

    def __init__(self, config: EncoderConfig, marks: int) -> None:
        self.ordered = config.pooling == "none"
        super().__init__(config.model_copy(update={"pooling": "mean"}) if self.ordered else config)
        self.width += marks * self.ordered
        self._recent: OrderedDict[Tokens, Tensor] = OrderedDict()
        self._lock = threading.Lock()

    def forward(self, ids: Tensor, lengths: Tensor, marks: Tensor) -> Stream:  # type: ignore[override]
        real = lengths > 0
        rows = zip(ids[real].tolist(), lengths[real].tolist(), strict=True)
        found = self._vectors([tuple(row[:length]) for row, length in rows], ids.device)
        vectors = found.new_zeros(*real.shape, found.shape[1])
        vectors[real] = found
        if self.ordered:
            return Stream(torch.cat([vectors, marks.to(vectors.dtype)], dim=-1), real)
        return Stream.single(Stream(vectors, real).mean())

    def _vectors(self, turns: list[Tokens], device: torch.device) -> Tensor:
        with self._lock:
            known = {turn: self._recent[turn] for turn in turns if turn in self._recent}
        new = [turn for turn in dict.fromkeys(turns) if turn not in known]
        for batch in batches_by_length(list(map(len, new)), _TURNS_AT_ONCE):
            rows = [torch.tensor(new[index], device=device) for index in batch]
            attended = pad_sequence(list(map(torch.ones_like, rows)), batch_first=True)
            pooled = super().forward(pad_sequence(rows, batch_first=True), attended).vectors[:, 0]
            known.update(zip((new[index] for index in batch), pooled.float(), strict=True))
        if self.frozen:
            with self._lock:
                self._recent.update((turn, known[turn]) for turn in new)
                while len(self._recent) > _REMEMBERED_TURNS:
                    self._recent.popitem(last=False)
        return torch.stack([known[turn] for turn in turns])
