"""The data of a reproduction, and the config of each row: the paper's, or a reduced one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from deadpan.backends.devices import choose_device
from deadpan.config import Config
from deadpan.config.presets import SMALL_TEXT
from deadpan.config.settings import merge
from deadpan.data.corpora import read_corpus
from deadpan.data.labelled import Dataset
from deadpan.data.splits import hold_out
from deadpan.errors import InputError
from deadpan.models.registry import find_architecture
from deadpan.papers.dmmd.rows import ROWS, DmmdRow
from deadpan.training.configure import build_config, supplies

CORPORA = ("mmsd", "mmsd2", "mustard++")
_RESERVED_SHOW = "SV"  # kept unseen, as a test of the bundled detectors

_EVERY_RUN = {
    "train": {"modality_dropout": 0, "calibration": "none"},
    "model": {"edge_rule": "learned"},  # the closest reading of the paper
}
_EMOJI = {"encoders.text.normaliser": "v1-codes"}  # a word table can learn MMSD's codes for them
_WORD_MODELS = {"train": {"epochs": 2, "batch_size": 64, "learning_rate": 2e-3}}
_NARROW = {"width": 32, "heads": 2}
_FROZEN = {
    "encoders": {"text": {"name": SMALL_TEXT}, "hashtags": {"name": SMALL_TEXT}},
    "train": {"epochs": 2, "batch_size": 64, "learning_rate": 5e-3},
}
# These have more to learn from nothing, and a high rate upsets their deep stacks.
_LATER_MODELS = {
    "train": {"epochs": 3, "learning_rate": 1e-3},
    "model": {"width": 96, "heads": 4, "layers": 2},
}
_LATER = ("dr-net", "incrossmgs", "cmgcn", "hke", "milnet", "multiview")
_SOUND = {
    "encoders.audio": {"pooling": "statistics", "from_layers": [1, 2, 3, 4, 5, 6]},
    "train": {"epochs": 6, "learning_rate": 2e-3},
}
_PAPER_PAIR = {
    "encoders.image.pooling": "patches",
    "model": {"width": 768, "heads": 8, "dropout": 0.4},
}


def load_setting(
    corpus: str,
    folder: Path | None,
    sample: int | None = None,
    changes: Mapping[str, Any] | None = None,
    device: str | None = None,
    rows: Sequence[DmmdRow] = (),
) -> Setting:
    """`sample` cuts the training split to about that many random rows. `rows` may be a user's."""
    _check_changes(merge({}, changes or {}), rows)
    has_gpu = choose_device(device).type != "cpu"
    dataset = _load_corpus(corpus, folder)
    train = dataset.splits["train"]
    if sample is not None and sample < len(train):
        _, dataset.splits["train"] = hold_out(train, sample / len(train))
    return Setting(dataset, has_gpu, changes or {}, cut=len(dataset.splits["train"]) < len(train))


def _check_changes(changes: Mapping[str, Any], rows: Sequence[DmmdRow]) -> None:
    for key in changes.keys() - {"train", "model", "encoders"}:
        raise InputError(
            f"`settings` {key}: the rows decide it; set train.*, model.* or encoders.*"
        )
    names = {row.architecture for row in (*ROWS.values(), *rows) if row.architecture}
    known = {key for name in names for key in find_architecture(name).Options.model_fields}
    options = changes.get("model", {})
    for key in options if isinstance(options, Mapping) else ["KEY"]:
        if key not in known:
            raise InputError(
                f"setting model.{key}: no row has it; docs/reference/architectures.md lists them"
            )


def _load_corpus(corpus: str, folder: Path | None) -> Dataset:
    if corpus not in CORPORA:
        raise InputError(f"`corpus`: no corpus {corpus!r}; choose from {', '.join(CORPORA)}")
    dataset = read_corpus(corpus, folder)
    splits = dict(dataset.splits)
    if "all" in splits:
        lines = dataset.without_groups(_RESERVED_SHOW).samples
        heard = [line for line in lines if supplies(line, "audio")]
        if not heard:
            raise InputError(f"{dataset.folder} has no sound for {corpus}; add its clips")
        rest, test = hold_out(heard, 0.25)
        train, valid = hold_out(rest, 0.2)
        splits = {"train": train, "valid": valid, "test": test}
    for name in ("train", "valid", "test"):
        if not splits.get(name):
            raise InputError(f"{dataset.folder} has no {name} split of {corpus}; fetch it again")
    return replace(dataset, splits=splits)


@dataclass(frozen=True)
class Setting:
    dataset: Dataset
    has_gpu: bool = False
    changes: Mapping[str, Any] = field(default_factory=dict)  # laid over every row's config
    cut: bool = False  # whether fewer training rows were asked for

    @cached_property
    def absent_pictures(self) -> int:
        return sum(not sample.has("image") for sample in self.dataset.samples)

    @property
    def full_size(self) -> bool:
        """Whether the paper's encoders are tuned on the pictures."""
        return self.has_gpu and not self.absent_pictures

    @property
    def reduced(self) -> bool:
        return not self.full_size or self.cut or bool(self.changes)

    @cached_property
    def partner(self) -> str | None:
        """The modality beside text."""
        if self.dataset.name == "mustard++":
            return "audio"
        samples = self.dataset.samples
        if not self.full_size and 2 * sum(sample.has("tags") for sample in samples) > len(samples):
            return "tags"
        return None if self.absent_pictures else "image"

    def obstacle(self, row: DmmdRow) -> str | None:
        """Why `row` cannot be run."""
        if row.architecture is None:
            return "published only"
        if row.architecture in _LATER and self.partner == "audio":
            return "not run: needs pictures or tags"
        if self.absent_pictures and (
            row.reads == "pictures" or (row.reads == "pair" and not self.partner)
        ):
            total = len(self.dataset.samples)
            return f"not run: needs pictures; {self.absent_pictures:,} of {total:,} are absent"
        return None

    def config(self, row: DmmdRow) -> Config:
        assert row.architecture is not None
        layers = self._paper(row) if self.full_size else self._reduced(row)
        if row.reads == "words" or row.architecture in ("hfm", "dr-net"):
            layers.append(_EMOJI)
        if row.reads == "pair":
            layers.append({"modalities": ["text", self.partner]})
        values: dict[str, Any] = {}
        for layer in (_EVERY_RUN, *layers, self.changes, {"model": row.options}):
            values = merge(values, layer)
        # One set of changes serves rows of several architectures, each with its own options.
        known = find_architecture(row.architecture).Options.model_fields
        values["model"] = {key: value for key, value in values["model"].items() if key in known}
        return build_config(row.architecture, settings=values)

    def _paper(self, row: DmmdRow) -> list[Mapping[str, Any]]:
        if row.reads == "words" or row.architecture in ("image", "hfm", "dr-net"):
            return []  # nothing pretrained is tuned, so the paper's low rate does not suit them
        if row.architecture in _LATER:
            return [{"preset": "paper"}]  # which has each one's own settings
        return [{"preset": "paper"}, _PAPER_PAIR if row.reads == "pair" else {}]

    def _reduced(self, row: DmmdRow) -> list[Mapping[str, Any]]:
        if row.reads == "words" or row.architecture == "dr-net":
            return [_WORD_MODELS]
        layers: list[Mapping[str, Any]] = [_FROZEN]
        if row.reads == "pair":
            layers.append(_LATER_MODELS if row.architecture in _LATER else {"model": _NARROW})
        if row.reads == "text":
            layers += [{"encoders.text.pooling": "none"}]  # shares the other rows' features
        if self.partner == "audio":
            layers.append(_SOUND)
        return layers

    def describe(self) -> str:
        """What every figure was measured under."""
        sizes = " / ".join(f"{len(split):,}" for split in self.dataset.splits.values())
        text = f"{sizes} training, validation and test rows"
        if not self.full_size:
            second = {"tags": ", tags in place of pixels", "audio": ", sound in place of pictures"}
            text = f"frozen small encoders, few epochs{second.get(self.partner or '', '')}; {text}"
        if self.changes:
            text += "; with " + ", ".join(f"{key}={value}" for key, value in self.changes.items())
        return f"Reduced setting: {text}." if self.reduced else f"The paper's setting: {text}."
