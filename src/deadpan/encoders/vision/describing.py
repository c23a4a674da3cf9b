"""What a picture shows, in words: its regions, its adjective-noun pairs and a caption."""

from __future__ import annotations

from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from deadpan.config import EncoderConfig
from deadpan.config.presets import SIGLIP, SMALL_TEXT
from deadpan.data.normalise import normalise
from deadpan.encoders import pretrained
from deadpan.encoders.base import VECTORS, Arrays, Blueprint, Preparer
from deadpan.encoders.frozen import read_settings
from deadpan.encoders.text.lexicon import open_lexicon
from deadpan.encoders.text.parse import heads_of
from deadpan.encoders.vision.framing import Framing
from deadpan.io.media.source import content_hash
from deadpan.sample import Sample
from deadpan.store import downloads

if TYPE_CHECKING:
    from PIL.Image import Image

ADJECTIVES = (
    *("beautiful", "ugly", "happy", "sad", "angry", "cute", "funny", "boring", "clean", "dirty"),
    *("broken", "new", "old", "empty", "crowded", "delicious", "disgusting", "scary", "calm"),
    *("sunny", "gloomy", "tired", "proud", "plain"),
)
NOUNS = (
    *("man", "woman", "child", "crowd", "face", "dog", "cat", "animal", "food", "drink", "car"),
    *("road", "city", "building", "room", "sky", "weather", "snow", "beach", "landscape"),
    *("game", "screen", "sign", "cartoon"),
)
_MOST_REGIONS, _PAIRS, _CAPTION_WORDS = 10, 5, 20
_SURE = 0.5  # the least probability of a region
_DETECTED_SIDE, _DECODED_SIDE = 400, 512


class Describer(Preparer):
    def __init__(self, stream: str, config: EncoderConfig, folder: Path | None = None) -> None:
        revision = downloads.fetch(SMALL_TEXT, config.lexicon_revision).name
        config = config.model_copy(update={"lexicon_revision": revision})
        super().__init__(stream, pretrained.pin(config))
        self.lexicon = open_lexicon(SMALL_TEXT, revision)
        self._framing = cache(Framing.of)

    def identify(self, sample: Sample) -> str | None:
        return None if sample.image is None else content_hash(sample.image)

    def prepare(self, sample: Sample) -> Arrays:
        from deadpan.io.media.image import load_image

        assert sample.image is not None
        return {VECTORS: self.describe(load_image(sample.image, _DECODED_SIDE)).astype(np.float32)}

    def describe(self, picture: Image) -> np.ndarray:
        raise NotImplementedError

    def run(self, network: str, pixels: list[np.ndarray], *settings: Any) -> np.ndarray:
        """`network` is a class in `describers.py`, which imports torch and so is loaded on use."""

        def build(weights: Any) -> Any:
            from deadpan.encoders.vision import describers

            return getattr(describers, network)(*settings)

        rows = [{"pixels": each} for each in pixels]
        return np.stack(self.run_network(Blueprint(f"{self.stream} {network}", build), rows))

    def match(self, matcher: EncoderConfig, pictures: list[Image]) -> tuple[np.ndarray, np.ndarray]:
        """Each picture's features, and its fit with each adjective and then each noun."""
        framing = self._framing(matcher)
        phrases = [f"a photo of something {word}" for word in ADJECTIVES]
        phrases += [f"a photo of a {noun}" for noun in NOUNS]
        pixels = [framing.pixels(picture) for picture in pictures]
        found = self.run("Matcher", pixels, matcher, phrases)
        return found[:, : -len(phrases)], found[:, -len(phrases) :]


class RegionsPreparer(Describer):
    """A region is its name's meaning, its adjective's polarity, its box and its features."""

    def __init__(self, stream: str, config: EncoderConfig, folder: Path | None = None) -> None:
        name, revision = config.matcher or SIGLIP, config.matcher_revision
        matcher = EncoderConfig(kind="image", name=name, revision=revision, pooling="pooler")
        self._matcher = pretrained.pin(matcher)
        pinned = {"matcher": self._matcher.name, "matcher_revision": self._matcher.revision}
        super().__init__(stream, config.model_copy(update=pinned), folder)

    @cached_property
    def _names(self) -> dict[str, str]:
        return read_settings(self.config)["id2label"]

    @property
    def width(self) -> int:
        settings = pretrained.load("AutoConfig", pretrained.folder_of(self._matcher))
        look = getattr(settings, "projection_dim", None) or settings.vision_config.hidden_size
        return self.lexicon.width + 4 + look

    def describe(self, picture: Image) -> np.ndarray:
        boxes, names = self.regions(picture)
        size = np.tile(picture.size, 2)
        starts = np.minimum(np.floor(boxes * size)[:, :2], size[:2] - 1)
        corners = np.hstack([starts, np.maximum(np.ceil(boxes * size)[:, 2:], starts + 1)])
        looks, fits = self.match(self._matcher, [picture.crop(tuple(box)) for box in corners])
        adjectives = [ADJECTIVES[best] for best in fits[:, : len(ADJECTIVES)].argmax(axis=1)]
        meanings, feelings = self.lexicon.entries(names), self.lexicon.entries(adjectives)
        return np.hstack([meanings[:, :-1], feelings[:, -1:], boxes, looks])

    def regions(self, picture: Image) -> tuple[np.ndarray, list[str]]:
        """Boxes as shares of the picture's sides, and their names. With none, the whole is one."""
        from PIL import ImageOps

        side = self.config.image_size or _DETECTED_SIDE
        small = ImageOps.pad(picture, (side, side), centering=(0, 0))
        found = self.run("ObjectDetector", [np.asarray(small)], self.config)[0]
        found = found[np.argsort(-found[:, 4])[:_MOST_REGIONS]]
        if not len(found := found[found[:, 4] >= _SURE]):
            return np.array([[0, 0, 1, 1]]), ["picture"]
        boxes = found[:, :4] * max(picture.size) / np.tile(picture.size, 2)
        return boxes.clip(0, 1), [self._names[str(int(label))] for label in found[:, 5]]


class PairsPreparer(Describer):
    """A pair is the maximum of the meanings of its two words."""

    @property
    def width(self) -> int:
        return self.lexicon.width - 1

    def describe(self, picture: Image) -> np.ndarray:
        return np.stack([self.lexicon.entries(p).max(axis=0)[:-1] for p in self.pairs(picture)])

    def pairs(self, picture: Image) -> list[tuple[str, str]]:
        fits = self.match(self.config.model_copy(update={"pooling": "pooler"}), [picture])[1][0]
        together = np.add.outer(fits[: len(ADJECTIVES)], fits[len(ADJECTIVES) :]).ravel()
        every = list(product(ADJECTIVES, NOUNS))
        return [every[index] for index in np.argsort(-together)[:_PAIRS]]


class CaptionPreparer(Describer):
    """Each word of a caption is its meaning, and then the place of its head."""

    @property
    def width(self) -> int:
        return self.lexicon.width

    def describe(self, picture: Image) -> np.ndarray:
        words = normalise(self.caption(picture)).split()[:_CAPTION_WORDS] or ["picture"]
        return np.hstack([self.lexicon.entries(words)[:, :-1], heads_of(words)[:, None]])

    def caption(self, picture: Image) -> str:
        spelled = self.run("Captioner", [np.asarray(picture)], self.config)[0]
        return spelled.astype(np.uint8).tobytes().decode()
