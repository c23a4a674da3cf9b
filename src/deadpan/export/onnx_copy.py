"""A self-contained ONNX copy of a detector."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from deadpan.detector import Detector
from deadpan.encoders.base import pad
from deadpan.errors import DeadpanError, InputError, require
from deadpan.export.made_up import made_up_posts, made_up_sound
from deadpan.files import PathLike
from deadpan.prediction import Prediction
from deadpan.sample import Sample
from deadpan.steps.calibration import Calibration, fit_calibration, sigmoid
from deadpan.store import folder as stored
from deadpan.store.manifest import Manifest
from deadpan.store.seen import write_seen
from deadpan.stored_detector import LoadOptions

Precision = Literal["int8", "fp32"]

_CHECKED = 8
_FEWEST_PICTURES, _MOST_FOR_SCALES = 16, 300
_TOLERANCE = 1e-3  # in log-odds


def export(
    detector: Detector,
    output: PathLike,
    precision: Precision = "int8",
    samples: Sequence[Sample] | None = None,
    *,
    keep_original: bool = False,
) -> dict[str, float]:
    """Write a copy that runs in onnxruntime alone.

    Args:
        detector: A torch detector, an export that holds its original, or a composition of any.
        output: The folder to write.
        precision: "int8" is for CPUs; "fp32" is exact.
        samples: Typical input, for int8's scales and calibration. Default: made-up posts.
        keep_original: Put the torch detector inside, so that the copy can be trained from and be
            exported again.

    Returns:
        The count of `samples`, and the `mean_gap` and `largest_gap` in probability.

    Raises:
        InputError: The detector cannot be exported, or can judge none of the samples.
        DeadpanError: The graphs do not match the original.
    """
    require("torch", "onnx", "onnxscript")
    detector = detector.in_torch().changed()  # without the options that it was loaded with
    if detector.manifest.backend == "onnx":
        raise InputError("this detector is an export already; name the one that it came from")
    with stored.replacing_detector(output) as draft:
        gaps = _write(detector, draft, precision, samples, keep_original)
    return {"samples": len(gaps), "mean_gap": float(gaps.mean()), "largest_gap": float(gaps.max())}


def _write(
    detector: Detector,
    folder: Path,
    precision: Precision,
    given: Sequence[Sample] | None,
    keep_original: bool,
) -> np.ndarray:
    """Gives the gap in probability on each sample."""
    folder.mkdir(exist_ok=True)
    manifest = detector.manifest
    samples, original = _judged(detector, _typical(detector, given))
    if not samples:
        raise InputError("the detector can judge none of the samples; give other data")
    for name, member in detector.members.items():
        if member.manifest.backend == "onnx":
            member.write(folder / name)
        else:  # a stack's network learned from its member's exact answers
            _write(member, folder / name, "fp32" if manifest.config else precision, given, False)
    if manifest.config:
        manifest = _write_network(detector, folder, precision, samples, original)
    if keep_original and manifest.config:
        detector.write(folder / stored.ORIGINAL, members=False)
        (folder / stored.ORIGINAL / stored.SEEN).unlink(missing_ok=True)  # the export has it
    remark = f"This is an ONNX export ({precision}). The figures are the original's."
    write_seen(folder, detector.seen)
    stored.write_documents(folder, manifest, f"{detector.card}\n{remark}\n", detector.log)
    gaps: np.ndarray = sigmoid(_judged(_open(folder, manifest), samples)[1]) - sigmoid(original)
    return np.abs(gaps)


def _typical(detector: Detector, samples: Sequence[Sample] | None) -> Sequence[Sample]:
    on_pixels = "image" in detector.config.streams
    samples = samples or made_up_posts(64 if on_pixels else 256, _tag_words(detector), on_pixels)
    if "audio" not in detector.config.inputs or any(
        s.has("audio") or s.has("video") for s in samples
    ):
        return samples
    return [s.replace(audio=made_up_sound(n)) if n < _CHECKED else s for n, s in enumerate(samples)]


def _tag_words(detector: Detector) -> list[str]:
    known = detector.manifest.state.get("tags", {}).get("words") or ["sky", "person"]
    return known if "tags" in detector.config.streams else []


def _write_network(
    detector: Detector,
    folder: Path,
    precision: Precision,
    samples: Sequence[Sample],
    original: np.ndarray,
) -> Manifest:
    from deadpan.export.graphs import write_graphs
    from deadpan.export.halving import halve
    from deadpan.export.int8 import quantise

    if stuck := [name for name, each in detector.backend.preparers.items() if not each.portable]:
        raise InputError(
            f"this detector's encoder of {' and '.join(stuck)} has no ONNX form; "
            "docs/how-to/export.md lists those that have"
        )
    examples = [
        sample.replace(text=f"{sample.text} #sunny #day", tags=_tag_words(detector)[:1] * (3 + n))
        for n, sample in enumerate(made_up_posts(_FEWEST_PICTURES, [], pictures=True))
    ]
    heavy = write_graphs(detector, [*examples, *samples[:_MOST_FOR_SCALES]], folder)
    manifest = detector.manifest.model_copy(update={"backend": "onnx"})
    checked = [*samples[:_CHECKED], *made_up_posts(2, [], pictures=True)]
    gaps = _judged(_open(folder, manifest), checked)[1] - _judged(detector, checked)[1]
    if not np.abs(gaps).max() < _TOLERANCE * _steepness(manifest):
        raise DeadpanError("the ONNX graphs do not match this detector; use it as it is")
    if precision == "fp32":
        return manifest
    for name, rows in heavy.items():
        quantise(folder / f"{name}.onnx", [pad([row]) for row in rows])
    for graph in folder.glob("*.onnx"):
        halve(graph)
    manifest = manifest.model_copy(update={"precision": "int8"})
    # The last calibration takes in the map from the rounded network's log-odds to the exact ones.
    mend = fit_calibration(_judged(_open(folder, manifest), samples)[1], sigmoid(original))
    place = max(n for n, step in enumerate(manifest.steps) if step["step"] == "calibration")
    last = Calibration.parse(manifest.steps[place])
    mended = {"slope": mend.slope * last.slope, "offset": mend.slope * last.offset + mend.offset}
    steps = [*manifest.steps[:place], last.model_dump() | mended, *manifest.steps[place + 1 :]]
    return manifest.model_copy(update={"steps": steps})


def _steepness(manifest: Manifest) -> float:
    """How much the calibrations enlarge a gap in the network's own log-odds."""
    return float(np.prod([s["slope"] for s in manifest.steps if s["step"] == "calibration"]))


def _open(folder: Path, manifest: Manifest) -> Detector:
    names = (place.name for place in folder.iterdir() if (place / stored.MANIFEST).is_file())
    members = {
        n: Detector.load(folder / n, device="cpu", lazy=True) for n in names if n != stored.ORIGINAL
    }
    return Detector(manifest, None, members, options=LoadOptions(device="cpu"), folder=folder)


def _judged(detector: Detector, samples: Sequence[Sample]) -> tuple[list[Sample], np.ndarray]:
    """The samples that it can judge, and their log-odds, with no say for remembered labels."""
    unlabelled = [sample.replace(masked=sample.masked | {"labels"}) for sample in samples]
    results = zip(samples, detector.try_many(unlabelled), strict=True)
    good = [(sample, each.log_odds) for sample, each in results if isinstance(each, Prediction)]
    return [sample for sample, _ in good], np.array([log_odds for _, log_odds in good])
