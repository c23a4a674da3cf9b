"""CMGCN (Liang et al. 2022): words and regions are linked by likeness and by opposed feeling."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from pydantic import Field
from torch import Tensor, nn

from deadpan.config import Settings
from deadpan.encoders.network import Features, Stream
from deadpan.models.base import Model, Output
from deadpan.models.baselines.parts import BothWays
from deadpan.models.graphs import layers
from deadpan.models.graphs.streams import BY_WORD, REGIONS, Named, look_width, picture_of

EdgeForm = Literal["sum", "product"]  # the released code's, and the paper's


def cross_edges(words: Named, regions: Named, form: EdgeForm) -> Tensor:
    """[batch, words, regions]. Opposed polarities weigh up to three times their distance."""
    likeness = layers.cosines(words.meaning, regions.meaning).clamp(min=0)
    said, shown = words.polarity[:, :, None], regions.polarity[:, None, :]
    contrast = (said - shown).abs() * 3 ** (-said * shown)
    return 1 + (likeness + contrast if form == "sum" else likeness * contrast)


class CMGCN(Model):
    class Options(Settings):
        hidden: int = Field(64, ge=1)  # of the LSTM, each way
        layers: int = Field(2, ge=1)
        edges: EdgeForm = "sum"
        dropout: float = Field(0.1, ge=0, lt=1)

    defaults: ClassVar[dict[str, Any]] = {"encoders": {"text": BY_WORD}}

    @classmethod
    def streams_for(cls, modalities: Sequence[str]) -> list[str]:
        return ["text", "parse", "lexicon", picture_of(modalities, REGIONS)]

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        self.picture, self.lexicon_width = picture_of(widths, REGIONS), widths["lexicon"]
        self.dropout = nn.Dropout(options.dropout)
        self.lstm = BothWays(widths["text"], options.hidden)
        self.read_regions = nn.Linear(look_width(widths), 2 * options.hidden)
        self.convolve = layers.Convolutions(2 * options.hidden, 1, options.layers)
        self.head = nn.Linear(2 * options.hidden, 2)

    def forward(self, features: Features) -> Output:
        text, picture = features["text"], features[self.picture]
        words = Named.of(layers.fitted(features["lexicon"], text), self.lexicon_width)
        regions = Named.of(picture, self.lexicon_width)
        heads = layers.fitted(features["parse"], text).vectors[..., 0]
        graph = layers.blocks(
            layers.dependency_graph(heads, text.mask),
            cross_edges(words, regions, self.options.edges) * layers.pairs(text.mask, picture.mask),
            layers.loops(picture.mask),
        )
        inputs = layers.joined(
            self.lstm(Stream(self.dropout(text.vectors), text.mask)),
            Stream(self.read_regions(self.dropout(regions.look)), picture.mask),
        )
        return Output(self.head(layers.read_out(inputs, self.convolve(inputs.vectors, graph))))
