"""A self-contained ONNX copy of a detector."""

import copy
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from deadpan.detector import storage
from deadpan.detector.calibration import Calibration, fit_calibration, sigmoid
from deadpan.detector.detector import Detector
from deadpan.detector.loading import Source, open_engine
from deadpan.detector.seen import write_seen
from deadpan.encoders.base import pad
from deadpan.errors import DeadpanError, InputError, require
from deadpan.export.probes import probe_samples, probe_sound
from deadpan.files import PathLike, atomic_folder
from deadpan.sample import Sample

_CHECKED = 8
_FEWEST_PICTURES, _MOST_FOR_SCALES = 16, 300
_TOLERANCE = 1e-3  # in log-odds


def export(
    detector: Detector,
    output: PathLike,
    precision: Literal["int8", "fp32"] = "int8",
    samples: Sequence[Sample] | None = None,
    *,
    keep_original: bool = False,
) -> dict[str, float]:
    """Write a copy that runs in onnxruntime alone.

    Args:
        detector: A torch detector, or an export that holds its original.
        output: The folder to write.
        precision: "int8" is for CPUs; "fp32" is exact.
        samples: Typical input, for int8's scales and calibration. Default: made-up posts.
        keep_original: Put the torch detector inside, so that the copy can be trained from, be
            exported again and run on a GPU.

    Returns:
        The count of `samples`, and the `mean_gap` and `largest_gap` in probability.

    Raises:
        InputError: The detector cannot be exported, or can judge none of the samples.
        DeadpanError: The graphs do not match the original.
    """
    require("torch", "onnx", "onnxscript")
    from deadpan.export.graphs import write_graphs
    from deadpan.export.int8 import quantise
    from deadpan.runtime.torch_engine import TorchEngine

    detector = detector.in_torch()
    engine = detector.engine
    if not isinstance(engine, TorchEngine):
        raise InputError("this detector is an export already; name the one that it came from")
    if stuck := [stream for stream, preparer in engine.preparers.items() if not preparer.portable]:
        raise InputError(
            f"this detector's encoder of {' and '.join(stuck)} has no ONNX form; "
            "docs/export.md lists those that have"
        )
    tags = engine.preparers.get("tags")
    tag_words = (tags.state.get("words") or ["sky", "person"]) if tags else []
    on_pixels = "image" in engine.preparers
    samples = samples or probe_samples(64 if on_pixels else 256, tag_words, on_pixels)
    if "audio" in detector.config.inputs and not any(
        s.has("audio") or s.has("video") for s in samples
    ):
        samples = [
            s.replace(audio=probe_sound(n)) if n < _CHECKED else s for n, s in enumerate(samples)
        ]
    examples = [
        sample.replace(text=f"{sample.text} #sunny #day", tags=tag_words[:1] * (3 + index))
        for index, sample in enumerate(probe_samples(_FEWEST_PICTURES, [], pictures=True))
    ]
    changes = {"runtime": "onnx", "format_version": storage.FORMAT_VERSION}
    manifest = detector.manifest.model_copy(update=changes)
    judged = zip(samples, detector.pipeline.run(samples), strict=True)
    if not (usable := [(sample, job.margin) for sample, job in judged if not job.error]):
        raise InputError("the detector can judge none of the samples; give other data")
    samples, original = [sample for sample, _ in usable], np.array([m for _, m in usable])

    with atomic_folder(output, storage.LOG, storage.PARTS) as draft:
        typical = [*examples, *samples[:_MOST_FOR_SCALES]]
        heavy = write_graphs(engine, detector.pipeline.enrichment, typical, draft)
        checked = [*samples[:_CHECKED], *probe_samples(2, [], pictures=True)]
        gaps = _margins(_open(draft, manifest), checked) - _margins(detector, checked)
        if not np.abs(gaps).max() < _TOLERANCE:
            raise DeadpanError("the ONNX graphs do not match this detector; use it as it is")
        if precision == "int8":
            for name, rows in heavy.items():
                quantise(draft / f"{name}.onnx", [pad([row]) for row in rows])
            manifest = manifest.model_copy(update={"precision": "int8"})
        exported = _margins(_open(draft, manifest), samples)
        if precision == "int8":
            calibration = _recalibrate(manifest.calibration, exported, original)
            manifest = manifest.model_copy(update={"calibration": calibration})
        if keep_original:
            original_folder = copy.copy(detector).save(draft / storage.ORIGINAL)
            shutil.rmtree(original_folder / "verdict", ignore_errors=True)  # the export has one
        remark = f"This is an ONNX export ({precision}). The figures are the original's."
        write_seen(draft, detector.seen)
        storage.write_documents(draft, manifest, f"{detector.card}\n{remark}\n", detector.log)

    before = detector.manifest.calibration.probabilities(original)
    gaps = np.abs(manifest.calibration.probabilities(exported) - before)
    return {"samples": len(gaps), "mean_gap": float(gaps.mean()), "largest_gap": float(gaps.max())}


def _open(folder: Path, manifest: storage.Manifest) -> Detector:
    return Detector(manifest, open_engine(folder, manifest, Source(device="cpu")), folder=folder)


def _margins(detector: Detector, samples: Sequence[Sample]) -> np.ndarray:
    return np.array([job.margin for job in detector.pipeline.run(samples) if not job.error])


def _recalibrate(before: Calibration, exported: np.ndarray, original: np.ndarray) -> Calibration:
    """Map the export's log-odds onto the original's, then calibrate as the original does."""
    mend = fit_calibration(exported, sigmoid(original))
    return Calibration(
        slope=before.slope * mend.slope,
        offset=before.slope * mend.offset + before.offset,
        base_rate=before.base_rate,
    )
