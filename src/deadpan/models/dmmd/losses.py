"""DMMD's constraints and its mutual learning.

`h` is [batch, modalities, width], `present` is [batch, modalities], `labels` is [batch].
"""

import torch
from torch import Tensor
from torch.nn import functional


def consistency(h_homo: Tensor, present: Tensor, labels: Tensor, margin: float) -> Tensor:
    """Equation 4: the same label in another modality lies closer than the other label in this."""
    unit = functional.normalize(h_homo.float(), dim=-1)
    same_label = labels[:, None] == labels[None, :]
    other_modality = ~torch.eye(present.shape[1], dtype=torch.bool, device=present.device)
    # Axes: the anchor's sample and modality, the positive's sample and modality, the negative.
    to_positive = torch.einsum("amd,pkd->ampk", unit, unit)[..., None]
    to_negative = torch.einsum("amd,nmd->amn", unit, unit)[:, :, None, None, :]
    is_positive = same_label[:, None, :, None] & other_modality[None, :, None, :] & present
    is_negative = ~same_label[:, None, :] & present.T & present[:, :, None]
    triplets = is_positive[..., None] & is_negative[:, :, None, None, :]
    hinge = (margin - to_positive + to_negative).clamp(min=0)
    return (hinge * triplets).sum() / triplets.sum().clamp(min=1)


def disparity(h_homo: Tensor, h_hete: Tensor, present: Tensor, squared: bool) -> Tensor:
    """Equation 5. Unsquared, as printed, it is least for opposite vectors, not unrelated ones."""
    cosine = functional.cosine_similarity(h_homo.float(), h_hete.float(), dim=-1)
    return ((cosine.square() if squared else cosine) * present).sum(dim=1).mean()


def distillation_error(teacher: Tensor, student: Tensor, temperature: float) -> Tensor:
    """T² · KL(teacher ‖ student) over the last axis, with no gradient into the teacher."""
    taught = (teacher.detach().float() / temperature).log_softmax(dim=-1)
    learned = (student.float() / temperature).log_softmax(dim=-1)
    return temperature**2 * (taught.exp() * (taught - learned)).sum(dim=-1)


def mutual_learning(
    teacher: Tensor, student: Tensor, labels: Tensor, temperature: float, screening: bool
) -> Tensor:
    """Equations 14 to 16, in one direction. Screening keeps only what the teacher gets right."""
    error = distillation_error(teacher, student, temperature)
    if screening:
        error = error * (teacher.argmax(dim=-1) == labels)
    return error.mean()
