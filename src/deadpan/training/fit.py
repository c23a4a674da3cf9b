"""From a config and samples to a calibrated Detector. Every kind of run comes through here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator

from deadpan import __version__
from deadpan.config import Config, TrainConfig, modality_of
from deadpan.data.fingerprint import fingerprint
from deadpan.data.labelled import Dataset
from deadpan.detector.calibration import Calibration, fit_calibration, share_of_sarcasm
from deadpan.detector.card import write_card
from deadpan.detector.detector import Detector
from deadpan.detector.loading import Source
from deadpan.detector.seen import row_hashes
from deadpan.detector.storage import Manifest, TrainingData
from deadpan.encoders.base import VECTORS, Preparer, digest
from deadpan.encoders.inputs import Inputs
from deadpan.encoders.network import Features, Stream
from deadpan.encoders.registry import build_preparer
from deadpan.enrich.base import Host
from deadpan.enrich.enrichment import Enrichment
from deadpan.errors import InputError, warn
from deadpan.evaluation.metrics import compute_metrics
from deadpan.models.base import FittedModel
from deadpan.models.registry import find_architecture
from deadpan.runtime.network import Network, under
from deadpan.runtime.torch_engine import TorchEngine, in_half_precision, read_weights
from deadpan.runtime.torch_runtime import TorchRuntime
from deadpan.sample import Sample
from deadpan.training.checkpoint import Checkpoint
from deadpan.training.checks import check_samples
from deadpan.training.configure import choose_modalities, trainable
from deadpan.training.devices import make_accelerator
from deadpan.training.examples import Examples
from deadpan.training.loop import Loop, margins_of
from deadpan.training.shared_work import SharedWork
from deadpan.training.tagging import fit_tagger, inherit_tagger
from deadpan.training.teacher import ask_teachers

_LIBRARIES = ("torch", "transformers", "tokenizers", "numpy", "scikit-learn")


def fit(
    config: Config,
    train: Sequence[Sample],
    valid: Sequence[Sample] = (),
    *,
    source: Dataset | None = None,
    device: str | None = None,
    finish: Callable[[Detector], None] | None = None,
    memo: SharedWork | None = None,
) -> Detector:
    """Train on `train`; stop early and calibrate on `valid`, if there is any.

    `source` is the data set that they came from, for messages and the card. The checkpoint is
    kept until `finish` has returned, so that a failure to save costs no training. Fits on the same
    samples may share a `memo`.
    """
    shared = memo or SharedWork()
    source = source or Dataset("samples", {"train": list(train), "valid": list(valid)})
    config = choose_modalities(config, train)
    used = config.inputs
    if config.tagger and "tags" not in used:
        raise InputError("a tagger feeds the tags modality; add tags to `modalities`")
    opened = used | ({"image"} if config.tagger else set())
    shared.once("check", opened, lambda: check_samples([*train, *valid], opened, source.locate))
    accelerator = make_accelerator(config.train.precision, device)
    runtime = TorchRuntime(str(accelerator.device))
    host = Host(runtime, partial(Detector.load, device=device))
    enrichment = Enrichment.of(config, host, training=True)

    with torch.random.fork_rng(devices=[]):
        with accelerator.main_process_first():
            config, preparers, network = _build(config, train, runtime)
            network.to(accelerator.device).eval()
            inputs = Inputs(preparers, network.frozen_streams(preparers))
            signatures = [(stream, preparer.signature()) for stream, preparer in preparers.items()]
            signatures += [(stream, frozen.signature) for stream, frozen in inputs.frozen.items()]
            signatures += [(each.name, each.signature()) for each in enrichment.enrichers]
            training, validation = shared.once(
                "read",
                signatures,
                lambda: [
                    Examples(part, inputs, source.locate, enrichment) for part in (train, valid)
                ],
            )
        if empty := int((training.lengths == 0).sum()):
            warn(f"{empty:,} training samples have none of {', '.join(sorted(used))}")
        media = {"image", "audio", "video"} & (used | ({"video"} if "audio" in used else set()))
        hashes = shared.once("hash", media, lambda: [fingerprint(p, media) for p in (train, valid)])
        run, taught = [config.model_dump(), *hashes], None
        if config.train.teachers:
            with accelerator.main_process_first():
                taught = ask_teachers(config.train, train, accelerator)
            run.append(taught.tolist())
        checkpoint = Checkpoint(digest([*run, accelerator.num_processes]))
        margins, log = _learn(
            config, network, training, validation, accelerator, checkpoint, taught
        )
        tagger = inherit_tagger(config) or (
            config.tagger
            and fit_tagger(config.tagger, train, valid, source.locate, accelerator.device)
        )

    labels = (validation if valid else training).targets.labels.numpy()
    calibration = _calibrate(config.train, margins, training, validation if valid else training)
    metrics = {"tagger": tagger.metrics} if tagger else {}
    if valid and margins is not None:
        metrics["valid"] = compute_metrics(labels, calibration.probabilities(margins))
    manifest = Manifest(
        config=config.model_copy(update={"tagger": tagger and tagger.config}),
        calibration=calibration,
        data=TrainingData(
            name=source.name,
            fingerprint=fingerprint(source.samples),
            sizes={"train": len(train), "valid": len(valid)},
            processes=accelerator.num_processes,
        ),
        libraries={"deadpan": __version__} | {name: version(name) for name in _LIBRARIES},
        metrics=metrics,
        state={stream: preparer.state for stream, preparer in preparers.items() if preparer.state},
        tag_words=tagger.words if tagger else [],
    )
    runtime.weights = tagger.weights if tagger else {}
    engine = TorchEngine(preparers, network, runtime)
    detector = Detector(manifest, engine, write_card(manifest), log, source=Source(device=device))
    detector.seen = {"train": row_hashes(train), "valid": row_hashes(valid)}
    if accelerator.is_main_process:
        if finish:
            finish(detector)
        checkpoint.remove()
    accelerator.wait_for_everyone()
    return detector


def _calibrate(
    settings: TrainConfig, margins: np.ndarray | None, training: Examples, held_out: Examples
) -> Calibration:
    share = 0.5 if settings.group_offsets else share_of_sarcasm(training.targets.labels.numpy())
    calibration = Calibration(base_rate=share)
    if settings.calibration != "none" and margins is not None:
        priors = held_out.offsets if settings.group_offsets else None
        labels = held_out.targets.labels.numpy()
        calibration = fit_calibration(margins, labels, settings.calibration, priors)
    return calibration.at_base_rate(settings.base_rate) if settings.base_rate else calibration


def _build(
    config: Config, train: Sequence[Sample], runtime: TorchRuntime
) -> tuple[Config, dict[str, Preparer], Network]:
    """The untrained network, and the config with its encoders pinned and no unused ones."""
    start = trainable(config.start_from) if config.start_from else None
    preparers, inherited = {}, {}
    for stream, settings in config.streams.items():
        if settings.start_from:
            folder, manifest = trainable(settings.start_from)
            theirs = "text" if modality_of(stream) == "text" else stream
            origin = manifest.config.streams.get(theirs)
            if origin is None or origin.kind != settings.kind or origin.kind == "words":
                raise InputError(f"{settings.start_from} has no {stream} encoder to start from")
            inherited[stream] = under(read_weights(folder), f"encoders.{theirs}.")
            same = ("name", "revision", "layers", "normaliser", "adapter_rank")
            settings = settings.model_copy(update={key: getattr(origin, key) for key in same})
        preparers[stream] = build_preparer(stream, settings, runtime=runtime)
        if start:
            preparers[stream].state = start[1].state.get(stream, {})
        else:
            preparers[stream].fit(train)
    torch.manual_seed(config.seed)
    network = Network(config, preparers, find_architecture(config.architecture))
    for stream, encoder in network.encoders.items():
        encoder.initialise()
        encoder.adopt(inherited.get(stream, {}))
    if start:
        network.load_trained(read_weights(start[0]), complete=False)
    pinned = {stream: preparer.config for stream, preparer in preparers.items()}
    return config.model_copy(update={"encoders": pinned}), preparers, network


def _learn(
    config: Config,
    network: Network,
    train: Examples,
    valid: Examples,
    accelerator: Accelerator,
    checkpoint: Checkpoint,
    taught: torch.Tensor | None,
) -> tuple[np.ndarray | None, list[dict[str, Any]]]:
    """Fit `network`. Returns the log, after held-out log-odds to calibrate on, if there are any."""
    margins, log = None, []
    if isinstance(network.model, FittedModel):
        if not all(encoder.frozen for encoder in network.encoders.values()):
            raise InputError(f"{config.architecture} needs frozen encoders; set tune=none")
        if taught is not None:
            raise InputError(f"{config.architecture} is solved in one go, and takes no teacher")
        vectors = _mean_vectors(network, train)
        with torch.autocast("cpu", enabled=False):  # the solvers take float32 arrays
            held_out = network.model.fit(vectors, train.targets, config.seed)
        network.to(accelerator.device)
        margins = None if held_out is None or len(valid) else held_out.cpu().numpy()
    else:
        _fit_scalers(network, train)
        state = Loop(config, network, train, valid, accelerator, checkpoint, taught).run()
        margins, log = np.array(state.best_margins) if len(valid) else None, state.log
    if config.train.store_half:
        for weight in network.trained_weights().values():
            weight.copy_(in_half_precision(weight))
    if len(valid) and (margins is None or config.train.store_half):
        margins = margins_of(network, valid, accelerator)
    return margins, log


@torch.no_grad()
def _mean_vectors(network: Network, examples: Examples) -> Features:
    pooled: dict[str, list[tuple[torch.Tensor, torch.Tensor]]] = {s: [] for s in network.widths}
    for rows in examples.chunks():
        for name, stream in network.features(examples.items(rows)).items():
            mean = stream.mean().float()
            pooled[name].append((mean[:, None].cpu(), stream.present[:, None].cpu()))
    return {
        name: Stream(*map(torch.cat, zip(*parts, strict=True))) for name, parts in pooled.items()
    }


def _fit_scalers(network: Network, examples: Examples) -> None:
    if not network.scalers:
        return
    sums = {stream: np.zeros((3, network.widths[stream])) for stream in network.scalers}
    for rows in examples.chunks():
        for item in examples.items(rows):
            for stream in sums.keys() & item.keys():
                if VECTORS not in item[stream]:
                    raise InputError(f"train.standardise: {stream} has no frozen features to scale")
                vectors = item[stream][VECTORS].astype(float)
                sums[stream] += [(vectors**power).mean(axis=0) for power in range(3)]
    for stream, (count, total, squares) in sums.items():
        mean = total / np.maximum(count, 1)
        deviation = np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 0))
        scaler = network.scalers[stream]
        scaler.get_buffer("mean").copy_(torch.from_numpy(mean))
        scaler.get_buffer("deviation").copy_(
            torch.from_numpy(np.where(deviation > 1e-6, deviation, 1))
        )
