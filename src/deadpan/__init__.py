"""Sarcasm detection for posts and dialogue."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from deadpan.errors import DeadpanError, DeadpanWarning, InputError, require
from deadpan.moved import keep_old_paths
from deadpan.sample import Prediction, Sample, Turn

if TYPE_CHECKING:
    from deadpan.detector.detector import Detector
    from deadpan.detector.language_model import LanguageModel
    from deadpan.evaluation.evaluate import evaluate
    from deadpan.training.adapt import adapt
    from deadpan.training.train import train

__version__ = "0.1.0"
__all__ = [
    "DeadpanError",
    "DeadpanWarning",
    "Detector",
    "InputError",
    "LanguageModel",
    "Prediction",
    "Sample",
    "Turn",
    "adapt",
    "evaluate",
    "train",
]

# Imported on first use, so that `import deadpan` stays instant.
_LAZY = {
    "Detector": "deadpan.detector.detector",
    "LanguageModel": "deadpan.detector.language_model",
    "adapt": "deadpan.training.adapt",
    "evaluate": "deadpan.evaluation.evaluate",
    "train": "deadpan.training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'deadpan' has no attribute {name!r}")
    if name == "train":
        require("torch", "transformers", "accelerate")
    return getattr(import_module(_LAZY[name]), name)


keep_old_paths()
