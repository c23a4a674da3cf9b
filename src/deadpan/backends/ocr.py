"""Finds and reads the lines of text in a picture, with the networks in RapidOCR's wheel."""

from __future__ import annotations

from functools import cache
from math import sqrt
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from deadpan.backends.providers import has_cuda

if TYPE_CHECKING:
    from PIL.Image import Image

# A glance finds large letters. Smaller ones get a second look, at the size that they need.
_GLANCE_PIXELS, _MOST_PIXELS, _LONGEST_SIDE = 150_000, 800_000, 4000
_LEAST_HEIGHT, _NEEDED_HEIGHT = 12, 18  # of a line, in the pixels that the finder is given
_SMALL_LINES = 0.3  # the share of the writing that may be smaller than that
_MOST_UNREAD = 0.2  # of the area found; a glance runs small lines together into blots
_LINE_HEIGHT = 48  # the reader's input
_SHORTEST_LINE = 1.2  # in its own heights; less holds no word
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
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Det.limit_type": "max",
            "Det.limit_side_len": _LONGEST_SIDE,
            "Rec.rec_img_shape": [3, _LINE_HEIGHT, _LINE_HEIGHT],  # so that no line is padded
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.use_cuda": cuda_device is not None,
            "EngineConfig.onnxruntime.cuda_ep_cfg.device_id": cuda_device or 0,
        }
        # It saves a fifth of the time, but would keep all that a close look once needed.
        reusing = {"EngineConfig.onnxruntime.enable_cpu_mem_arena": True}
        finding = shared | {"Global.use_rec": False}
        eager = {"Det.thresh": 0.2, "Det.box_thresh": 0.3}
        self._glance: Any = RapidOCR(params=finding | reusing | eager)
        self._look: Any = RapidOCR(params=finding)
        self._reader: Any = RapidOCR(params=shared | reusing | {"Global.use_det": False})

    def lines(self, picture: Image) -> list[Box]:
        scale, closest = (_scale(picture, pixels) for pixels in (_GLANCE_PIXELS, _MOST_PIXELS))
        if not len(found := _find(self._glance, picture, scale)):
            return []
        widths, heights = _sides(found)
        small = np.quantile(heights, _SMALL_LINES, weights=widths, method="inverted_cdf")
        if small * scale >= _LEAST_HEIGHT or scale == closest:
            lines = [self._read(picture, corners) for corners in found]
            unread = np.average([line is None for line in lines], weights=widths * heights)
            if unread <= _MOST_UNREAD or scale == closest:
                return list(filter(None, lines))
        closer = _NEEDED_HEIGHT / min(small, _LEAST_HEIGHT / scale)
        found = _find(self._look, picture, min(closer, closest))
        return list(filter(None, (self._read(picture, corners) for corners in found)))

    def _read(self, picture: Image, corners: np.ndarray) -> Box | None:
        from PIL.Image import Resampling, Transform

        width, height = (max(1, round(float(side))) for side in _sides(corners))
        if width < _SHORTEST_LINE * height:
            return None
        anticlockwise = corners[[0, 3, 2, 1]].ravel().tolist()
        line = picture.transform(
            (width, height), Transform.QUAD, anticlockwise, Resampling.BILINEAR
        )
        size = round(_LINE_HEIGHT * width / height), _LINE_HEIGHT
        read = self._reader(_blue_first(line.resize(size)))
        if not getattr(read, "txts", None) or read.scores[0] < _LEAST_CONFIDENCE:
            return None
        edges = *corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()
        return Box(text, *edges) if (text := read.txts[0].strip()) else None


def _scale(picture: Image, pixels: int) -> float:
    """By area, so that a tall screenshot stays legible."""
    area = picture.width * picture.height
    return min(1, sqrt(pixels / area), _LONGEST_SIDE / max(picture.size))


def _find(finder: Any, picture: Image, scale: float) -> np.ndarray:
    """The four corners of each line in `picture`, clockwise from the top left."""
    width, height = (32 * max(1, round(side * scale / 32)) for side in picture.size)
    boxes = finder(_blue_first(picture.resize((width, height), reducing_gap=3))).boxes
    found = np.zeros((0, 4, 2)) if boxes is None else np.asarray(boxes, float)
    return found * np.divide(picture.size, (width, height))


def _sides(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The widths and the heights."""
    top, left = (corners[..., other, :] - corners[..., 0, :] for other in (1, 3))
    return np.linalg.norm(top, axis=-1), np.linalg.norm(left, axis=-1)


def _blue_first(picture: Image) -> np.ndarray:
    """In OpenCV's order of colours."""
    return np.asarray(picture)[..., ::-1].copy()


@cache
def open_ocr(device: str | None) -> Ocr:
    """It always runs in onnxruntime, so on a GPU only where that offers CUDA."""
    kind, _, index = (device or "").partition(":")
    return Ocr(int(index or 0) if kind == "cuda" and has_cuda() else None)
