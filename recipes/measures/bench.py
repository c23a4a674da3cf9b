"""Has one detector judge rows of the corpora, and keeps its answers in the cache."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit

from deadpan import Detector, Prediction, Sample
from deadpan.data.fingerprint import fingerprint
from deadpan.evaluation.evaluate import Evaluation
from deadpan.predictor import chunked
from deadpan.progress import progress
from deadpan.store.runs import RunStore
from recipes import corpora

_NO_WORDS = -9.0  # the log-odds of a row that has nothing left to judge


@dataclass(frozen=True)
class Bench:
    detector: Detector
    data: Path
    part: str = "valid"
    most: int | None = None  # rows of each corpus

    def rows(self, name: str, most: int | None = None, part: str | None = None) -> list[Sample]:
        """Text, tags and context; nearly every picture at hand is from a sarcastic post."""
        rows = corpora.read(self.data, name, part or self.part)
        return self.some([row.replace(image=None) for row in rows], most)

    def some(self, rows: list, most: int | None = None) -> list:
        most = min(filter(None, (most, self.most, len(rows))), default=0)
        return random.Random(0).sample(rows, most) if most < len(rows) else rows

    def answers(self, samples: Sequence[Sample | str]) -> dict[str, list]:
        """Each sample's `log_odds` and `sentiment`."""
        rows = [each if isinstance(each, Sample) else Sample(each) for each in samples]

        def run() -> dict:
            found = []
            with progress("Scoring", len(rows)) as advance, quickly(self.detector):
                for chunk in chunked(rows):
                    found += self.detector.judge(chunk, cache=True)
                    advance(len(chunk))
            judged = [each if isinstance(each, Prediction) else None for each in found]
            return {
                "log_odds": [each.log_odds if each else _NO_WORDS for each in judged],
                "sentiment": [each and each.sentiment for each in judged],
            }

        key = [self.detector.fingerprint, fingerprint(rows, {"image"})]
        return RunStore("bench").get_or_run(key, run)

    def log_odds(self, samples: Sequence[Sample | str]) -> np.ndarray:
        return np.array(self.answers(samples)["log_odds"])

    def probabilities(self, samples: Sequence[Sample | str]) -> np.ndarray:
        return expit(self.log_odds(samples))

    def flags(self, samples: Sequence[Sample | str]) -> np.ndarray:
        return self.probabilities(samples) >= self.detector.threshold

    def judge(self, samples: Sequence[Sample]) -> Evaluation:
        return Evaluation(samples, self.probabilities(samples), self.detector.threshold)


@contextmanager
def quickly(detector: Detector) -> Iterator[None]:
    """A torch detector runs in bfloat16 on a device that has it, at four times the rate."""
    if detector.manifest.backend != "torch" or detector.manifest.config is None:
        yield
        return
    import torch

    from deadpan.training.devices import frozen_layers_cast_once

    modules = detector.backend.modules
    kind = modules.device.type
    half = (
        torch.cuda.is_bf16_supported(False) if kind == "cuda" else kind == "cpu" and has_bfloat16()
    )
    with torch.autocast(kind, torch.bfloat16, half), frozen_layers_cast_once(modules, half):
        yield


def has_bfloat16() -> bool:
    import torch

    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
