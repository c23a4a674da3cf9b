"""Sorts texts into a few topics, by their words and by what those mean."""

from collections import Counter
from collections.abc import Collection, Sequence

import fastcluster
import numpy as np

from deadpan.apps.summarise.terms import meanings_of, unit

Terms = Collection[str]

_VOCABULARY, _DIMENSIONS = 1500, 16
_FEWEST_TOPICS, _TEXTS_A_TOPIC = 2, 6
_ROUNDS = 10
_MORE_BLUR = 1.1  # more topics say more, so they are worth a little of it
_LEAST_LIKENESS = 0.35  # a cosine; a text that is further from every topic has none
_EVERYWHERE = 0.6  # a word in so many of the texts tells none apart
_COMPANY, _DOUBT = 3, 3  # how far a word's company moves its meaning, and after how many texts


class Topics:
    """Ward's clustering, refined as k-means does. It is fitted on a sample, and sorts any text."""

    def __init__(self, texts: Sequence[Terms], most: int) -> None:
        common = Counter(stem for terms in texts for stem in terms).most_common(_VOCABULARY)
        stems = [stem for stem, count in common if count <= _EVERYWHERE * len(texts)]
        self._places = {stem: place for place, stem in enumerate(stems)}
        self._centres = np.zeros((0, _DIMENSIONS))
        present = self._present(texts)
        present = present[present.any(axis=1)]
        if (most := min(most, len(present) // _TEXTS_A_TOPIC)) < _FEWEST_TOPICS:
            return
        counts, meanings = present.sum(axis=0), meanings_of(stems)
        # Its company gives a product's name a meaning, and a known word its meaning here.
        of_texts = unit(present @ meanings)
        company = present.T @ (of_texts - of_texts.mean(axis=0)) / (counts[:, None] + _DOUBT)
        self._meanings, self._repeated = meanings + _COMPANY * company, counts > 1
        features = self._features(present)
        self._mean = features.mean(axis=0)
        self._axes = _main_axes(features - self._mean)
        self._centres = _clearest(self._points(present), most)

    def __len__(self) -> int:
        return len(self._centres)

    def sort(self, texts: Sequence[Terms]) -> tuple[np.ndarray, np.ndarray]:
        """Each text's topic, or -1; and how typical of it the text is."""
        present = self._present(texts)
        likeness = self._points(present) @ self._centres.T
        best = likeness.max(axis=1) * present.any(axis=1)
        return np.where(best >= _LEAST_LIKENESS, likeness.argmax(axis=1), -1), best

    def _present(self, texts: Sequence[Terms]) -> np.ndarray:
        present = np.zeros((len(texts), len(self._places)), np.float32)
        for row, terms in zip(present, texts, strict=True):
            row[[self._places[stem] for stem in terms if stem in self._places]] = 1
        return present

    def _features(self, present: np.ndarray) -> np.ndarray:
        return np.hstack([unit(present @ self._meanings), unit(present[:, self._repeated])])

    def _points(self, present: np.ndarray) -> np.ndarray:
        return unit((self._features(present) - self._mean) @ self._axes)


def _main_axes(centred: np.ndarray) -> np.ndarray:
    return np.linalg.eigh(centred.T @ centred)[1][:, -_DIMENSIONS:]


def _clearest(points: np.ndarray, most: int) -> np.ndarray:
    """The centres of as many topics as stand clear of each other."""
    members, found = {leaf: [leaf] for leaf in range(len(points))}, []
    merges = fastcluster.linkage_vector(points.astype(np.float64), "ward")[:, :2].astype(int)
    for merged, (first, second) in enumerate(merges.tolist(), len(points)):
        if len(members) <= most:
            found.append(_refined(points, [*members.values()]))
        members[merged] = members.pop(first) + members.pop(second)
    # Two halves always look clear, so they must be clearly the best.
    least = min(blur for blur, _ in found[:-1] or found)
    if found[-1][0] * _MORE_BLUR**2 < least:
        return found[-1][1]
    return next(centres for blur, centres in found if blur <= _MORE_BLUR * least + 1e-6)


def _refined(points: np.ndarray, groups: list[list[int]]) -> tuple[float, np.ndarray]:
    """The blur, which is 1 less the simplified silhouette, and the centres."""
    centres = unit(np.array([points[group].sum(axis=0) for group in groups]))
    for _ in range(_ROUNDS):
        centres = unit(np.eye(len(centres))[(points @ centres.T).argmax(axis=1)].T @ points)
    second, first = np.sort(points @ centres.T, axis=1)[:, -2:].T
    return float(np.mean(np.abs(1 - first) / np.maximum(1 - second, 1e-6))), centres
