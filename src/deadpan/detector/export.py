"""A self-contained ONNX copy of a detector."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from deadpan.detector import storage
from deadpan.detector.calibration import Calibration, fit_calibration, sigmoid
from deadpan.detector.detector import Detector
from deadpan.detector.onnx_engine import OnnxEngine
from deadpan.detector.onnx_graphs import quantise_graphs, write_graphs
from deadpan.detector.probes import probe_samples
from deadpan.detector.torch_engine import TorchEngine
from deadpan.errors import DeadpanError, InputError, require_extra
from deadpan.files import PathLike, atomic_folder
from deadpan.sample import Sample

_CHECKED = 8
_TOLERANCE = 1e-3  # in log-odds


def export(
    detector: Detector,
    output: PathLike,
    precision: Literal["int8", "fp32"] = "int8",
    samples: Sequence[Sample] | None = None,
) -> dict[str, float]:
    """Write the copy, and return how far its probabilities lie from the original's.

    int8 is recalibrated to imitate the original on `samples`, or on made-up posts.
    """
    require_extra("onnx", "onnx", "onnxruntime", "onnxscript")
    engine = detector.engine
    if not isinstance(engine, TorchEngine):
        raise InputError("this detector is an export already; name the one that it came from")
    if stuck := [stream for stream, preparer in engine.preparers.items() if not preparer.portable]:
        raise InputError(
            f"this detector's encoder of {' and '.join(stuck)} has no ONNX form; "
            "only detectors of text, tags and pictures can be exported"
        )
    tags = engine.preparers.get("tags")
    tag_words = (tags.state.get("words") or ["sky", "person"]) if tags else []
    on_pixels = "image" in engine.preparers
    samples = samples or probe_samples(64 if on_pixels else 256, tag_words, on_pixels)
    examples = [
        sample.replace(text=f"{sample.text} #sunny #day", tags=tag_words[:1] * (3 + index))
        for index, sample in enumerate(probe_samples(2, [], pictures=True))
    ]
    manifest = detector.manifest.model_copy(update={"runtime": "onnx"})
    original = _margins(detector, samples)

    with atomic_folder(output, storage.LOG) as draft:
        write_graphs(engine, examples, draft)
        checked = [*samples[:_CHECKED], *probe_samples(2, [], pictures=True)]
        gaps = _margins(_open(draft, manifest), checked) - _margins(detector, checked)
        if not np.abs(gaps).max() < _TOLERANCE:
            raise DeadpanError("the ONNX graphs do not match this detector; use it as it is")
        if precision == "int8":
            quantise_graphs(engine, [*examples, *probe_samples(16, tag_words, True)], draft)
            manifest = manifest.model_copy(update={"precision": "int8"})
        exported = _margins(_open(draft, manifest), samples)
        if precision == "int8":
            calibration = _recalibrate(manifest.calibration, exported, original)
            manifest = manifest.model_copy(update={"calibration": calibration})
        remark = f"This is an ONNX export ({precision}). The figures are the original's."
        storage.write_documents(draft, manifest, f"{detector.card}\n{remark}\n", detector.log)

    before = detector.manifest.calibration.probabilities(original)
    gaps = np.abs(manifest.calibration.probabilities(exported) - before)
    return {"samples": len(gaps), "mean_gap": float(gaps.mean()), "largest_gap": float(gaps.max())}


def _open(folder: Path, manifest: storage.Manifest) -> Detector:
    return Detector(manifest, OnnxEngine(folder, manifest, "cpu"))


def _margins(detector: Detector, samples: Sequence[Sample]) -> np.ndarray:
    jobs = detector.pipeline.run(samples)
    margins = [job.margin for job in jobs if not isinstance(job.item, InputError)]
    if not margins:
        raise InputError("the detector can judge none of the samples; give other data")
    return np.array(margins)


def _recalibrate(before: Calibration, exported: np.ndarray, original: np.ndarray) -> Calibration:
    """Map the export's log-odds onto the original's, then calibrate as the original does."""
    mend = fit_calibration(exported, sigmoid(original))
    return Calibration(
        slope=before.slope * mend.slope,
        offset=before.slope * mend.offset + before.offset,
        base_rate=before.base_rate,
    )
