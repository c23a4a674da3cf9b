"""Has the teacher grade the pools, for its students. Each pool's scores are a file in data/."""

import random
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy
from scipy.special import expit, softmax

from deadpan import Detector, Sample
from deadpan.files import atomic_file
from deadpan.predictor import chunked
from deadpan.progress import progress
from recipes.corpora import HERE, read
from recipes.labels import row_key
from recipes.measures.bench import quickly

FOLDER = HERE / "data" / "teacher"
FORMAT_VERSION = 1
_STEPS_A_LOG_ODDS = 16  # so that -8 to 8 fit in a byte
_TYPICAL, _ROWS_OF_EACH = ("sarc", "figlang-reddit", "csc", "epic", "isarcasm", "mmsd2"), 8


def short_key(row: Sample) -> int:
    """Twins may differ only in what they answer."""
    return int(row_key(" ".join([*(turn.text for turn in row.context), row.text]))[:8], 16)


def typical_rows(data: Path) -> list[Sample]:
    """For the scales of the teacher's int8 copy."""
    draw, parts = random.Random(0), (read(data, name, "train") for name in _TYPICAL)
    drawn = (draw.sample(rows, min(_ROWS_OF_EACH, len(rows))) for rows in parts)
    return [row.replace(image=None) for rows in drawn for row in rows]


def file_of(pool: str) -> Path:
    return FOLDER / f"{pool.replace('/', '-')}.safetensors"


@cache
def teachers_grades(pool: str) -> dict[int, tuple[float, list[float]]]:
    """By `short_key`: the probability of sarcasm, and that of each sentiment."""
    stored = safetensors.numpy.load_file(file_of(pool))
    chances = expit(stored["sarcasm"] / _STEPS_A_LOG_ODDS).tolist()
    sentiments = (stored["sentiment"] / stored["sentiment"].sum(axis=1, keepdims=True)).tolist()
    return dict(zip(stored["keys"].tolist(), zip(chances, sentiments, strict=True), strict=True))


def graded_by(pool: str) -> str | None:
    """The stamp of the teacher whose scores are stored."""
    if not file_of(pool).is_file():
        return None
    with safetensors.safe_open(file_of(pool), "np") as stored:
        return stored.metadata()["teacher"]


def grade(teacher: Detector, stamp: str, pool: str, rows: list[Sample]) -> None:
    distinct = {short_key(row): row.replace(image=None) for row in rows}
    keys = sorted(distinct, key=lambda key: len(distinct[key].text))  # alike rows share a batch
    outputs = {}
    with progress(f"Grading {pool}", len(keys)) as advance, quickly(teacher):
        for chunk in chunked(keys):
            cases = zip(chunk, teacher.cases([distinct[key] for key in chunk]), strict=True)
            outputs |= {key: case.outputs for key, case in cases if not case.error}
            advance(len(chunk))
    keys = sorted(outputs)
    sarcasm, sentiment = (
        np.concatenate([outputs[k][n] for k in keys]) for n in ("sarcasm", "sentiment")
    )
    arrays = {
        "keys": np.array(keys, np.uint32),
        "sarcasm": (sarcasm[:, 0] * _STEPS_A_LOG_ODDS).round().clip(-127, 127).astype(np.int8),
        "sentiment": (softmax(sentiment, axis=1) * 255).round().astype(np.uint8),
    }
    with atomic_file(file_of(pool)) as draft:
        metadata = {"format_version": str(FORMAT_VERSION), "teacher": stamp}
        safetensors.numpy.save_file(arrays, draft, metadata)
    file_of(pool).chmod(0o644)
    teachers_grades.cache_clear()
