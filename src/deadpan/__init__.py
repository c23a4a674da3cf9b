"""Sarcasm detection for posts and dialogue."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from deadpan.errors import DeadpanError, DeadpanWarning, InputError, require
from deadpan.prediction import NoVerdict, Prediction
from deadpan.sample import Sample, Turn

if TYPE_CHECKING:
    from deadpan.detector import Detector
    from deadpan.evaluation.evaluate import evaluate
    from deadpan.language_model import LanguageModel
    from deadpan.training.adapt import adapt
    from deadpan.training.train import train

# Libraries read these once, as they start. Every worker imports this package before it runs them.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

__version__ = "0.2.0"
__all__ = [
    "DeadpanError",
    "DeadpanWarning",
    "Detector",
    "InputError",
    "LanguageModel",
    "NoVerdict",
    "Prediction",
    "Sample",
    "Turn",
    "adapt",
    "evaluate",
    "train",
]

# Imported on first use, so that `import deadpan` stays instant.
_LAZY = {
    "Detector": "deadpan.detector",
    "LanguageModel": "deadpan.language_model",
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
