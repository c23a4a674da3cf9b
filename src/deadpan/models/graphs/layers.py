"""Graphs as dense matrices, [batch, node, neighbour], and the layers that read them."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from deadpan.encoders.network import Stream
from deadpan.models.baselines.parts import weighted_sum
from deadpan.models.layers import masked_softmax


def pairs(rows: Tensor, columns: Tensor) -> Tensor:
    """From two masks: where both ends are real."""
    return rows[:, :, None] & columns[:, None, :]


def loops(mask: Tensor) -> Tensor:
    return torch.diag_embed(mask.float())


def fitted(stream: Stream, like: Stream) -> Stream:
    """Facts about each word, cut or padded to the words that the text's encoder read."""
    beyond = like.mask.shape[1] - stream.mask.shape[1]
    mask = functional.pad(stream.mask, (0, beyond)) & like.mask
    return Stream(functional.pad(stream.vectors, (0, 0, 0, beyond)) * mask[..., None], mask)


def dependency_graph(heads: Tensor, mask: Tensor) -> Tensor:
    """Each word is linked to itself and, both ways, to the word at `heads`."""
    places = torch.arange(mask.shape[1], device=mask.device)
    to_head = heads.long()[..., None] == places
    return ((to_head | to_head.mT | (places[:, None] == places)) & pairs(mask, mask)).float()


def picture_graph(mask: Tensor, on_grid: bool) -> Tensor:
    """A patch is linked to itself and its eight neighbours. Tags have no places, and all link."""
    if not on_grid:
        return pairs(mask, mask).float()
    places, side = torch.arange(mask.shape[1], device=mask.device), math.isqrt(mask.shape[1])
    rows, columns = places // side, places % side
    near = ((rows[:, None] - rows).abs() <= 1) & ((columns[:, None] - columns).abs() <= 1)
    return (near & pairs(mask, mask)).float()


def blocks(words: Tensor, across: Tensor, regions: Tensor) -> Tensor:
    """One graph over the words and then the regions. `across` is [batch, words, regions]."""
    return torch.cat([torch.cat([words, across], 2), torch.cat([across.mT, regions], 2)], 1)


def joined(text: Stream, picture: Stream) -> Stream:
    vectors = torch.cat([text.vectors, picture.vectors], dim=1)
    mask = torch.cat([text.mask, picture.mask], dim=1)
    return Stream(vectors * mask[..., None], mask)


def cosines(rows: Tensor, columns: Tensor) -> Tensor:
    return functional.normalize(rows, dim=-1) @ functional.normalize(columns, dim=-1).mT


class GraphConvolution(nn.Module):
    """relu(A·X·W / (rowsum(A) + 1) + b)"""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform = nn.Linear(width, width, bias=False)
        self.bias = nn.Parameter(torch.zeros(width))
        nn.init.xavier_uniform_(self.transform.weight)

    def forward(self, nodes: Tensor, graph: Tensor) -> Tensor:
        gathered = graph @ self.transform(nodes)
        return (gathered / (graph.sum(dim=-1, keepdim=True) + 1) + self.bias).relu()


class Convolutions(nn.Module):
    """Goes through `graphs` graphs in turn, `repeats` times over."""

    def __init__(self, width: int, graphs: int, repeats: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(GraphConvolution(width) for _ in range(graphs * repeats))

    def forward(self, nodes: Tensor, *graphs: Tensor) -> Tensor:
        for index, layer in enumerate(self.layers):
            nodes = layer(nodes, graphs[index % len(graphs)])
        return nodes


def read_out(inputs: Stream, nodes: Tensor) -> Tensor:
    """Σ_j a_j·G_j, where a is the softmax over j of Σ_i X_i·G_j."""
    total = (inputs.vectors * inputs.mask[..., None]).sum(dim=1)
    scores = (nodes @ total[..., None])[..., 0]
    return weighted_sum(Stream(nodes, inputs.mask), masked_softmax(scores, inputs.mask))


class GraphAttention(nn.Module):
    """Each head sums its neighbours under a softmax of edge scores. The heads are averaged."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.transform = nn.Linear(width, heads * width, bias=False)
        self.own, self.neighbour = (
            nn.Parameter(torch.randn(heads, width, 1) / math.sqrt(width)) for _ in range(2)
        )
        self.norm = nn.LayerNorm(width)

    def attend(self, nodes: Tensor, graph: Tensor) -> Tensor:
        by_head = self.transform(nodes).unflatten(-1, (len(self.own), -1)).transpose(1, 2)
        scores = functional.leaky_relu(by_head @ self.own + (by_head @ self.neighbour).mT, 0.2)
        return (masked_softmax(scores, graph[:, None] > 0) @ by_head).mean(dim=1)

    def forward(self, nodes: Tensor, graph: Tensor) -> Tensor:
        attended: Tensor = self.norm(self.attend(nodes, graph).relu())
        return attended
