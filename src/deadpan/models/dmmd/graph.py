"""Graph distillation (equations 6 to 10): in one subspace, the modalities teach each other."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from deadpan.models.dmmd.losses import distillation_error
from deadpan.models.layers import masked_softmax

EdgeRule = Literal["learned", "guided", "uniform"]


class GraphLosses(NamedTuple):
    distillation: Tensor
    label: Tensor  # keeps the modalities' own logits from agreeing on a constant
    edge: Tensor  # zero unless the rule is `guided`
    weights: Tensor  # [batch, teacher, student]


def present_edges(present: Tensor) -> Tensor:
    """[batch, teacher, student]: both ends are present and differ."""
    distinct = ~torch.eye(present.shape[1], dtype=torch.bool, device=present.device)
    return present[:, :, None] & present[:, None, :] & distinct


def edge_softmax(scores: Tensor, edges: Tensor) -> Tensor:
    """Over all of a sample's edges: over incoming ones alone, two modalities would always get 1."""
    return masked_softmax(scores.float().flatten(1), edges.flatten(1)).view_as(scores)


def edge_guidance(weights: Tensor, entropy: Tensor, edges: Tensor) -> Tensor:
    """KL towards softmax(ce_student − ce_teacher), so that the more accurate modality teaches."""
    target = edge_softmax((entropy[:, None, :] - entropy[:, :, None]).detach(), edges)
    divergence = torch.xlogy(target, target) - target * weights.clamp(min=1e-12).log()
    return divergence.sum(dim=(1, 2)).mean()


class GraphDistillation(nn.Module):
    def __init__(self, width: int, rule: EdgeRule, temperature: float) -> None:
        super().__init__()
        self.rule, self.temperature = rule, temperature
        self.own_logits = nn.Linear(width, 2)  # f1
        if rule != "uniform":
            hidden = min(width, 64)
            self.edge_score = nn.Sequential(  # f2
                nn.Linear(2 * (2 + width), hidden), nn.Tanh(), nn.Linear(hidden, 1, bias=False)
            )

    def forward(
        self, h: Tensor, present: Tensor, labels: Tensor, prior: Tensor | None = None
    ) -> GraphLosses:
        """`prior` holds logits that each sample is given, as by `train.group_offsets`."""
        z = self.own_logits(h).float() + (0 if prior is None else prior[:, None])
        edges = present_edges(present)
        weights = edge_softmax(self._scores(z, h), edges)
        errors = distillation_error(z[:, :, None], z[:, None, :], self.temperature)
        entropy = functional.cross_entropy(
            z.transpose(1, 2), labels[:, None].expand_as(present), reduction="none"
        )
        edge_loss = z.new_zeros(())
        if self.rule == "guided":
            edge_loss, weights = edge_guidance(weights, entropy, edges), weights.detach()
        return GraphLosses(
            distillation=(weights * errors).sum(dim=(1, 2)).mean(),
            label=(entropy * present).sum() / present.sum().clamp(min=1),
            edge=edge_loss,
            weights=weights.detach(),
        )

    def _scores(self, z: Tensor, h: Tensor) -> Tensor:
        count = h.shape[1]
        if self.rule == "uniform":
            return z.new_zeros(len(h), count, count)
        # Detached, or a teacher would be trained through the weight of its own edge.
        nodes = torch.cat([z, h.float()], dim=-1).detach()
        teachers = nodes[:, :, None].expand(-1, -1, count, -1)
        pairs = torch.cat([teachers, teachers.transpose(1, 2)], dim=-1)
        scores: Tensor = self.edge_score(pairs).squeeze(-1)
        return scores
