"""MulT with distillation: a head on each branch, and DMMD's mutual learning between them."""

from collections.abc import Mapping
from itertools import permutations

from pydantic import Field
from torch import nn
from torch.nn import functional

from deadpan.models.base import Loss, Output, Targets
from deadpan.models.baselines.mult import MulT
from deadpan.models.dmmd.losses import mutual_learning


class MulTWithDistillation(MulT):
    """Predicts as MulT does: the branches' heads serve only the loss."""

    class Options(MulT.Options):
        temperature: float = Field(2, gt=0)
        strength: float = Field(0.1, ge=0)

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        self.branch_heads = nn.ModuleList(nn.Linear(options.width, 2) for _ in widths)

    def loss(self, output: Output, targets: Targets) -> Loss:
        labels, present = targets.labels, output.parts["present"]
        branches = output.parts["branches"].unbind(dim=1)
        logits = [head(branch) for head, branch in zip(self.branch_heads, branches, strict=True)]
        joint = functional.cross_entropy(output.logits, labels)
        own = mutual = joint.new_zeros(())
        for branch, there in zip(logits, present.T, strict=True):
            own = own + (functional.cross_entropy(branch, labels, reduction="none") * there).mean()
        for teacher, student in permutations(range(len(logits)), 2):
            both = present[:, teacher] & present[:, student]
            if both.any():
                pair = logits[teacher][both], logits[student][both]
                error = mutual_learning(*pair, labels[both], self.options.temperature, True)
                mutual = mutual + error * both.float().mean()
        total = joint + own + self.options.strength * mutual
        return Loss(total, {"ce": joint, "ce_branches": own, "kl": mutual})
