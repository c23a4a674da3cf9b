"""Gives a trained stage its tagger, its pooling and its calibration, all on validation data."""

import math
import random
from collections import Counter
from dataclasses import replace
from itertools import compress

import numpy as np
import torch
from scipy.special import expit, logit

from deadpan import Detector
from deadpan.config import EncoderConfig, PassageConfig
from deadpan.steps.calibration import Calibration, fit_calibration, fit_logistic
from deadpan.training.tagging import fit_tagger
from recipes import corpora, pools
from recipes.measures import pictures
from recipes.measures.bench import Bench
from recipes.measures.customers import customer_rows

TAGGER = {
    "kind": "image",
    "name": "facebook/dinov2-small",
    "image_size": 112,
    "pooling": "cls_mean",
}
_TAG_WORDS = 400  # rarer ones are hardly ever among the five best, and take room
_PICTURES_SHARE = 0.25
_BASE_RATE = 0.05  # an assumption; at it, the verdicts on customers' text have about their best F1
_MOST_FLAGGED = 0.03  # of each plain corpus
_POOLED_ON = ("filatova", "iac")
_CAPTIONS_FROM, _DRAWS_OF_PHOTOS = ("isarcasm", "plain-tweets"), 10


def finished(bench: Bench, tagger: dict) -> Detector:
    """`bench` has the last stage. Each fit sees the detector as the earlier ones left it."""
    detector = bench.detector
    posts = (corpora.read(bench.data, "mmsd2", part) for part in ("train", "valid"))
    train, valid = (bench.some([post for post in part if post.image]) for part in posts)
    common = dict(Counter(tag for post in train for tag in post.tags).most_common(_TAG_WORDS))
    train = [post.replace(tags=[tag for tag in post.tags if tag in common]) for post in train]
    fitted = fit_tagger(EncoderConfig(**tagger), train, valid, str, torch.device("cpu"))
    detector.backend.weights |= fitted.weights
    settings = {
        "tagger": fitted.config,
        "picture_text": _PICTURES_SHARE,
        "passages": PassageConfig(**pools.PASSAGES.model_dump(exclude={"step"})),
        "start_from": None,
    }

    def now(calibration: Calibration) -> Bench:
        config = detector.config.model_copy(update=settings)
        steps = [*config.steps(fitted.words), calibration.model_dump()]
        metrics = {"tagger": fitted.metrics}
        return replace(
            bench, detector=detector.changed(config=config, steps=steps, metrics=metrics)
        )

    settings["passages"] = settings["passages"].model_copy(update=pooling(now(Calibration())))
    calibration = calibrated(now(Calibration()))
    settings["tagger_shift"] = tagger_shift(now(Calibration()), calibration)
    return now(calibration).detector


def pooling(bench: Bench) -> dict[str, float]:
    """What the passages of a long text add to each other, fitted on long texts.

    Each corpus has an offset of its own, so that length earns nothing by telling the corpus.
    """
    features, labels, starts = [], [], []
    for place, name in enumerate(_POOLED_ON):
        rows = bench.rows(name)
        breadths = np.array([1 - 1 / len(pools.PASSAGES.split(row.text)) for row in rows])
        log_odds = bench.log_odds(rows)
        own = np.eye(len(_POOLED_ON))[[place] * len(rows)]
        features.append(np.column_stack([breadths * log_odds, breadths, own]))
        labels.append([row.label for row in rows])
        starts.append(log_odds)
    gain, shift, *_ = fit_logistic(*map(np.concatenate, (features, labels, starts))).tolist()
    return {"gain": round(max(gain, 0), 2), "shift": round(shift, 2)}


def calibrated(bench: Bench) -> Calibration:
    """For customers' text, where a few percent are sarcastic; lower, if plain text needs that."""
    rows = customer_rows(bench)
    labels = np.array([row.label for row in rows])
    fitted = fit_calibration(bench.log_odds(rows), labels).at_base_rate(_BASE_RATE)
    plain = (bench.log_odds(bench.rows(name)) for name in (*corpora.PLAIN, corpora.PRAISE))
    spared = max(np.quantile(each, 1 - _MOST_FLAGGED, method="higher") for each in plain)
    too_high = max(fitted.slope * spared + fitted.offset, 0)
    return fitted.at_base_rate(math.floor(1000 * expit(logit(_BASE_RATE) - too_high) + 1e-6) / 1000)


def tagger_shift(bench: Bench, calibration: Calibration) -> float:
    """The least that keeps sincere tweets from being flagged more often beside an ordinary photo.

    Each tweet gets several photos, since one draw of them may be lucky.
    """
    frames, draw, needed = pictures.drama_frames(bench), random.Random(0), [0.0]
    boundary = -calibration.offset / calibration.slope
    for name in _CAPTIONS_FROM:
        rows = bench.rows(name)
        sincere = [not row.label for row in rows]
        texts, alone = [row.text for row in compress(rows, sincere)], bench.log_odds(rows)[sincere]
        posts = [draw.choice(frames).replace(text=text) for text in texts * _DRAWS_OF_PHOTOS]
        allowed = min(np.sum(alone >= boundary) * _DRAWS_OF_PHOTOS, len(posts) - 1)
        needed.append(np.sort(bench.log_odds(posts))[-allowed - 1] - boundary)
    return math.floor(-100 * max(needed)) / 100
