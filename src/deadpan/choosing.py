"""From the name that a user gives to the Predictor that it stands for."""

from typing import Any

from deadpan.detector import Detector
from deadpan.predictor import Predictor
from deadpan.store.folder import DEFAULT, LANGUAGE_MODEL


def load_predictor(name: str | None = None, **options: Any) -> Predictor:
    """A language model for `llm:NAME`, and else a Detector. `options` are `Detector.load`'s."""
    if not str(name).startswith(LANGUAGE_MODEL):
        return Detector.load(name or DEFAULT, **options)
    from deadpan.language_model import LanguageModel

    options.pop("ocr", None)  # it is given the picture itself
    options.pop("lazy", None)
    return LanguageModel(str(name), **options)
