"""Rules too simple to understand anything: each guesses the label from one cue."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from scipy.sparse import csr_array
from sklearn.tree import DecisionTreeClassifier

_LEAVES = 8
Subset = tuple[str, np.ndarray]  # a description, and the rows that it fits


class Rule(Protocol):
    """`fit` and `asked` are indices into the data set, and `labels` belong to the rows of `fit`."""

    def guess(self, fit: np.ndarray, labels: np.ndarray, asked: np.ndarray) -> np.ndarray:
        """The chance of sarcasm for each row of `asked`."""

    def subsets(self, fit: np.ndarray, labels: np.ndarray) -> Iterator[Subset]:
        """The cases that the rule tells apart, as masks over `fit`."""


class ByCategory:
    """The commonest label of the rows that have the same value."""

    def __init__(self, values: Sequence[Hashable]) -> None:
        codes: dict[Hashable, int] = {}
        self._codes = np.array([codes.setdefault(value, len(codes)) for value in values])
        self._names = list(codes)

    def _tally(self, fit: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        codes, size = self._codes[fit], len(self._names)
        return np.bincount(codes, labels, size), np.bincount(codes, minlength=size)

    def guess(self, fit: np.ndarray, labels: np.ndarray, asked: np.ndarray) -> np.ndarray:
        sarcastic, total = self._tally(fit, labels)
        return ((sarcastic + labels.mean()) / (total + 1))[self._codes[asked]]

    def subsets(self, fit: np.ndarray, labels: np.ndarray) -> Iterator[Subset]:
        sarcastic, total = self._tally(fit, labels)
        skew = np.abs(sarcastic - total * labels.mean()) / np.sqrt(np.maximum(total, 1))
        for code in np.argsort(-skew)[:_LEAVES]:
            yield str(self._names[code] or "(empty)")[:60], self._codes[fit] == code


class ByThresholds:
    """A small decision tree on named values: flags, numbers, or strings in their sort order."""

    def __init__(self, features: Mapping[str, Sequence[Any]]) -> None:
        self._names = list(features)
        # Ranks, because a tree's float32 cannot tell 18-digit ids apart. Absent values rank first.
        self._levels = [[None, *sorted(set(values) - {None})] for values in features.values()]
        columns = []
        for levels, values in zip(self._levels, features.values(), strict=True):
            rank = {level: index for index, level in enumerate(levels)}
            columns.append([rank[value] for value in values])
        self._ranks = np.array(columns, np.float32).T

    def _tree(self, fit: np.ndarray, labels: np.ndarray) -> DecisionTreeClassifier:
        tree = DecisionTreeClassifier(
            max_leaf_nodes=_LEAVES,
            min_samples_leaf=max(3, len(fit) // 200),
            min_impurity_decrease=min(3 / len(fit), 0.05),  # about what chance gives a split
            random_state=0,
        )
        return tree.fit(self._ranks[fit], labels)

    def guess(self, fit: np.ndarray, labels: np.ndarray, asked: np.ndarray) -> np.ndarray:
        tree = self._tree(fit, labels)
        return tree.predict_proba(self._ranks[asked]) @ tree.classes_

    def subsets(self, fit: np.ndarray, labels: np.ndarray) -> Iterator[Subset]:
        tree, ranks = self._tree(fit, labels), self._ranks[fit]
        leaves = tree.apply(ranks)
        for leaf in np.unique(leaves):
            inside = ranks[leaves == leaf]
            path = tree.decision_path(inside[:1]).indices[:-1]
            features = dict.fromkeys(tree.tree_.feature[path])
            ranges = [self._range(feature, inside[:, feature]) for feature in features]
            yield ", ".join(ranges), leaves == leaf

    def _range(self, feature: int, ranks: np.ndarray) -> str:
        name, levels = self._names[feature], self._levels[feature]
        low, high = levels[int(ranks.min())], levels[int(ranks.max())]
        if isinstance(high, bool):
            return name if low else f"no {name}"
        low, high = _shown(low), _shown(high)
        return f"{name} {low}" if low == high else f"{name} {low} to {high}"


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, str):
        return repr(value if len(value) <= 40 else f"{value[:20]}...{value[-17:]}")
    return "(empty)" if value is None else str(value)


class ByToken:
    """Whether a text holds the one token that best foretells the label."""

    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        codes: dict[str, int] = {}
        rows = [[codes.setdefault(t, len(codes)) for t in dict.fromkeys(d)] for d in documents]
        starts = np.cumsum([0, *map(len, rows)])
        indices = np.array([code for row in rows for code in row], np.int64)
        shape = (len(rows), max(len(codes), 1))
        self._holds = csr_array((np.ones(len(indices), np.int32), indices, starts), shape)
        self._tokens = list(codes) or [""]

    def _ranked(self, fit: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Tokens, the best first."""
        signs = 2 * labels - 1
        margin = self._holds[fit].T @ signs
        right_if_sarcastic = margin + (signs < 0).sum()
        right = np.maximum(right_if_sarcastic, len(fit) - right_if_sarcastic)
        return np.argsort(-right, kind="stable")

    def _has(self, token: int) -> np.ndarray:
        return self._holds[:, [token]].toarray()[:, 0] > 0

    def guess(self, fit: np.ndarray, labels: np.ndarray, asked: np.ndarray) -> np.ndarray:
        has = self._has(self._ranked(fit, labels)[0])
        return ByCategory(has.tolist()).guess(fit, labels, asked)

    def subsets(self, fit: np.ndarray, labels: np.ndarray) -> Iterator[Subset]:
        for token in self._ranked(fit, labels)[:3]:
            yield repr(self._tokens[token][:40]), self._has(token)[fit]
