"""Two richer ways to fuse streams than concatenation, each under the same SVM."""

from collections.abc import Mapping

import torch
from pydantic import Field
from torch import Tensor

from deadpan.encoders.network import Features
from deadpan.errors import InputError
from deadpan.models.svm import SVM, scale_gamma


class TensorFusion(SVM):
    """The outer product of every stream's vector with a 1 appended (Zadeh et al. 2017).

    The tensor is never built: the inner product of two such tensors is the product of the
    streams' own inner products. An absent stream leaves the others' terms as they are.
    """

    def fit_fusion(self, features: Features) -> None:
        self.fit_scaling(features, self.options.standardise)
        # Each stream gets a mean squared length of 1, to match the appended 1.
        parts = self.joined(features).split(self.widths, dim=1)
        lengths = torch.cat([p.square().sum(dim=1).mean().sqrt().expand(p.shape[1]) for p in parts])
        self.scale = self.scale * torch.where(lengths > 0, lengths, 1.0).float()

    def kernel(self, left: Tensor, right: Tensor) -> Tensor:
        pairs = zip(left.split(self.widths, dim=1), right.split(self.widths, dim=1), strict=True)
        return torch.stack([1 + ours @ theirs.T for ours, theirs in pairs]).prod(dim=0)


class CCAFusion(SVM):
    """Each stream is projected on its canonical directions, and the projections are concatenated.

    This is multiset CCA (Kettenring 1971); with two streams and no shrinkage, it is plain CCA.
    """

    class Options(SVM.Options):
        components: int = Field(32, ge=1)
        # How far each stream's covariance is pulled towards a sphere. Few rows need much.
        shrinkage: float = Field(0.5, ge=0, le=1)

    options: Options
    directions: Tensor

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        if len(widths) < 2:
            raise InputError("cca-fusion relates two modalities or more; name them in `modalities`")
        super().__init__(widths, options)
        self.register_buffer("directions", torch.zeros(sum(self.widths), 0))

    def fit_fusion(self, features: Features) -> None:
        self.fit_scaling(features, self.options.standardise)
        parts = self.joined(features).split(self.widths, dim=1)
        whiteners = [_whitener(part, self.options.shrinkage) for part in parts]
        white = [part @ whitener for part, whitener in zip(parts, whiteners, strict=True)]
        together = torch.cat(white, dim=1)
        between = together.T @ together - torch.block_diag(*(part.T @ part for part in white))
        ranks = [part.shape[1] for part in white]
        count = max(1, min(self.options.components, sum(ranks) - max(ranks)))
        strongest = torch.linalg.eigh(between).eigenvectors.flip(1)[:, :count]
        self.directions = (torch.block_diag(*whiteners) @ strongest).float()
        self.gamma = scale_gamma(self.fuse(features))

    def fuse(self, features: Features) -> Tensor:
        joined = self.joined(features)
        directions = self.directions.to(joined.dtype).split(self.widths)
        pairs = zip(joined.split(self.widths, dim=1), directions, strict=True)
        return torch.cat([part @ onto for part, onto in pairs], dim=1)


def _whitener(vectors: Tensor, shrinkage: float) -> Tensor:
    """The map after which centred `vectors` have the identity as their shrunk covariance."""
    _, singular, axes = torch.linalg.svd(vectors, full_matrices=False)
    variances = singular.square() / len(vectors)
    kept = variances > 1e-10 * variances[0]
    shrunk = (1 - shrinkage) * variances[kept] + shrinkage * variances.sum() / vectors.shape[1]
    whitener: Tensor = axes[kept].T / shrunk.sqrt()
    return whitener
