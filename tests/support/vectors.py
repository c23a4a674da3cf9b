"""Made-up feature vectors for the fitted models."""

import numpy as np
import torch

from deadpan.encoders.network import Stream
from deadpan.models.base import Targets


def features(absent=(), **arrays):
    streams = {name: Stream.single(torch.tensor(a).float()) for name, a in arrays.items()}
    for name in absent:
        streams[name] = Stream(*(torch.zeros_like(part) for part in streams[name]))
    return streams


def targets(labels, groups=None, speakers=None):
    zeros = np.zeros(len(labels), dtype=int)
    parts = (labels, zeros if groups is None else groups, zeros if speakers is None else speakers)
    return Targets(*(torch.tensor(part).long() for part in parts))


def fitted(architecture, arrays, labels, groups=None, speakers=None, **options):
    widths = {name: array.shape[1] for name, array in arrays.items()}
    model = architecture(widths, architecture.Options.parse(options))
    model.held_out = model.fit(features(**arrays), targets(labels, groups, speakers), seed=0)
    return model


def margins(model, absent=(), **arrays):
    logits = model(features(absent, **arrays)).logits
    return (logits[:, 1] - logits[:, 0]).numpy()


def two_views(count, seed=0):
    """Scripted labels that show a little in each of two streams of very different scale."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 2
    text = random.normal(size=(count, 6)) + labels[:, None] * 0.6
    audio = (random.normal(size=(count, 4)) + labels[:, None] * 0.6) * [1, 10, 100, 1] + 500
    return {"text": text.astype("float32"), "audio": audio.astype("float32")}, labels
