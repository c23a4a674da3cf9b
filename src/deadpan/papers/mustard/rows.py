"""The rows of MUStARD's tables (Castro et al. 2019), and of the models that it left for later."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from deadpan.config.presets import BERT

PROTOCOLS = DEPENDENT, INDEPENDENT = "dependent", "independent"
_STREAMS = {"T": "text", "A": "audio", "V": "video"}


class Published(NamedTuple):
    """Weighted scores in percent."""

    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class MustardRow:
    name: str
    protocol: str
    architecture: str
    streams: tuple[str, ...]
    settings: Mapping[str, Any] = field(default_factory=dict)
    paper: Published | None = None
    about: str = ""
    seeded: bool = False  # whether its scores depend on the seed


def _streams(features: str) -> tuple[str, ...]:
    return tuple(_STREAMS.get(part, part) for part in features.split("+"))


def _baseline(name: str, protocol: str, *scores: float) -> MustardRow:
    return MustardRow(
        name, protocol, name.lower(), ("text",), {}, Published(*scores), "", name == "Random"
    )


def _svm(protocol: str, name: str, penalty: int, *scores: float, features: str = "") -> MustardRow:
    settings = {"model.C": penalty, "model.standardise": protocol == DEPENDENT}
    paper = Published(*scores) if scores else None
    return MustardRow(name, protocol, "svm", _streams(features or name), settings, paper, features)


TABLE_2 = (
    _baseline("Majority", DEPENDENT, 25.0, 50.0, 33.3),
    _baseline("Random", DEPENDENT, 49.5, 49.5, 49.8),
    _svm(DEPENDENT, "T", 1, 65.1, 64.6, 64.6),
    _svm(DEPENDENT, "A", 1, 65.9, 64.6, 64.6),
    _svm(DEPENDENT, "V", 1, 68.1, 67.4, 67.4),
    _svm(DEPENDENT, "T+A", 1, 66.6, 66.2, 66.2),
    _svm(DEPENDENT, "T+V", 10, 72.0, 71.6, 71.6),
    _svm(DEPENDENT, "A+V", 30, 66.2, 65.7, 65.7),
    _svm(DEPENDENT, "T+A+V", 10, 71.9, 71.4, 71.5),
)

TABLE_3 = (
    _baseline("Majority", INDEPENDENT, 32.8, 57.3, 41.7),
    _baseline("Random", INDEPENDENT, 51.1, 50.2, 50.4),
    _svm(INDEPENDENT, "T", 10, 60.9, 59.6, 59.8),
    _svm(INDEPENDENT, "A", 1000, 65.1, 62.6, 62.7),
    _svm(INDEPENDENT, "V", 30, 54.9, 53.4, 53.6),
    _svm(INDEPENDENT, "T+A", 500, 64.7, 62.9, 63.1),
    _svm(INDEPENDENT, "T+V", 10, 62.2, 61.5, 61.7),
    _svm(INDEPENDENT, "A+V", 500, 64.1, 61.8, 61.9),
    _svm(INDEPENDENT, "T+A+V", 1000, 64.3, 62.6, 62.8),
)

# The speaker alone is not in the paper. It shows how much can be had with no understanding.
TABLE_4 = (
    _svm(DEPENDENT, "T+context", 1, 65.5, 65.1, 65.0),
    _svm(DEPENDENT, "T+speaker", 10, 67.7, 67.2, 67.3),
    _svm(DEPENDENT, "best+context", 10, 71.9, 71.4, 71.5, features="T+V+context"),
    _svm(DEPENDENT, "best+speaker", 10, 72.1, 71.7, 71.8, features="T+V+speaker"),
    _svm(DEPENDENT, "speaker", 1),
    _svm(INDEPENDENT, "T+context", 10, 57.9, 54.5, 54.1),
    _svm(INDEPENDENT, "T+speaker", 10, 60.7, 60.7, 60.7),
    _svm(INDEPENDENT, "best+context", 1000, 65.2, 62.9, 63.0, features="T+A+context"),
    _svm(INDEPENDENT, "best+speaker", 1000, 64.7, 62.9, 63.1, features="T+A+speaker"),
    _svm(INDEPENDENT, "speaker", 1),
)

_SPEECH = {
    "kind": "speech",
    "name": "openai/whisper-base",
    "pooling": "statistics",
    "from_layers": [1, 2, 3, 4, 5, 6],
}
_DMMD = {
    "encoders.text": {"name": BERT, "pooling": "cls_last4", "normaliser": "spacing"},
    "encoders.audio.kind": "acoustic",
    "encoders.video.pooling": "mean",
    "model": {"width": 32, "dropout": 0.3},
    "train": {"batch_size": 64, "learning_rate": 0.003, "standardise": ["text", "audio", "video"]},
    # No offset, as for the SVM: one would carry the few held-out speakers' share of sarcasm.
    "train.calibration": "temperature",
}


def _later(
    name: str, architecture: str, features: str, about: str, settings: Mapping[str, Any] = {}
) -> list[MustardRow]:
    # DMMD starts from random weights, and the dependent protocol's inner folds are drawn at random.
    seeded = {DEPENDENT: True, INDEPENDENT: architecture == "dmmd"}
    streams = _streams(features)
    return [
        MustardRow(name, p, architecture, streams, settings, None, about, seeded[p])
        for p in PROTOCOLS
    ]


COMPARISON = (
    *_later("tensor-fusion", "tensor-fusion", "T+A", "outer product of T and A"),
    *_later("cca-fusion", "cca-fusion", "T+A", "canonical variates of T and A"),
    *_later("dmmd", "dmmd", "T+A", "DMMD on T and A", _DMMD),
    *_later("dmmd+turns", "dmmd", "T+A+context", "and the ordered turns", _DMMD),
    *_later("dmmd+video", "dmmd", "T+A+V", "DMMD on T, A and V", _DMMD),
    *_later("T+prosody", "svm", "T+prosody", "SVM on T and prosody"),
    *_later("T+speech", "svm", "T+A", "SVM on T and Whisper", {"encoders.audio": _SPEECH}),
    *_later("additive", "additive", "T+verdict+A+context", "RoBERTa, post, Whisper, turns"),
)

ROWS = (*TABLE_2, *TABLE_3, *TABLE_4, *COMPARISON)
