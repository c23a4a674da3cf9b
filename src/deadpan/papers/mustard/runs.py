"""Runs the rows of MUStARD's tables. A finished run is stored, so a second call resumes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from deadpan.config import Config
from deadpan.config.streams import modality_of
from deadpan.data.dataset import load_dataset
from deadpan.data.fingerprint import fingerprint
from deadpan.data.labelled import Dataset
from deadpan.encoders.registry import build_preparer
from deadpan.errors import DeadpanError, InputError
from deadpan.evaluation.results import choose_rows
from deadpan.papers.mustard.rows import ROWS, MustardRow
from deadpan.progress import note
from deadpan.sample import Sample
from deadpan.store.runs import Record, RunStore
from deadpan.training.code import code_of

MEDIA = {"audio": "sound", "video": "video"}
SCORES = ("precision", "recall", "f1")


@dataclass(frozen=True)
class Outcome:
    """A row's runs, one for each seed. With none, `note` says why."""

    row: MustardRow
    runs: Sequence[Record] = field(default_factory=list)
    note: str = ""
    failed: bool = False

    def score(self, name: str = "f1") -> float | None:
        """A weighted score in percent: the mean over folds, then over seeds."""
        return float(np.mean([run[name] for run in self.runs])) if self.runs else None

    @property
    def deviation(self) -> float | None:
        scores = [run["f1"] for run in self.runs]
        return float(np.std(scores, ddof=1)) if len(scores) > 1 else None

    @property
    def interval(self) -> list[float] | None:
        """Of the F1 of all folds' predictions together; over seeds, the mean of its ends."""
        return np.mean([r["interval"] for r in self.runs], axis=0).tolist() if self.runs else None


def select_rows(asked: str | None) -> list[MustardRow]:
    names = choose_rows(asked, (row.name for row in ROWS), _row_key)
    return [row for row in ROWS if row.name in names]


def _row_key(name: str) -> str:
    return "+".join(sorted(name.casefold().replace(" ", "").split("+")))


def load_mustard(data: str | None) -> Dataset:
    """`data` is the corpus's folder or the one above it; None downloads it."""
    if data is None:
        return load_dataset("mustard")
    folder = Path(data.removeprefix("mustard:"))
    return load_dataset(
        f"mustard:{folder / 'mustard' if (folder / 'mustard').is_dir() else folder}"
    )


def run_rows(
    dataset: Dataset,
    rows: Sequence[MustardRow],
    settings: Mapping[str, Any],
    seeds: int = 5,
    device: str | None = None,
    rerun: bool = False,
) -> list[Outcome]:
    """`settings` apply to every row, as `{"encoders.video.fps": 1}` does."""
    from deadpan.training.configure import build_config, supplies

    # The paper reads each line as it stands, and three have tags for italics.
    as_given = {
        name: [s.replace(masked={*s.masked, "own_words"}) for s in part]
        for name, part in dataset.splits.items()
    }
    dataset = replace(dataset, splits=as_given, origins={})
    configs = [
        build_config(row.architecture, None, row.settings, row.streams, settings) for row in rows
    ]
    needed = {modality_of(stream) for row in rows for stream in row.streams} & MEDIA.keys()
    having = {medium: {s.id for s in dataset.samples if supplies(s, medium)} for medium in needed}
    outcomes, store = [], RunStore("mustard", rerun)
    for number, (row, config) in enumerate(zip(rows, configs, strict=True), 1):
        media = sorted(needed & set(map(modality_of, row.streams)))
        if lacking := [m for m in media if 2 * len(having[m]) < len(dataset.samples)]:
            outcomes.append(Outcome(row, note=f"no {' or '.join(MEDIA[m] for m in lacking)}"))
            continue
        note(f"Row {number} of {len(rows)}: {row.name}, speaker-{row.protocol}")
        usable = _with_ids(dataset, [having[medium] for medium in media])
        try:
            seeded = (config.changed({"seed": config.seed + n}) for n in range(seeds))
            runs = [
                _run(usable, c, row.protocol, device, store)
                for c in (seeded if row.seeded else [config])
            ]
        except InputError:
            raise
        except DeadpanError as error:  # such as a model that cannot be downloaded
            outcomes.append(Outcome(row, note=str(error), failed=True))
        else:
            outcomes.append(Outcome(row, runs))
    return outcomes


def _with_ids(dataset: Dataset, required: Sequence[set[str | None]]) -> Dataset:
    def has_all(sample: Sample) -> bool:
        return all(sample.id in ids for ids in required)

    return dataset.filter(has_all)


def _run(
    dataset: Dataset, config: Config, protocol: str, device: str | None, store: RunStore
) -> Record:
    from deadpan.training.crossval import cross_validate

    def run() -> Record:
        result = cross_validate(dataset, config, protocol, device=device)
        pooled = result.pooled
        if pooled.errors:
            raise InputError(pooled.errors[0])
        hits = (pooled.probabilities >= pooled.threshold) == pooled.labels
        return {name: 100 * (result.mean[f"weighted_{name}"] or 0) for name in SCORES} | {
            "interval": [100 * end for end in pooled.intervals["weighted_f1"] or ()],
            "right": {s.id: bool(hit) for s, hit in zip(pooled.samples, hits, strict=True)},
        }

    reads_media = any(modality_of(stream) in MEDIA for stream in config.streams)
    key = [
        code_of(config.architecture),
        config.model_dump(exclude={"encoders"}),
        [build_preparer(stream, encoder).signature() for stream, encoder in config.streams.items()],
        fingerprint(dataset.samples, MEDIA if reads_media else ()),
        [sorted(fold.test_ids) for fold in dataset.protocols.get(protocol, ())],
    ]
    return store.get_or_run(key, run)
