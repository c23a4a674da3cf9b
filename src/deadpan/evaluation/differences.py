"""Where two detectors disagree on rows that have no labels, as before an upgrade."""

from collections.abc import Mapping
from typing import Any

from deadpan.data.labelled import Dataset
from deadpan.errors import InputError
from deadpan.predictor import Judged, Predictor
from deadpan.progress import track


def differences(dataset: Dataset, detectors: Mapping[str, Predictor]) -> list[dict[str, Any]]:
    """The rows whose verdicts differ, the widest gap first. A lack of one is a verdict too.

    Raises:
        InputError: There are not exactly two `detectors`.
    """
    if len(detectors) != 2:
        raise InputError(
            f"{dataset.name} has no labels, so only two detectors can be compared on it"
        )
    samples, found = dataset.samples, []
    results = zip(*(each.try_many(samples) for each in detectors.values()), strict=True)
    for sample, judged in zip(samples, track(results, "Comparing", len(samples)), strict=True):
        first, second = map(_shown, judged)
        if first["sarcastic"] != second["sarcastic"]:
            verdicts = dict(zip(detectors, (first, second), strict=True))
            row = {"where": dataset.locate(sample), "text": sample.text, "verdicts": verdicts}
            found.append((abs((first["probability"] or 0) - (second["probability"] or 0)), row))
    return [row for _, row in sorted(found, key=lambda pair: -pair[0])]


def _shown(judged: Judged) -> dict[str, Any]:
    if isinstance(judged, InputError):
        return {"sarcastic": None, "probability": None, "error": str(judged)}
    return {"sarcastic": judged.sarcastic, "probability": judged.probability}
