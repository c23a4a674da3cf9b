"""The largest change that `adapt` makes."""

from collections.abc import Sequence

from deadpan.detector import Detector
from deadpan.progress import quietly
from deadpan.sample import Sample
from deadpan.training.configure import build_config
from deadpan.training.fit import fit

_TUNED_LAYERS = 3
_TRAINING = {
    "epochs": 2,
    "batch_size": 16,
    "learning_rate": 2e-4,
    "encoder_learning_rate": 1e-4,
    "warmup": 0.1,
    "group_offsets": True,
    "calibration": "none",
}


def tune_top_layers(
    base: Detector, samples: Sequence[Sample], device: str | None, seed: int
) -> Detector:
    """A saved detector, trained on a little further. It is not calibrated."""
    kept = {"start_from": str(base.folder), "language": base.config.language}
    config = build_config(config=kept | {"train": _TRAINING, "seed": seed})
    top = {"tune": "top", "top_layers": _TUNED_LAYERS}
    if config.encoders["text"].tune == "adapters":
        top = {"adapter_layers": _TUNED_LAYERS}
    with quietly():
        ungrouped = [sample.replace(group=None) for sample in samples]
        return fit(config.changed({"encoders.text": top}), ungrouped, device=device)
