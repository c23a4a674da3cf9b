"""Trains each row under each seed, or finds the finished run."""

import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from deadpan.config import Config
from deadpan.data.fingerprint import fingerprint
from deadpan.detector import Detector
from deadpan.errors import InputError
from deadpan.evaluation.evaluate import evaluate_after_training
from deadpan.evaluation.subspaces import read_subspaces
from deadpan.hashing import digest
from deadpan.papers.dmmd import estimate
from deadpan.papers.dmmd.rows import DmmdRow
from deadpan.papers.dmmd.setting import Setting
from deadpan.progress import note
from deadpan.store.runs import Record, RunStore
from deadpan.training.code import code_of
from deadpan.training.configure import choose_modalities
from deadpan.training.fit import Trainer

Runs = dict[str, list[Record]]  # by row, in the order of the seeds


class Runner:
    """A record holds `valid` and `test` metrics, `right` (1 or 0 for each test row), and for the
    first seed `subspaces`. Rows with equal configs share their runs."""

    def __init__(
        self,
        setting: Setting,
        rows: Sequence[DmmdRow],
        seeds: int,
        device: str | None = None,
        rerun: bool = False,
    ) -> None:
        self.dataset, self.device = setting.dataset, device
        self._store, splits = RunStore("dmmd", rerun), self.dataset.splits
        self._trainer = Trainer(splits["train"], splits["valid"], self.dataset, device)
        self._hashes: dict[frozenset[str], list[str]] = {}
        self._configs: dict[str, list[Config]] = {}
        for row in rows:
            if not setting.obstacle(row):
                config = choose_modalities(setting.config(row), self.dataset.splits["train"])
                self._configs[row.name] = [config.changed({"seed": seed}) for seed in range(seeds)]

    def _key(self, config: Config) -> Any:
        media = frozenset({"image", "audio"} & config.inputs)
        if media not in self._hashes:
            self._hashes[media] = [
                fingerprint(part, media) for part in self.dataset.splits.values()
            ]
        used = config.model_copy(update={"encoders": config.streams})
        return [
            code_of(config.architecture),
            used.model_dump(exclude_defaults=True),
            self._hashes[media],
        ]

    def _pending(self) -> list[tuple[str, Config]]:
        distinct: dict[str, tuple[str, Config]] = {}
        for name, configs in self._configs.items():
            for config in configs:
                distinct.setdefault(digest(self._key(config)), (name, config))
        return [run for run in distinct.values() if self._store.get(self._key(run[1])) is None]

    @cached_property
    def _speed(self) -> float:
        return estimate.device_speed(self.device)

    def forecast(self) -> tuple[int, float, float]:
        """The runs to do, their seconds, and the seconds to encode if nothing is cached."""
        configs = [config for _, config in self._pending()]
        splits = self.dataset.splits
        training = sum(estimate.run_seconds(config, splits, self._speed) for config in configs)
        encoding = estimate.encoding_seconds(configs, len(self.dataset.samples), self._speed)
        return len(configs), training, encoding

    def run(self) -> Runs:
        pending = self._pending()
        for number, (name, config) in enumerate(pending, 1):
            note(f"Run {number} of {len(pending)}: {name}, seed {config.seed}")
            self._train(config)
        return {
            name: [record for config in configs if (record := self._store.get(self._key(config)))]
            for name, configs in self._configs.items()
        }

    def _train(self, config: Config) -> None:
        splits, started = self.dataset.splits, time.monotonic()

        def finish(detector: Detector) -> None:
            result = evaluate_after_training(detector, self.dataset)
            if result.errors:  # or the rows would be compared on different posts
                raise InputError(result.errors[0])
            right = (result.probabilities >= result.threshold) == result.labels
            shown = read_subspaces(detector, splits["test"]) if config.seed == 0 else None
            record = {
                "valid": detector.manifest.metrics["valid"],
                "test": result.metrics,
                "right": right.astype(int).tolist(),
                "subspaces": shown and shown.to_dict(),
            }
            self._store.put(self._key(config), record)

        self._trainer.fit(config, finish)
        note(f"That took {estimate.in_words(time.monotonic() - started)}")
