"""Fits the tagger on the samples that have both a picture and tags."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import MultiLabelBinarizer

from deadpan.backends.inputs import Frozen, Inputs
from deadpan.backends.modules import encode_each
from deadpan.backends.weights import read_weights
from deadpan.config import Config, EncoderConfig
from deadpan.encoders.base import VECTORS
from deadpan.encoders.vision.image import ImagePreparer
from deadpan.errors import InputError
from deadpan.evaluation.metrics import Metrics
from deadpan.sample import Sample
from deadpan.steps.tags import TAGGER, TAGS_PER_PICTURE, best_tags
from deadpan.training.configure import trainable
from deadpan.training.examples import Examples

_PENALTIES = np.logspace(0, 5, 11)


@dataclass(frozen=True)
class FittedTagger:
    config: EncoderConfig
    words: list[str]
    weights: dict[str, torch.Tensor]
    metrics: Metrics


def fit_tagger(
    config: EncoderConfig,
    train: Sequence[Sample],
    valid: Sequence[Sample],
    locate: Callable[[Sample], str],
    device: torch.device,
) -> FittedTagger:
    """A ridge regression, whose penalty is chosen by leave-one-out error on `train`."""
    train, valid = ([s for s in part if s.tags and s.has("image")] for part in (train, valid))
    if len(train) < 2:
        raise InputError("a tagger needs training samples with both a picture and tags")
    if config.kind != "image" or config.tune != "none":
        raise InputError("setting tagger: it takes a frozen encoder of the kind image")
    preparer = ImagePreparer(TAGGER, config)
    encode = partial(encode_each, preparer.build_encoder().to(device))
    inputs = Inputs({"tagger": preparer}, {"tagger": Frozen(preparer.signature(), encode)})

    def features(samples: Sequence[Sample]) -> np.ndarray:
        examples = Examples(samples, inputs, locate)
        items = (item for rows in examples.chunks() for item in examples.items(rows))
        return np.array([item["tagger"][VECTORS].mean(axis=0) for item in items], dtype=float)

    binariser = MultiLabelBinarizer()
    targets = binariser.fit_transform([sample.tags for sample in train])
    words, vectors = [str(word) for word in binariser.classes_], features(train)
    spread = vectors.std(axis=0) + 1e-6
    ridge = RidgeCV(alphas=_PENALTIES).fit(vectors / spread, targets)
    weight = torch.tensor(ridge.coef_.reshape(len(words), -1) / spread).half().float()
    bias = torch.tensor(ridge.intercept_).reshape(-1).half().float()

    metrics: Metrics = {"training_pictures": len(train), "validation_pictures": len(valid)}
    if valid:
        best = best_tags(features(valid) @ weight.numpy().T + bias.numpy())
        counts = Counter(tag for sample in train for tag in sample.tags)
        common = [tag for tag, _ in counts.most_common(TAGS_PER_PICTURE)]
        metrics["precision_at_5"] = _precision([[words[i] for i in row] for row in best], valid)
        metrics["most_common_precision_at_5"] = _precision([common] * len(valid), valid)
    return FittedTagger(
        preparer.config,
        words,
        {f"{TAGGER}.weight": weight.contiguous(), f"{TAGGER}.bias": bias},
        metrics,
    )


def inherit_tagger(config: Config) -> FittedTagger | None:
    """That of the detector which `config` starts from, unless it asks for another."""
    if not config.start_from or not config.tagger:
        return None
    folder, origin = trainable(config.start_from)
    if (step := origin.step("tags")) is None or step["encoder"] != config.tagger.model_dump():
        return None
    weights = {k: value for k, value in read_weights(folder).items() if k.startswith(f"{TAGGER}.")}
    return FittedTagger(config.tagger, step["words"], weights, origin.metrics["tagger"])


def _precision(guesses: Sequence[Sequence[str]], samples: Sequence[Sample]) -> float:
    hits = sum(len({*tags} & {*s.tags}) for tags, s in zip(guesses, samples, strict=True))
    return hits / (TAGS_PER_PICTURE * len(samples))
