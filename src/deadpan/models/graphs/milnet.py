"""After MILNet (Qiao et al. 2023): a local graph and global attention teach each other."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from deadpan.encoders.network import Features, Stream
from deadpan.models.base import Loss, Model, Output, Targets, mean_of_heads
from deadpan.models.dmmd.losses import mutual_learning
from deadpan.models.graphs import layers
from deadpan.models.graphs.streams import BY_WORD, REGIONS, Named, look_width, picture_of
from deadpan.models.layers import AttentionOptions, CrossAttention, projection


def overlaps(boxes: Tensor) -> Tensor:
    """The intersection over the union of each pair of boxes."""
    starts = torch.maximum(boxes[:, :, None, :2], boxes[:, None, :, :2])
    ends = torch.minimum(boxes[:, :, None, 2:], boxes[:, None, :, 2:])
    shared = (ends - starts).clamp(min=0).prod(dim=-1)
    areas = (boxes[..., 2:] - boxes[..., :2]).prod(dim=-1)
    return shared / (areas[:, :, None] + areas[:, None, :] - shared).clamp(min=1e-9)


def relations(rows: Named, columns: Named, threshold: float) -> Tensor:
    """Stands in for ConceptNet: the cosine of two meanings, where it passes `threshold`."""
    return functional.threshold(layers.cosines(rows.meaning, columns.meaning), threshold, 0)


class MILNet(Model):
    class Options(AttentionOptions):
        width: int = Field(128, ge=2)
        heads: int = Field(4, ge=1)
        layers: int = Field(2, ge=1)
        related: float = Field(0.3, ge=0, lt=1)
        strength: float = Field(0.2, ge=0)
        dropout: float = Field(0.1, ge=0, lt=1)

    defaults: ClassVar[dict[str, Any]] = {
        "join_picture_text": True,
        "encoders": {
            "text": BY_WORD | {"name": "FacebookAI/roberta-base"},
            "image": {"pooling": "patches"},
        },
    }

    @classmethod
    def streams_for(cls, modalities: Sequence[str]) -> list[str]:
        if picture_of(modalities, REGIONS) == "tag_lexicon":
            return ["text", "lexicon", "tag_lexicon"]
        return ["text", "lexicon", "regions", "image"]

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        self.picture, self.lexicon_width = picture_of(widths, REGIONS), widths["lexicon"]
        width, dropout = options.width, options.dropout
        self.read_text = projection(widths["text"], width, dropout)
        self.read_regions = projection(look_width(widths), width, dropout)
        if "image" in widths:
            self.read_patches = projection(widths["image"], width, dropout)
        self.convolve = layers.Convolutions(width, 2, options.layers)
        self.attend = nn.ModuleList(
            CrossAttention(width, options.heads, dropout) for _ in range(options.layers)
        )
        self.local_head, self.global_head = nn.Linear(width, 2), nn.Linear(width, 2)

    def forward(self, features: Features) -> Output:
        text = Stream(self.read_text(features["text"].vectors), features["text"].mask)
        words = Named.of(layers.fitted(features["lexicon"], text), self.lexicon_width)
        named = Named.of(features[self.picture], self.lexicon_width)
        regions = patches = Stream(self.read_regions(named.look), features[self.picture].mask)
        inputs = layers.joined(text, regions)
        nodes = self.convolve(inputs.vectors, *self._graphs(words, text.mask, named, regions.mask))
        if "image" in self.streams:
            patches = Stream(self.read_patches(features["image"].vectors), features["image"].mask)
        for layer in self.attend:
            text = layer(text, patches)
        heads = {
            "logits_local": self.local_head(layers.read_out(inputs, nodes)),
            "logits_global": self.global_head(text.mean()),
        }
        return Output(mean_of_heads(list(heads.values())), heads)

    def _graphs(
        self, words: Named, said: Tensor, regions: Named, shown: Tensor
    ) -> tuple[Tensor, Tensor]:
        """That within the modalities and that across them. `said` and `shown` are the masks."""
        least = self.options.related
        among = (
            relations(regions, regions, least) if regions.boxes is None else overlaps(regions.boxes)
        )
        across = relations(words, regions, least) * layers.pairs(said, shown)
        within = layers.blocks(
            relations(words, words, least) * layers.pairs(said, said),
            torch.zeros_like(across),
            among * layers.pairs(shown, shown),
        )
        return within, layers.blocks(layers.loops(said), across, layers.loops(shown))

    def loss(self, output: Output, targets: Targets) -> Loss:
        near, far = output.parts["logits_local"], output.parts["logits_global"]
        labels = targets.labels
        entropy = functional.cross_entropy(near, labels) + functional.cross_entropy(far, labels)
        mutual = mutual_learning(near, far, labels, 1, True)
        mutual = mutual + mutual_learning(far, near, labels, 1, True)
        return Loss(entropy + self.options.strength * mutual, {"ce": entropy, "kl": mutual})
