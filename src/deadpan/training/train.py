"""`deadpan.train`: data in, a trained, calibrated and tested detector out."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from deadpan.config import Config
from deadpan.data.dataset import DataSource, load_dataset
from deadpan.data.splits import with_splits
from deadpan.detector import Detector
from deadpan.errors import InputError, warn
from deadpan.evaluation.audit import quick_warnings
from deadpan.evaluation.evaluate import evaluate_after_training
from deadpan.files import PathLike
from deadpan.models.base import FittedModel
from deadpan.models.registry import find_architecture
from deadpan.outputs import SARCASM
from deadpan.progress import note
from deadpan.sample import MODALITIES, Sample
from deadpan.store.card import write_card
from deadpan.store.folder import check_detector_output
from deadpan.training.checks import check_samples
from deadpan.training.configure import ConfigSource, build_config, choose_modalities
from deadpan.training.fit import fit

_FEW_ROWS = 2000


def train(
    data: DataSource,
    output: PathLike | None = None,
    *,
    architecture: str | None = None,
    preset: str | None = None,
    config: ConfigSource | None = None,
    modalities: str | Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: Mapping[str, str] | None = None,
    device: str | None = None,
) -> Detector:
    """Train, calibrate and test a detector. After a kill, the same call resumes.

    Args:
        data: A table, a folder, a public corpus, Samples or a data frame. Missing splits are made.
            Rows may be labelled for sarcasm, for sentiment or for both.
        output: The folder to save it to.
        architecture: A model's name, or `module:Class`. Default: "dmmd".
        preset: "default", "tuned" or "paper".
        config: A YAML or JSON file, a mapping or a Config.
        modalities: The inputs to use. Default: those that most samples have.
        settings: Dotted config keys, as in `{"train.epochs": 3}`. They win over the rest.
        columns: Maps roles, such as "text", to column names.
        device: "cpu", "cuda" or "mps". Default: the best one present.

    Returns:
        The detector, with its scores in `manifest.metrics`.

    Raises:
        InputError: A setting, a row or a file is bad, or `output` cannot be replaced.
        DeadpanError: An encoder could not be downloaded, or the loss stopped being a number.
    """
    built = build_config(architecture, preset, config, modalities, settings)
    if output is not None:
        check_detector_output(output)
    source = load_dataset(data, columns)
    check_samples(source.samples, (), source.locate)
    dataset = with_splits(source, built.seed)
    splits, named = dataset.splits, built.modalities is not None
    built = choose_modalities(built, splits["train"])
    built, splits = _with_sentiment(built, splits, device)
    used = [name for name in MODALITIES if name in built.inputs]
    check_samples(splits["test"], used, source.locate)
    if named:
        unused = {name for sample in splits["train"] for name in sample.modalities} - {*used}
        unused -= {"speaker", "video" if "audio" in used else "", "image" if built.tagger else ""}
        if unused:
            warn(f"the data's {' and '.join(sorted(unused))} will not be used by this model")
    if len(splits["train"]) < _FEW_ROWS and used == ["text"] and not built.start_from:
        note(
            f"{len(splits['train']):,} rows are few to learn sarcasm from nothing; `deadpan adapt` "
            "starts from a trained detector, and usually does better"
        )
    labelled = dataset.labelled_for_sarcasm()
    for message in quick_warnings(labelled, used) if all(labelled.splits.values()) else ():
        warn(message)

    def finish(detector: Detector) -> None:
        result = evaluate_after_training(detector, dataset)
        felt = (
            {f"sentiment_{n}": result.sentiment[n] for n in result.sentiment["intervals"]}
            if result.sentiment
            else {}
        )
        detector.manifest.metrics["test"] = result.metrics | felt
        detector.manifest.data.sizes["test"] = len(dataset.splits["test"]) - len(result.errors)
        detector.card = write_card(detector.manifest)
        if output is not None:
            detector.save(Path(output))

    return fit(built, splits["train"], splits["valid"], source=source, device=device, finish=finish)


def _with_sentiment(
    config: Config, splits: dict[str, list[Sample]], device: str | None
) -> tuple[Config, dict[str, list[Sample]]]:
    """Labels for sentiment give the model that output. With no others, `post` teaches sarcasm."""
    rows, text = splits["train"], config.streams.get("text")
    if not any(sample.sentiment for sample in rows):
        return config, splits
    can_read = text is not None and not issubclass(
        find_architecture(config.architecture), FittedModel
    )
    if can_read:
        config = config.changed({"heads": ["sentiment"]})
    if any(sample.target(SARCASM) for sample in rows):
        if not can_read:
            warn(f"{config.architecture} learns no sentiment; those labels are not used")
        kept = {
            part: [s for s in own if can_read or s.target(SARCASM)] for part, own in splits.items()
        }
        return config, kept
    if not can_read:
        raise InputError(f"{config.architecture} learns no sentiment; add labels for sarcasm")
    note("No row is labelled for sarcasm, so that verdict is learned from the bundled detector")
    teacher = Detector.load(device=device)

    def taught(samples: list[Sample]) -> list[Sample]:
        return [
            s
            if isinstance(r, InputError)
            else s.replace(grades={SARCASM: [1 - r.probability, r.probability]})
            for s, r in zip(samples, teacher.try_many(samples), strict=True)
        ]

    return config, splits | {part: taught(splits[part]) for part in ("train", "valid")}
