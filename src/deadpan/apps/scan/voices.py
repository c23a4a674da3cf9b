"""Groups sentences by voice. The settings were chosen on clips of Friends alone."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from deadpan.apps.scan.sentences import Sentence
from deadpan.backends.voice_encoder import unit
from deadpan.io.media.cues import continues_sentence

_MOST_VOICES = 8  # that are looked for when their number is not given
_MOST_CLUSTERED = 1500
_FULL_WEIGHT_SECONDS = 4
_STARTS, _ROUNDS = 10, 20
# One more voice must explain this much scatter, and this much more for each second of speech.
_VOICE_COST, _VOICE_COST_A_SECOND = 1.0, 0.01
_SAME_VOICE = 0.93
# What a change of voice must gain, in cosine times seconds.
_CHANGE_IN_LINE, _CHANGE_IN_SENTENCE = 0.3, 1.5


def group_voices(sentences: Sequence[Sentence], count: int | None) -> list[int]:
    """The voice of each sentence. All of them were heard, and they are in order of time."""
    vectors = np.array([sentence.voice for sentence in sentences])
    weights = np.minimum([sentence.seconds for sentence in sentences], _FULL_WEIGHT_SECONDS)
    # What all share is the room and the microphone.
    centred = unit(vectors - np.average(vectors, axis=0, weights=weights))
    best = np.argsort(-weights, kind="stable")[:_MOST_CLUSTERED]
    sizes = [min(count, len(best))] if count else range(1, min(_MOST_VOICES, len(best)) + 1)
    members = min(
        (_k_means(centred[best], weights[best], size) for size in sizes),
        key=lambda members: _cost(members, vectors[best]),
    )
    fits = centred @ unit(members @ centred[best]).T * weights[:, None]
    return _best_path(fits, [_cost_of_change(*pair) for pair in pairwise(sentences)])


def _k_means(vectors: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """By cosine. Returns a row for each group, with its members' weights and otherwise zero."""
    random, tries = np.random.default_rng(0), []
    for _ in range(_STARTS):
        centres = vectors[random.choice(len(vectors), size, False, weights / weights.sum())]
        for _ in range(_ROUNDS):
            members = np.eye(size)[(vectors @ centres.T).argmax(axis=1)].T * weights
            centres, last = unit(members @ vectors), centres
            if np.array_equal(centres, last):
                break
        tries.append(members[members.any(axis=1)])
    return max(tries, key=lambda members: np.linalg.norm(members @ vectors, axis=1).sum())


def _cost(members: np.ndarray, vectors: np.ndarray) -> float:
    """The scatter within the groups, and a price for each. No two may sound like one voice."""
    sums, seconds, own = members @ vectors, members.sum(axis=1), (members**2).sum(axis=1)
    products = sums @ sums.T
    # A sentence's likeness to itself is left out, or small groups would always seem distinct.
    several = np.count_nonzero(members, axis=1) > 1
    within = (products.diagonal() - own)[several] / (seconds**2 - own)[several]
    between = (products / np.outer(seconds, seconds))[np.ix_(several, several)]
    if np.triu(between > _SAME_VOICE * np.sqrt(np.outer(within, within)), 1).any():
        return np.inf
    scatter = (seconds - products.diagonal() / seconds).sum()
    return float(scatter + len(members) * (_VOICE_COST + _VOICE_COST_A_SECOND * seconds.sum()))


def _cost_of_change(first: Sentence, second: Sentence) -> float:
    if first.line == second.line:
        return _CHANGE_IN_LINE
    if second.said.opens_turn and second.said.start == first.said.end:  # a dash within a cue
        return -_CHANGE_IN_LINE
    return _CHANGE_IN_SENTENCE if continues_sentence(first.said, second.said) else 0


def _best_path(fits: np.ndarray, costs: Sequence[float]) -> list[int]:
    """Viterbi's algorithm: the voices that fit best, less the cost of each change."""
    changes, totals, sources = 1 - np.eye(fits.shape[1]), fits[0], []
    for fit, cost in zip(fits[1:], costs, strict=True):
        ways = totals - cost * changes
        sources.append(ways.argmax(axis=1))
        totals = ways.max(axis=1) + fit
    path = [int(totals.argmax())]
    for source in reversed(sources):
        path.append(int(source[path[-1]]))
    return path[::-1]
