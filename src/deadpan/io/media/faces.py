"""Finds faces, follows each through its shot, and picks the one that talks with the voice."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec
from itertools import groupby
from threading import get_ident
from typing import Any

import numpy as np
from PIL import Image

from deadpan.errors import DeadpanError

FPS = 12
RATE = 8000 * FPS // 10  # of the sound, so that a frame has a whole number of samples
_HEIGHT, _SMALLEST_FACE = 288, 36  # pixels
_DETECT_EVERY, _LOST_AFTER = 4, 2 * FPS  # frames
_CUT = 16  # the mean change in grey, of 255, between two shots
_SIDE, _MARGIN = 40, 12  # a face's flow is found at this size, with so much around it
_FEWEST_FRAMES, _FEWEST_DETECTIONS = 5, 2
_SPEECH_RANGE_DB = 18
_TALKING = 0.3  # percent of the face's height in a frame

Box = np.ndarray  # left, top, right, bottom


@dataclass
class Track:
    """One face through one shot. It has a box and a movement of the mouth for each frame."""

    shot: int
    first: int
    boxes: list[Box]
    movements: list[float] = field(default_factory=lambda: [0.0])
    detections: int = 1
    undetected: int = 0

    def follow(self, before: Image.Image, after: Image.Image) -> None:
        box = self.boxes[-1]
        flow = face_flow(before, after, box)
        shift = np.median(flow, axis=(0, 1)) * (box[2] - box[0])
        self.boxes.append(box + np.tile(shift, 2))
        self.movements.append(mouth_movement(flow))
        self.undetected += 1

    def talking(self, speaking: np.ndarray) -> float:
        """How much its mouth moves while the voice is heard, less some of that in the pauses."""
        movements = np.array(self.movements[1:])
        heard = speaking[self.first + 1 : self.first + len(self.movements)]
        if heard.sum() < _FEWEST_FRAMES - 1:
            return -np.inf
        in_pauses = movements[~heard].sum() / len(movements)
        return float(movements[heard].mean() - in_pauses / 2)


def face_flow(before: Image.Image, after: Image.Image, box: Box) -> np.ndarray:
    """[row, column, 2]: how far each point of the face moves right and down, in faces."""
    around = box + (box[2] - box[0]) * _MARGIN / _SIDE * np.array([-1, -1, 1, 1])
    size, inside = (_SIDE + 2 * _MARGIN,) * 2, slice(_MARGIN, -_MARGIN)
    crops = [
        np.asarray(frame.crop(tuple(around.round())).resize(size)) for frame in (before, after)
    ]
    flow = _opencv().calcOpticalFlowFarneback(*crops, None, 0.5, 2, 7, 3, 5, 1.1, 0)
    return flow[inside, inside] / _SIDE


def mouth_movement(flow: np.ndarray) -> float:
    """How far the lower lip moves against the nose, beyond what a nod or a step explains."""
    down = flow[:, _SIDE * 3 // 10 : _SIDE * 7 // 10, 1]
    eyes, nose, lip = (down[_SIDE * top // 20 :][: _SIDE // 6].mean() for top in (5, 11, 17))
    return 100 * float(abs(lip - nose - (nose - eyes)))


def speakers_face(frames: Iterable[Image.Image], sound: np.ndarray) -> np.ndarray:
    """A row for each frame that shows the speaker: its number, and the box as shares of the sides.

    `frames` come at `FPS` and `sound` at `RATE`. No row means that the speaker is off screen.
    """
    tracks, count, size = follow_faces(frames)
    speaking, rows = _speaking(sound, count), []
    for _, in_shot in groupby(tracks, lambda track: track.shot):
        taken: set[int] = set()
        for track in sorted(in_shot, key=lambda track: -track.talking(speaking)):
            numbers = range(track.first, track.first + len(track.boxes))
            if track.talking(speaking) > _TALKING and taken.isdisjoint(numbers):
                taken.update(numbers)
                rows += [
                    [n, *(box / (size * 2))] for n, box in zip(numbers, track.boxes, strict=True)
                ]
    return np.array(sorted(rows), np.float32).reshape(-1, 5)


def follow_faces(frames: Iterable[Image.Image]) -> tuple[list[Track], int, tuple[int, int]]:
    """The tracks in order of time, the count of frames, and the size that the boxes are in."""
    tracks: list[Track] = []
    live: list[Track] = []
    shot, since, number, size, previous = 0, 0, -1, (1, 1), None
    for number, picture in enumerate(frames):
        size = (max(round(picture.width * _HEIGHT / picture.height), 1), _HEIGHT)
        frame = picture.convert("L").resize(size, Image.Resampling.BILINEAR)
        if previous and np.abs(_outline(frame) - _outline(previous)).mean() > _CUT:
            shot, since, live = shot + 1, number, []
        live = [track for track in live if track.undetected < _LOST_AFTER]
        for track in live:
            track.follow(previous or frame, frame)
        previous = frame
        for box in detect_faces(frame) if (number - since) % _DETECT_EVERY == 0 else ():
            if not (known := next((t for t in live if _holds(t.boxes[-1], box)), None)):
                live.append(Track(shot, number, [box]))
                tracks.append(live[-1])
            elif known.undetected:
                known.boxes[-1] = (known.boxes[-1] + box) / 2
                known.detections, known.undetected = known.detections + 1, 0
    sure = (track for track in tracks if track.detections >= _FEWEST_DETECTIONS)
    return [track for track in sure if len(track.boxes) >= _FEWEST_FRAMES], number + 1, size


def detect_faces(frame: Image.Image) -> list[Box]:
    """From the front, and then in profile either way."""
    grey = _opencv().createCLAHE(2, (4, 4)).apply(np.asarray(frame))
    boxes = []
    for kind, mirrored in (
        ("frontalface_alt2", False),
        ("profileface", False),
        ("profileface", True),
    ):
        seen = np.ascontiguousarray(grey[:, ::-1]) if mirrored else grey
        found = _cascade(kind, get_ident()).detectMultiScale(seen, 1.2, 3, 0, (_SMALLEST_FACE,) * 2)
        for left, top, side, _ in found:
            start = frame.width - left - side if mirrored else left
            boxes.append(np.array([start, top, start + side, top + side], float))
    return boxes


@lru_cache(maxsize=16)
def _cascade(kind: str, thread: int) -> Any:
    """One for each thread, since it keeps the picture that it works on."""
    return _opencv().CascadeClassifier(f"{_opencv().data.haarcascades}haarcascade_{kind}.xml")


@cache
def _opencv() -> Any:
    if not find_spec("cv2") or not hasattr(cv2 := import_module("cv2"), "CascadeClassifier"):
        raise DeadpanError(
            'faces need OpenCV 4; in a clone of deadpan, run: pip install ".[faces]"'
        )
    return cv2


def _outline(frame: Image.Image) -> np.ndarray:
    return np.asarray(frame.resize((16, 9), Image.Resampling.BOX), float)


def _holds(box: Box, other: Box) -> bool:
    centre = (other[:2] + other[2:]) / 2
    return bool((box[:2] < centre).all() and (centre < box[2:]).all())


def _speaking(sound: np.ndarray, frames: int) -> np.ndarray:
    length = frames * (RATE // FPS)
    pieces = np.pad(sound[:length], (0, max(length - len(sound), 0))).reshape(frames, RATE // FPS)
    levels = 10 * np.log10(pieces.var(axis=1) + 1e-12)
    return levels > max(levels.max(initial=-120) - _SPEECH_RANGE_DB, -90)
