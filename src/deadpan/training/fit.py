"""From a config and samples to a calibrated Detector. Every kind of run comes through here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any, TypeVar

import numpy as np
import torch

from deadpan import __version__
from deadpan.backends.inputs import Inputs
from deadpan.backends.torch import TorchBackend
from deadpan.config import Config, TrainConfig
from deadpan.data.fingerprint import fingerprint
from deadpan.data.labelled import Dataset
from deadpan.detector import Detector
from deadpan.errors import InputError, warn
from deadpan.evaluation.metrics import compute_metrics
from deadpan.sample import Sample
from deadpan.steps.base import Kit, Step, build_steps
from deadpan.steps.calibration import Calibration, fit_calibration, share_of_sarcasm
from deadpan.store.cache import FeatureCache
from deadpan.store.card import write_card
from deadpan.store.manifest import Manifest, TrainingData
from deadpan.store.seen import read_seen, row_hashes, with_learned
from deadpan.stored_detector import LoadOptions
from deadpan.training.checkpoint import Checkpoint
from deadpan.training.checks import check_samples
from deadpan.training.configure import choose_modalities, trainable
from deadpan.training.devices import make_accelerator
from deadpan.training.examples import Examples
from deadpan.training.learning import learn, untrained_modules
from deadpan.training.tagging import fit_tagger, inherit_tagger
from deadpan.training.teacher import ask_teachers

T = TypeVar("T")
Finish = Callable[[Detector], None]

_LIBRARIES = ("torch", "transformers", "tokenizers", "numpy", "scikit-learn")


def fit(
    config: Config,
    train: Sequence[Sample],
    valid: Sequence[Sample] = (),
    *,
    source: Dataset | None = None,
    device: str | None = None,
    finish: Finish | None = None,
) -> Detector:
    """One run of a `Trainer`."""
    return Trainer(train, valid, source, device).fit(config, finish)


class Trainer:
    """Trains on `train`; stops early and calibrates on `valid`, if there is any.

    `source` is the data set that they came from, for messages and the card. Runs that follow each
    other check, read and hash the samples only once.
    """

    def __init__(
        self,
        train: Sequence[Sample],
        valid: Sequence[Sample] = (),
        source: Dataset | None = None,
        device: str | None = None,
    ) -> None:
        self.train, self.valid, self.device = train, valid, device
        self.source = source or Dataset("samples", {"train": list(train), "valid": list(valid)})
        self._last: dict[str, tuple[Any, Any]] = {}

    def fit(self, config: Config, finish: Finish | None = None) -> Detector:
        """The checkpoint is kept until `finish` returns, so a failure to save costs no training."""
        config = self._checked(choose_modalities(config, self.train))
        accelerator = make_accelerator(config.train.precision, self.device)
        backend = TorchBackend(str(accelerator.device))
        members = {}
        if stacked := next((e for e in config.streams.values() if e.kind == "verdict"), None):
            if stacked.name is None:
                raise InputError("a verdict encoder needs a name: post, a folder or a hub id")
            members["verdict"] = Detector.load(stacked.name, device=self.device)

        with torch.random.fork_rng(devices=[]):
            with accelerator.main_process_first():
                config, modules = untrained_modules(config, self.train, backend)
                modules.to(accelerator.device).eval()
                inputs = Inputs(backend.preparers, modules.frozen_streams(backend.preparers))
                kit = Kit(lambda: backend, members, cache=FeatureCache())
                training, validation = self._read(config, inputs, kit)
            if empty := int((training.lengths == 0).sum()):
                warn(f"{empty:,} training samples have none of {', '.join(sorted(config.inputs))}")
            run, taught = [*self._hashes(config)], None
            if config.train.teachers:
                with accelerator.main_process_first():
                    taught = ask_teachers(config.train, self.train, accelerator)
                run.append(taught.tolist())
            checkpoint = Checkpoint(config, [*run, accelerator.num_processes])
            margins, log = learn(
                config, modules, training, validation, accelerator, checkpoint, taught
            )
            tagger = inherit_tagger(config) or (
                config.tagger
                and fit_tagger(
                    config.tagger, self.train, self.valid, self.source.locate, accelerator.device
                )
            )

        held_out = validation if self.valid else training
        calibration = _calibrate(config.train, margins, training, held_out)
        metrics = {"tagger": tagger.metrics} if tagger else {}
        labelled = np.array([sample.label is not None for sample in self.valid], bool)
        if margins is not None and labelled.any():
            judged = calibration.probabilities(margins[labelled])
            metrics["valid"] = compute_metrics(held_out.labels[labelled], judged)
        config = config.model_copy(update={"tagger": tagger and tagger.config})
        manifest = Manifest(
            steps=[*config.steps(tagger.words if tagger else ()), calibration.model_dump()],
            config=config,
            state={stream: p.state for stream, p in backend.preparers.items() if p.state},
            data=TrainingData(
                name=self.source.public_name,
                fingerprint=fingerprint(self.source.samples),
                sizes={"train": len(self.train), "valid": len(self.valid)},
                processes=accelerator.num_processes,
            ),
            libraries={"deadpan": __version__} | {name: version(name) for name in _LIBRARIES},
            metrics=metrics,
        )
        backend.asked_device = self.device
        backend.take_over(modules, tagger.weights if tagger else {})
        detector = Detector(manifest, backend, members, options=LoadOptions(device=self.device))
        detector.card, detector.log = write_card(manifest), log
        detector.seen = {"train": row_hashes(self.train), "valid": row_hashes(self.valid)}
        origins = [config.start_from, *(each.start_from for each in config.streams.values())]
        for origin in filter(None, origins):
            detector.seen = with_learned(detector.seen, read_seen(trainable(origin)[0]))
        if accelerator.is_main_process:
            if finish:
                finish(detector)
            checkpoint.remove()
        accelerator.wait_for_everyone()
        return detector

    def _checked(self, config: Config) -> Config:
        if config.tagger and "tags" not in config.inputs:
            raise InputError("a tagger feeds the tags modality; add tags to `modalities`")
        opened = config.inputs | ({"image"} if config.tagger else set())
        samples = [*self.train, *self.valid]
        self._once("check", opened, lambda: check_samples(samples, opened, self.source.locate))
        return config

    def _read(self, config: Config, inputs: Inputs, kit: Kit) -> list[Examples]:
        steps: list[Step] = [step for step in build_steps(config.steps()) if step.in_training]
        key: list[Any] = [(stream, each.signature()) for stream, each in inputs.preparers.items()]
        key += [(stream, frozen.signature) for stream, frozen in inputs.frozen.items()]
        key += [steps, [member.fingerprint for member in kit.members.values()]]
        parts, locate = (self.train, self.valid), self.source.locate
        return self._once(
            "read", key, lambda: [Examples(p, inputs, locate, steps, kit) for p in parts]
        )

    def _hashes(self, config: Config) -> list[Any]:
        used = config.inputs | ({"video"} if "audio" in config.inputs else set())
        media, parts = used & {"image", "audio", "video"}, (self.train, self.valid)
        return self._once("hash", media, lambda: [fingerprint(part, media) for part in parts])

    def _once(self, job: str, key: Any, compute: Callable[[], T]) -> T:
        """`key` holds all that the result depends on, apart from the samples."""
        if job not in self._last or self._last[job][0] != key:
            self._last.pop(job, None)
            self._last[job] = key, compute()
        result: T = self._last[job][1]
        return result


def _calibrate(
    settings: TrainConfig, margins: np.ndarray | None, training: Examples, held_out: Examples
) -> Calibration:
    even = settings.group_offsets or not training.judged.any()
    calibration = Calibration(
        base_rate=0.5 if even else share_of_sarcasm(training.labels[training.judged])
    )
    if settings.calibration != "none" and margins is not None and (rows := held_out.judged).any():
        priors = held_out.offsets[rows] if settings.group_offsets else None
        labels = held_out.labels[rows]
        calibration = fit_calibration(margins[rows], labels, settings.calibration, priors)
    return calibration.at_base_rate(settings.base_rate) if settings.base_rate else calibration
