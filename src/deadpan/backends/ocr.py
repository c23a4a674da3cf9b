"""Finds and reads the lines of text in a picture, with the networks in RapidOCR's wheel."""

from __future__ import annotations

from functools import cache
from math import sqrt
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from deadpan.backends.providers import has_cuda

if TYPE_CHECKING:
    from PIL.Image import Image

# A glance finds out whether there are words at all, for a tenth of the cost of a reading.
GLANCE_PIXELS, READING_PIXELS = 150_000, 800_000
_LONGEST_SIDE = 4000
_LEAST_CONFIDENCE = 0.7


class Box(NamedTuple):
    text: str
    left: float
    top: float
    right: float
    bottom: float


class Ocr:
    """Each picture takes one thread, and threads may share it."""

    def __init__(self, cuda_device: int | None = None) -> None:
        from rapidocr import RapidOCR

        shared = {
            "Global.log_level": "critical",
            "Global.use_cls": False,  # which turns upside-down lines; pictures come upright
            "Global.max_side_len": _LONGEST_SIDE,
            "Det.limit_type": "max",
            "Det.limit_side_len": _LONGEST_SIDE,
            "Rec.rec_batch_num": 1,  # a batch is padded to its longest line
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.use_cuda": cuda_device is not None,
            "EngineConfig.onnxruntime.cuda_ep_cfg.device_id": cuda_device or 0,
        }
        eager = {"Global.use_rec": False, "Det.thresh": 0.2, "Det.box_thresh": 0.3}
        self._glance: Any = RapidOCR(params=shared | eager)
        self._read: Any = RapidOCR(params=shared | {"Global.text_score": _LEAST_CONFIDENCE})

    def has_words(self, picture: Image) -> bool:
        return self._glance(_shrunk(picture, GLANCE_PIXELS)).boxes is not None

    def lines(self, picture: Image) -> list[Box]:
        found = self._read(_shrunk(picture, READING_PIXELS))
        if not getattr(found, "txts", None):
            return []
        return [
            Box(text.strip(), *corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())
            for text, corners in zip(found.txts, found.boxes, strict=True)
        ]


def _shrunk(picture: Image, pixels: int) -> np.ndarray:
    """In OpenCV's order of colours. By area, so that a tall screenshot stays legible."""
    scale = min(
        1, sqrt(pixels / (picture.width * picture.height)), _LONGEST_SIDE / max(picture.size)
    )
    width, height = (max(32, round(side * scale)) for side in picture.size)
    return np.asarray(picture.resize((width, height), reducing_gap=3))[..., ::-1].copy()


@cache
def open_ocr(device: str | None) -> Ocr:
    """It always runs in onnxruntime, so on a GPU only where that offers CUDA."""
    kind, _, index = (device or "").partition(":")
    return Ocr(int(index or 0) if kind == "cuda" and has_cuda() else None)
