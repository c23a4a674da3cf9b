"""Gives a trained stage its tagger, its pooling and its calibration, all on validation data."""

import math
import random
from dataclasses import replace
from itertools import compress

import numpy as np
import torch
from scipy.special import expit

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
_PICTURES_SHARE = 0.25
_MOST_FLAGGED = 0.025  # of each plain corpus
_POOLED_ON = ("filatova", "iac")
_CAPTIONS_FROM, _DRAWS_OF_PHOTOS = ("isarcasm", "plain-tweets"), 5


def finished(bench: Bench, tagger: dict) -> Detector:
    """`bench` has the last stage. Each fit sees the detector as the earlier ones left it."""
    detector = bench.detector
    posts = (corpora.read(bench.data, "mmsd2", part) for part in ("train", "valid"))
    pictured = (bench.some([post for post in part if post.image]) for part in posts)
    fitted = fit_tagger(EncoderConfig(**tagger), *pictured, str, torch.device("cpu"))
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
    chances = np.array([row.target("sarcasm")[1] for row in rows])
    fitted = fit_calibration(bench.log_odds(rows), chances)
    plain = (bench.log_odds(bench.rows(name)) for name in (*corpora.PLAIN, corpora.PRAISE))
    spared = max(np.quantile(each, 1 - _MOST_FLAGGED, method="higher") for each in plain)
    offset = min(fitted.offset, -fitted.slope * spared)
    share = expit(fitted.slope * bench.log_odds(rows) + offset).mean()
    return Calibration(slope=fitted.slope, offset=offset, base_rate=round(share, 3))


def tagger_shift(bench: Bench, calibration: Calibration) -> float:
    """The least that keeps sincere tweets from being flagged more often beside an ordinary photo.

    It must hold for each of several draws of the photos, since one draw may be lucky.
    """
    frames, draw, needed = pictures.drama_frames(bench), random.Random(0), [0.0]
    boundary = -calibration.offset / calibration.slope
    for name in _CAPTIONS_FROM:
        rows = bench.rows(name)
        sincere = [not row.label for row in rows]
        texts, alone = [row.text for row in compress(rows, sincere)], bench.log_odds(rows)[sincere]
        for _ in range(_DRAWS_OF_PHOTOS):
            beside = bench.log_odds(pictures.captioned(draw.sample(frames, len(frames)), texts))
            allowed = min(np.sum(alone >= boundary), len(texts) - 1)
            needed.append(np.sort(beside)[-allowed - 1] - boundary)
    return math.floor(-100 * max(needed)) / 100
