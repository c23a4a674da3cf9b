"""Fits the step by which `adapt` corrects a detector's sentiment, or gives it one."""

from collections.abc import Sequence

import numpy as np

from deadpan.evaluation.sentiment import sentiment_scores
from deadpan.outputs import CLASSES, TEXT_VECTOR
from deadpan.steps.base import Case
from deadpan.steps.head import Head
from deadpan.store.manifest import SentimentAdaptation
from deadpan.training.correction import clearly_lower

_OUTPUT = "sentiment"
_PULLS, _BIAS_PULL, _STEPS = (1.0, 0.3, 0.1), 0.5, 100


def adapt_sentiment(
    cases: Sequence[Case], labels: Sequence[str], folds: np.ndarray
) -> tuple[Head | None, SentimentAdaptation]:
    """The head, unless the folds do not show that it is better than none."""
    names = CLASSES[_OUTPUT]
    truth = np.eye(len(names))[[*map(names.index, labels)]]
    vectors = np.array([case.outputs[TEXT_VECTOR][0] for case in cases], float)
    before = np.array([case.outputs.get(_OUTPUT, np.zeros((1, len(names))))[0] for case in cases])

    def held_out(pull: float) -> np.ndarray:
        logits = before.astype(float)
        for seen in (folds != fold for fold in np.unique(folds)):
            if seen.any():
                head = _fit(vectors[seen], before[seen], truth[seen], pull)
                logits[~seen] += vectors[~seen] @ np.array(head.weights).T + head.bias
        return logits

    def losses(logits: np.ndarray) -> np.ndarray:
        return np.asarray(np.logaddexp.reduce(logits, axis=1) - (logits * truth).sum(axis=1))

    def recall(logits: np.ndarray) -> float:
        return float(sentiment_scores(labels, [names[c] for c in logits.argmax(1)])["macro_recall"])

    tried = {pull: held_out(pull) for pull in _PULLS}
    pull = min(tried, key=lambda pull: losses(tried[pull]).mean())
    taken = clearly_lower(losses(tried[pull]), losses(before))
    earlier = recall(before) if _OUTPUT in cases[0].outputs else None
    record = SentimentAdaptation(
        rows=len(labels),
        changed=taken,
        before=earlier,
        after=recall(tried[pull]) if taken else earlier,
    )
    return (_fit(vectors, before, truth, pull) if taken else None), record


def _fit(vectors: np.ndarray, start: np.ndarray, truth: np.ndarray, pull: float) -> Head:
    """Multinomial regression from the logits `start`, with Böhning's bound on the curvature."""
    centre, spread = vectors.mean(axis=0), np.sqrt(vectors.var(axis=0).sum()) or 1.0
    features = np.column_stack([(vectors - centre) / spread, np.ones(len(vectors))])
    pulls = np.array([*[pull] * len(centre), _BIAS_PULL])
    inverse = np.linalg.inv(features.T @ features / 2 + np.diag(pulls))
    weights = np.zeros((features.shape[1], truth.shape[1]))
    for _ in range(_STEPS):
        logits = start + features @ weights
        errors = np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)) - truth
        weights -= inverse @ (features.T @ errors + pulls[:, None] * weights)
    slopes = weights[:-1] / spread
    bias = weights[-1] - centre @ slopes
    return Head(step="head", output=_OUTPUT, weights=slopes.T.tolist(), bias=bias.tolist())
