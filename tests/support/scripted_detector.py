"""A detector whose log-odds can be worked out by hand, behind the real pipeline."""

import io
import threading

import numpy as np
from PIL import Image

from deadpan import Detector
from deadpan.backends.base import Backend
from deadpan.config import Config, EncoderConfig
from deadpan.encoders.base import TRUNCATED, Preparer
from deadpan.io.media.audio import load_audio, sound_of
from deadpan.io.media.image import load_image
from deadpan.io.media.source import content_hash
from deadpan.steps.calibration import Calibration
from deadpan.store.manifest import Manifest

WORTH = {"love": 3.0, "great": 1.0, "report": -2.0, "storm": 1.5, "beach": -0.5}
TOGETHER = 1.0  # added when there are both text and tags
WINDOW = 100  # words


class Scripted(Preparer):
    """Words add their WORTH, a wholly red picture 4, and each loud second 2."""

    def identify(self, sample):
        if self.stream in ("image", "audio"):
            source = sample.image if self.stream == "image" else sound_of(sample)
            return None if source is None else content_hash(source)
        turns = [turn.text for turn in sample.context]
        parts = {"text": [sample.text or ""], "tags": sample.tags, "context": turns}
        return " ".join(parts[self.stream]).lower().strip() or None

    def prepare(self, sample):
        if self.stream == "image":
            red = np.asarray(load_image(sample.image))[..., 0] > 200
            return {"worth": np.array([4 * red.mean()])}
        if self.stream == "audio":
            loud = np.abs(load_audio(sound_of(sample), 22050)) > 0.1
            return {"worth": np.array([2 * loud.sum() / 22050])}
        words = self.identify(sample).split()
        arrays = {"worth": np.array([WORTH.get(word.strip("!.,"), 0) for word in words[:WINDOW]])}
        return arrays | ({TRUNCATED: np.ones(1, bool)} if len(words) > WINDOW else {})


class ScriptedBackend(Backend):
    """It records its calls, waits while `running` is clear, and fails on a worth of -14."""

    fingerprint, run, save = "scripted", None, None

    def __init__(self, config):
        super().__init__(None)
        self.preparers = {name: Scripted(name, e) for name, e in config.streams.items()}
        self.calls = []
        self.running = threading.Event()
        self.running.set()

    def outputs(self, items, also=()):
        self.calls.append(items)
        assert self.running.wait(60)
        sums = np.array([sum(part["worth"].sum() for part in item.values()) for item in items])
        if -14 in sums:
            raise RuntimeError("a scripted fault")
        together = [TOGETHER * ({"text", "tags"} <= item.keys()) for item in items]
        return {"sarcasm": (sums + together)[:, None]}


def scripted_detector(threshold=None, base_rate=None, streams=None, **settings):
    streams = streams or ("text", "image", "tags", "audio", "context")
    encoders = dict.fromkeys(streams, EncoderConfig(kind="scripted"))
    config = Config(modalities=streams, encoders=encoders, **settings)
    calibration = Calibration().at_base_rate(base_rate or 0.5)
    steps = [*config.steps(), calibration.model_dump()]
    return Detector(
        Manifest(config=config, steps=steps, threshold=threshold), ScriptedBackend(config)
    )


def keeping_markup(detector):
    """Without the step that takes markup out of a text, so that it reaches the page."""
    return detector.changed(steps=[s for s in detector.manifest.steps if s["step"] != "own_words"])


def feeling_detector(threshold=None):
    """It serves English alone, needs a text, and finds every writer 70% negative, 10% positive."""
    detector = scripted_detector(threshold, streams=("text", "context"))
    sarcasm, turns = detector.backend.outputs, detector.backend.preparers["context"]
    turns.identify = lambda sample: Scripted.identify(turns, sample) if sample.text else None
    detector.backend.outputs = lambda items, also=(): (
        sarcasm(items) | {"sentiment": np.log([[0.7, 0.2, 0.1]] * len(items))}
    )
    return detector.changed(
        steps=[{"step": "language", "served": ["en"]}, *detector.manifest.steps]
    )


def red_corner():
    """A PNG that is black but for its top right sixteenth."""
    picture, file = Image.new("RGB", (80, 40)), io.BytesIO()
    picture.paste((255, 0, 0), (60, 0, 80, 10))
    picture.save(file, "PNG")
    return file.getvalue()


def sigmoid(log_odds):
    return 1 / (1 + np.exp(-log_odds))
