"""Searches settings with Optuna, on validation data alone.

The sampler is seeded and each trial's score is stored. A repeated search therefore replays its
finished trials at no cost, and goes on exactly as an unbroken one would.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from itertools import product
from typing import Any

from deadpan.config import Config
from deadpan.config.settings import parse_value
from deadpan.data.fingerprint import fingerprint
from deadpan.data.labelled import Dataset
from deadpan.data.splits import with_splits
from deadpan.detector import Detector
from deadpan.errors import DeadpanError, InputError, require, warn
from deadpan.progress import note
from deadpan.store import migrate
from deadpan.store.runs import RunStore
from deadpan.training.code import code_of
from deadpan.training.configure import build_config, choose_modalities
from deadpan.training.fit import Trainer

PAPER_SPACE = {f"model.lambda{number}": "0.05,0.1,0.15,0.2,0.25,0.3" for number in range(1, 6)}
_FIXED = {
    "seed": "it also decides the splits",
    "architecture": "each has settings of its own",
    "preset": "it is applied before the search",
}


class Choices:
    def __init__(self, key: str, text: str) -> None:
        values = parse_value(f"[{text}]")
        if not isinstance(values, list) or not values:
            raise InputError(f"`space` {key}: give values as A,B or a range as LOW..HIGH")
        self.key, self.values = key, [_as_number(value) for value in values]

    def suggest(self, trial: Any) -> Any:
        return self.values[trial.suggest_categorical(self.key, range(len(self.values)))]


class Range:
    """Whole numbers if both ends are; on a log scale if the ends are tenfold apart."""

    def __init__(self, key: str, low: float, high: float) -> None:
        if not -math.inf < low < high < math.inf:
            raise InputError(f"`space` {key}: a range goes from low to high, as in 0.1..0.5")
        self.key, self.low, self.high = key, low, high

    def suggest(self, trial: Any) -> Any:
        whole = isinstance(self.low, int) and isinstance(self.high, int)
        draw = trial.suggest_int if whole else trial.suggest_float
        return draw(self.key, self.low, self.high, log=0 < 10 * self.low <= self.high)


def parse_axis(key: str, text: str) -> Choices | Range:
    if key in _FIXED:
        raise InputError(f"`space` {key} cannot be searched, as {_FIXED[key]}; run once for each")
    low, dots, high = map(_as_number, text.partition(".."))
    if dots and isinstance(low, int | float) and isinstance(high, int | float):
        return Range(key, low, high)
    return Choices(key, text)


def _as_number(value: Any) -> Any:
    """YAML leaves 1e-3 as text."""
    for kind in (int, float) if isinstance(value, str) else ():
        with suppress(ValueError):
            return kind(value)
    return value


def search_settings(
    dataset: Dataset,
    config: Config,
    space: Mapping[str, str],
    trials: int = 20,
    device: str | None = None,
) -> dict[str, Any]:
    """The dotted settings that did best by `train.monitor`. An empty `space` is the paper's grid.

    A grid with no more points than `trials` is tried whole.
    """
    require("optuna")
    import optuna

    if not space and "lambda1" not in config.model:
        raise InputError(
            f"{config.architecture} has no lambdas to search; say what to vary, "
            "as in `space` train.learning_rate=1e-4..1e-2"
        )
    axes = [parse_axis(key, text) for key, text in (space or PAPER_SPACE).items()]
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=config.seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    sizes = {axis.key: len(axis.values) for axis in axes if isinstance(axis, Choices)}
    if len(sizes) == len(axes) and math.prod(sizes.values()) <= trials:
        trials = math.prod(sizes.values())
        for point in product(*map(range, sizes.values())):
            study.enqueue_trial(dict(zip(sizes, point, strict=True)))

    judge = _Judge(with_splits(dataset, config.seed), config, device)
    scored, failures = [], []
    for number in range(1, trials + 1):
        trial = study.ask()
        settings = {axis.key: axis.suggest(trial) for axis in axes}
        name = f"Trial {number} of {trials} ({', '.join(f'{k}={v}' for k, v in settings.items())})"
        try:
            score, origin = judge.score(settings)
        except DeadpanError as error:  # such as a rate at which the loss is not a number
            failures.append((name, error))
            study.tell(trial, state=optuna.trial.TrialState.FAIL)
            continue
        study.tell(trial, score)
        scored.append((score, settings))
        note(f"{name}: validation {config.train.monitor} {abs(score):.4f}{origin}")
    if not scored:
        raise failures[0][1]
    for name, failure in failures:
        warn(f"{name} failed: {failure}")
    return max(scored, key=lambda trial: trial[0])[1]


class _Judge:
    def __init__(self, dataset: Dataset, config: Config, device: str | None) -> None:
        self.config = config
        self.train, self.valid = dataset.splits["train"], dataset.splits["valid"]
        media = ("image", "audio", "video")
        self._hashes = [fingerprint(part, media) for part in (self.train, self.valid)]
        self._store = RunStore("search")
        self._trainer = Trainer(self.train, self.valid, dataset, device)

    def score(self, settings: Mapping[str, Any]) -> tuple[float, str]:
        """Higher is better. The text says whether it was found in the store."""
        config = choose_modalities(build_config(config=self.config, settings=settings), self.train)
        key = [code_of(config.architecture), config.model_dump(exclude_defaults=True), self._hashes]
        former_key = migrate.search_key(config, self._hashes)
        if stored := self._store.get(key) or self._store.get(former_key):
            return self._monitored(stored), " (from an earlier run)"
        detector = self._trainer.fit(config, lambda done: self._store.put(key, _scores(done)))
        return self._monitored(_scores(detector)), ""

    def _monitored(self, scores: Mapping[str, Any]) -> float:
        monitor = self.config.train.monitor
        if scores[monitor] is None:
            raise InputError(f"this run has no validation {monitor}; set train.monitor=accuracy")
        return float(-scores[monitor] if monitor == "loss" else scores[monitor])


def _scores(detector: Detector) -> dict[str, Any]:
    loss = min((epoch["valid_loss"] for epoch in detector.log), default=None)
    return {**detector.manifest.metrics["valid"], "loss": loss}
