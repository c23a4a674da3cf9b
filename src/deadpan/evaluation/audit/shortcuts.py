"""Scoring a cue on held-out rows, and deciding whether it beats the majority."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.stats import hypergeom

from deadpan.evaluation.audit.cues import Cue
from deadpan.evaluation.audit.findings import Finding
from deadpan.evaluation.audit.rules import Rule

_FOLDS = 5
_FEWEST_ROWS = 20
_CUTS = (0.15, 0.5, 0.85)  # the outer two find a cue that is certain about a few rows only
# Strict, because an audit makes about a hundred tests, and folds that share rows are not
# independent.
_SIGNIFICANCE = 1e-5
# A cue counts if it gains this much accuracy or, where one class is rare, removes a tenth of the
# majority's errors. It is serious if it removes a quarter of them.
_LEAST_GAIN = 0.02
_NOTABLE, _SERIOUS = 0.1, 0.25


@dataclass(frozen=True)
class _Score:
    measured: str
    rows: int
    accuracy: float
    majority: float
    p_value: float
    rule: Rule = field(repr=False)
    fit: np.ndarray = field(repr=False)
    across_splits: bool

    @property
    def errors_removed(self) -> float:
        return (self.accuracy - self.majority) / (1 - self.majority)

    @property
    def counts(self) -> bool:
        gains = self.accuracy - self.majority >= _LEAST_GAIN or self.errors_removed >= _NOTABLE
        return gains and self.p_value < _SIGNIFICANCE


def check_cue(
    cue: Cue, labels: np.ndarray, splits: Mapping[str, np.ndarray], thorough: bool = True
) -> Finding | None:
    """The finding, if `cue` beats the majority. Unless `thorough`, only training rows are used."""
    applies = np.ones(len(labels), bool) if cue.applies is None else np.array(cue.applies)
    splits = {name: rows[applies[rows]] for name, rows in splits.items()}
    scores = [
        _plainest(found)
        for measured, fit, asked in _trials(splits, cue.within_split, thorough)
        if (found := list(_scores(cue, labels, measured, fit, asked)))
    ]
    counting = [score for score in scores if score.counts]
    if not counting:
        return None
    best = max(counting, key=lambda score: (score.across_splits, score.errors_removed))
    where = f"in {next(iter(splits))}, " if best.across_splits else ""
    return Finding(
        cue.name,
        "shortcut",
        serious=max(score.errors_removed for score in counting) >= _SERIOUS,
        evidence=where + _evidence(best.rule, best.fit, labels[best.fit]),
        meaning=cue.meaning,
        remedy=cue.remedy,
        rows=best.rows,
        accuracy=best.accuracy,
        majority=best.majority,
        measured=best.measured,
        details={
            "p_value": best.p_value,
            "scores": [
                {
                    name: getattr(score, name)
                    for name in ("measured", "rows", "accuracy", "majority")
                }
                for score in scores
            ],
        },
    )


def _plainest(scores: list[_Score]) -> _Score:
    """A cue's first rule, which is the easiest to read, unless another is clearly better."""
    best = max(scores, key=lambda score: (score.counts, score.accuracy))
    first = scores[0]
    return first if first.counts and best.accuracy - first.accuracy < _LEAST_GAIN else best


def _trials(
    splits: Mapping[str, np.ndarray], within_split: bool, thorough: bool
) -> Iterator[tuple[str, np.ndarray, np.ndarray | None]]:
    """Rows to fit on and rows to ask about; None asks for cross-validation.

    A leak may be in one split only, so each is also probed alone.
    """
    if not thorough:
        name = next(iter(splits))
        yield f"{name}, cross-validated", splits[name], None
        return
    if len(splits) > 1 and not within_split:
        first, *_, last = splits
        yield f"{last}, fitted on {first}", splits[first], splits[last]
        yield "all, cross-validated", np.concatenate(list(splits.values())), None
    for name, rows in splits.items():
        yield f"{name}, cross-validated", rows, None


def _scores(
    cue: Cue, labels: np.ndarray, measured: str, fit: np.ndarray, asked: np.ndarray | None
) -> Iterator[_Score]:
    truth = labels[fit if asked is None else asked]
    if min(len(fit), len(truth)) < _FEWEST_ROWS or truth.min() == truth.max():
        return
    for rule in cue.rules:
        if asked is None:
            chances = _cross_validate(rule, fit, truth)
        else:
            chances = rule.guess(fit, labels[fit], asked)
        accuracy = float(((chances > 0.5) == truth).mean())
        majority = float(max(truth.mean(), 1 - truth.mean()))
        p_value = min(1.0, len(_CUTS) * min(fisher_p_value(chances > cut, truth) for cut in _CUTS))
        yield _Score(
            measured, len(truth), accuracy, majority, p_value, rule, fit, asked is not None
        )


def _cross_validate(rule: Rule, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    shuffled = np.random.default_rng(0).permutation(len(rows))
    fold = np.empty(len(rows), int)
    fold[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(rows)) % _FOLDS
    guesses = np.empty(len(rows))
    for number in range(_FOLDS):
        held = fold == number
        guesses[held] = rule.guess(rows[~held], labels[~held], rows[held])
    return guesses


def fisher_p_value(guesses: np.ndarray, truth: np.ndarray) -> float:
    """Fisher's exact test, one-sided: the chance of so many hits if the labels were shuffled."""
    rows, sarcastic, guessed = len(truth), int(truth.sum()), int(guesses.sum())
    return float(hypergeom.sf((guesses & truth).sum() - 1, rows, sarcastic, guessed))


def _evidence(rule: Rule, fit: np.ndarray, labels: np.ndarray) -> str:
    """The three cases furthest from the overall rate."""
    cases = [
        (name, int(labels[inside].sum()), int(inside.sum()))
        for name, inside in rule.subsets(fit, labels)
        if name and inside.any()
    ]
    rate = labels.mean()
    cases.sort(key=lambda case: -abs(case[1] - rate * case[2]) / case[2] ** 0.5)
    return "; ".join(
        f"{name}: {sarcastic:,} of {total:,} sarcastic" for name, sarcastic, total in cases[:3]
    )
