"""What the frozen pretrained encoders of speech and video share."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
from deadpan.encoders.base import check_pooling
from deadpan.errors import InputError


def pin_frozen(stream: str, config: EncoderConfig, default_name: str) -> EncoderConfig:
    """Check the settings of an encoder that cannot be tuned, and pin its model."""
    if config.tune != "none":
        raise InputError(f"setting encoders.{stream}.tune: this encoder stays frozen; use none")
    check_pooling(stream, config, "none", "mean", "statistics")
    return pretrained.pin(config.model_copy(update={"name": config.name or default_name}))


def read_settings(config: EncoderConfig) -> dict[str, Any]:
    """The model's own config, without the seconds that importing transformers takes."""
    path = pretrained.folder_of(config) / "config.json"
    return json.loads(path.read_bytes()) if path.is_file() else {}


def pool(blocks: Iterable[np.ndarray], pooling: str) -> np.ndarray:
    """Blocks of vectors as one sequence, their mean, or their mean joined to their deviation."""
    if pooling == "none":
        return np.concatenate(list(blocks))
    count, total, squares = 0, np.zeros(1), np.zeros(1)
    for block in blocks:
        count += len(block)
        total = total + block.sum(axis=0, dtype=np.float64)
        squares = squares + np.square(block, dtype=np.float64).sum(axis=0)
    mean = total / count
    deviation = np.sqrt(np.maximum(squares / count - mean**2, 0))
    return (mean if pooling == "mean" else np.concatenate([mean, deviation]))[None]


def pooled_width(width: int, pooling: str) -> int:
    return 2 * width if pooling == "statistics" else width
