"""Exact Shapley values: a sample has at most seven modalities, so every coalition is scored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import comb, isnan, tanh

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
    scores = variants.with_only(partial)
    worth = dict(zip(partial, variants.or_prior(scores).tolist(), strict=True))
    worth[frozenset(players)] = variants.log_odds
    unjudged = [each for each, score in zip(partial, scores, strict=True) if isnan(score)]
    shares = []
    for player in players:
        share = ModalityShare(player, shapley_value(player, players, worth))
        if (own := frozenset([player])) not in unjudged:
            alone = (1 + tanh(worth[own] / 2)) / 2  # the sigmoid
            share = replace(share, probability_alone=alone, sarcastic_alone=alone >= threshold)
        shares.append(share)
    return tuple(shares)
