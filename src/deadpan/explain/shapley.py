"""Exact Shapley values: a sample has at most seven modalities, so every coalition is scored."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import comb, tanh

from deadpan.explain.result import ModalityShare
from deadpan.explain.variants import Variants


def shapley_value(
    player: str, players: Sequence[str], worth: Mapping[frozenset[str], float]
) -> float:
    """What `player` adds to those before it, averaged over every order of arrival."""
    count = len(players)
    return sum(
        (worth[others | {player}] - worth[others]) / (count * comb(count - 1, len(others)))
        for others in worth
        if player not in others
    )


def modality_shares(variants: Variants, threshold: float) -> tuple[ModalityShare, ...]:
    players = variants.prediction.modalities
    partial = [frozenset(c) for size in range(len(players)) for c in combinations(players, size)]
    worth = dict(zip(partial, variants.with_only(partial).tolist(), strict=True))
    worth[frozenset(players)] = variants.log_odds
    shares = []
    for player in players:
        alone = (1 + tanh(worth[frozenset([player])] / 2)) / 2  # the sigmoid
        share = shapley_value(player, players, worth)
        shares.append(ModalityShare(player, share, alone, alone >= threshold))
    return tuple(shares)
