"""DMMD for any number of modalities, with a switch for each part."""

from collections.abc import Mapping
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from deadpan.encoders.network import Features, Stream
from deadpan.models.base import Loss, Model, Output, Targets, mean_of_heads
from deadpan.models.dmmd import losses
from deadpan.models.dmmd.graph import EdgeRule, GraphDistillation, present_edges
from deadpan.models.layers import AttentionOptions, CrossModalAttention, projection

SUBSPACES = ("homo", "hete")


class DMMD(Model):
    """`Output.parts` holds `homo` and `hete` ([batch, modalities, width]), `present`, and each
    head's logits. Without `disentangle` this is the paper's Base, and has no parts."""

    class Options(AttentionOptions):
        width: int = Field(64, ge=2)
        heads: int = Field(4, ge=1)
        layers: int = Field(1, ge=1)
        dropout: float = Field(0.1, ge=0, lt=1)

        disentangle: bool = True
        consistency: bool = True
        disparity: bool = True
        homo_distillation: bool = True
        cross_attention: bool = True
        hete_distillation: bool = True
        mutual_learning: bool = True
        sample_screening: bool = True

        edge_rule: EdgeRule = "guided"
        disparity_form: Literal["squared", "printed"] = "squared"
        margin: float = Field(0.2, ge=0)
        temperature: float = Field(2, gt=0)
        lambda1: float = Field(0.1, ge=0)
        lambda2: float = Field(0.1, ge=0)
        lambda3: float = Field(0.1, ge=0)
        lambda4: float = Field(0.1, ge=0)
        lambda5: float = Field(0.1, ge=0)

    options: Options

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        self.dropout = nn.Dropout(options.dropout)
        if not options.disentangle:
            self.base_head = nn.Linear(sum(widths.values()), 2)
            return
        width = options.width
        self.project = nn.ModuleDict(
            {name: self._input_layers(name, source) for name, source in widths.items()}
        )
        self.shared = _position_wise(width)
        self.private = nn.ModuleDict({name: _position_wise(width) for name in widths})
        if options.cross_attention:
            self.attention = CrossModalAttention(
                self.streams, width, options.heads, options.layers, options.dropout
            )
        distilled = {"homo": options.homo_distillation, "hete": options.hete_distillation}
        self.graphs = nn.ModuleDict(
            {
                subspace: GraphDistillation(width, options.edge_rule, options.temperature)
                for subspace in SUBSPACES
                if distilled[subspace] and len(widths) > 1
            }
        )
        self.heads = nn.ModuleDict({name: nn.Linear(len(widths) * width, 2) for name in SUBSPACES})

    def _input_layers(self, stream: str, source: int) -> nn.Module:
        layers = projection(source, self.options.width, self.options.dropout)
        if stream == "image":  # the paper's MLP after the vision transformer
            layers.extend([nn.GELU(), nn.Linear(self.options.width, self.options.width)])
        return layers

    def forward(self, features: Features) -> Output:
        if not self.options.disentangle:
            pooled = torch.cat([features[name].mean() for name in self.streams], dim=-1)
            return Output(self.base_head(self.dropout(pooled)))
        homo, hete = self._disentangle(features)
        parts = {
            "present": torch.stack([stream.present for stream in homo.values()], dim=1),
            "homo": _pool(homo),
            "unattended": _pool(hete),
        }
        attend = self.options.cross_attention
        parts["hete"] = _pool(self.attention(hete)) if attend else parts["unattended"]
        for subspace in SUBSPACES:  # equation 12
            joined = self.dropout(parts[subspace].flatten(1))
            parts[f"logits_{subspace}"] = self.heads[subspace](joined)
        return Output(mean_of_heads([parts["logits_homo"], parts["logits_hete"]]), parts)  # 20

    def _disentangle(self, features: Features) -> tuple[Features, Features]:
        """Equations 2 and 3."""
        homo, hete = {}, {}
        for name in self.streams:
            vectors, mask = self.project[name](features[name].vectors), features[name].mask
            homo[name] = Stream(self.shared(vectors), mask)
            hete[name] = Stream(self.private[name](vectors), mask)
        return homo, hete

    def loss(self, output: Output, targets: Targets) -> Loss:
        """Equations 17 to 19."""
        if not self.options.disentangle:
            return super().loss(output, targets)
        options, parts, labels = self.options, output.parts, targets.labels
        weighted = {  # equation 13
            f"ce_{name}": (1.0, functional.cross_entropy(parts[f"logits_{name}"], labels))
            for name in SUBSPACES
        }
        edge_weights: dict[str, Tensor] = {}
        for subspace, graph in self.graphs.items():
            result = graph(parts[subspace], parts["present"], labels, parts.get("prior"))
            strength = options.lambda1 if subspace == "homo" else options.lambda3
            weighted[f"dtl_{subspace}"] = (strength, result.distillation)
            weighted[f"label_{subspace}"] = (1.0, result.label)
            if options.edge_rule == "guided":
                weighted[f"edge_{subspace}"] = (1.0, result.edge)
            edge_weights |= self._mean_edge_weights(subspace, result.weights, parts["present"])
        weighted |= self._mutual_terms(parts, labels) | self._constraint_terms(parts, labels)
        total = torch.stack([strength * term for strength, term in weighted.values()]).sum()
        return Loss(total, {name: term for name, (_, term) in weighted.items()} | edge_weights)

    def _mutual_terms(
        self, parts: dict[str, Tensor], labels: Tensor
    ) -> dict[str, tuple[float, Tensor]]:
        options = self.options
        directions = (("hete", "homo", options.lambda2), ("homo", "hete", options.lambda4))
        return {
            f"kl_{teacher}_to_{student}": (
                strength,
                losses.mutual_learning(
                    parts[f"logits_{teacher}"],
                    parts[f"logits_{student}"],
                    labels,
                    options.temperature,
                    options.sample_screening,
                ),
            )
            for teacher, student, strength in directions
            if options.mutual_learning
        }

    def _constraint_terms(
        self, parts: dict[str, Tensor], labels: Tensor
    ) -> dict[str, tuple[float, Tensor]]:
        options, homo, present = self.options, parts["homo"], parts["present"]
        terms = {}
        if options.consistency:
            terms["consistency"] = losses.consistency(homo, present, labels, options.margin)
        if options.disparity:
            squared = options.disparity_form == "squared"
            terms["disparity"] = losses.disparity(homo, parts["unattended"], present, squared)
        return {name: (options.lambda5, term) for name, term in terms.items()}

    def _mean_edge_weights(
        self, subspace: str, weights: Tensor, present: Tensor
    ) -> dict[str, Tensor]:
        counts = present_edges(present).sum(dim=0)
        means = weights.sum(dim=0) / counts.clamp(min=1)
        return {
            f"weight_{subspace}/{self.streams[teacher]}>{self.streams[student]}": means[
                teacher, student
            ]
            for teacher, student in counts.nonzero().tolist()
        }


def _position_wise(width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, width))


def _pool(streams: Features) -> Tensor:
    return torch.stack([stream.mean() for stream in streams.values()], dim=1)
