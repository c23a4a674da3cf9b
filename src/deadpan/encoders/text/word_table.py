"""A table of word vectors, started from a GloVe file, a text encoder's embeddings or nothing."""

from pathlib import Path

import torch
from torch import Tensor, nn

from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
from deadpan.encoders.network import Encoder, Stream, pool
from deadpan.encoders.text.glove import GloveFile
from deadpan.encoders.text.tokens import load_tokenizer
from deadpan.errors import InputError

_WIDTH_WITHOUT_SOURCE = 64
_SPREAD = 0.3  # about that of GloVe's components


def source_width(config: EncoderConfig) -> int:
    if config.name is None:
        return _WIDTH_WITHOUT_SOURCE
    if Path(config.name).is_file():
        return GloveFile.open(config.name).width
    settings = pretrained.load("AutoConfig", pretrained.folder_of(config))
    return int(getattr(settings, "embedding_size", None) or settings.hidden_size)


class WordTable(Encoder):
    def __init__(self, words: list[str], config: EncoderConfig, first_word: int) -> None:
        """The rows before `first_word` are not words."""
        super().__init__()
        assert config.width is not None
        self.words, self.config, self.width = words, config, config.width
        self.table = nn.Embedding(first_word + len(words), self.width, padding_idx=0)
        self.table.requires_grad_(config.tune != "none" or config.name is None)
        self.inherited.add("table.weight")

    @torch.no_grad()
    def initialise(self) -> None:
        self.table.weight.mul_(_SPREAD)
        if self.config.name is None or not self.words:
            return
        if source_width(self.config) != self.width:
            raise InputError(f"the vectors of {self.config.name} set the width; remove the width")
        rows = self.table.weight[-len(self.words) :]
        if Path(self.config.name).is_file():
            file = GloveFile.open(self.config.name)
            for row, word in zip(rows, self.words, strict=True):
                if word in file:
                    row.copy_(torch.from_numpy(file[word]))
            return
        pieces = pretrained.load_model(self.config).get_input_embeddings().weight
        spellings = load_tokenizer(self.config).encode_batch(self.words, add_special_tokens=False)
        vectors = torch.stack([pieces[spelling.ids or [0]].mean(dim=0) for spelling in spellings])
        rows.copy_(vectors * _SPREAD / vectors.std())

    def forward(self, rows: Tensor) -> Stream:
        return pool(Stream(self.table(rows), rows > 0), self.config.pooling)
