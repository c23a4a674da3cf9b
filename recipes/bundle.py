"""Rebuild the bundled `post` or `post-large`. It scores no test data; `recipes.card` does."""

import argparse
import math
import random
import shutil
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from scipy.special import logit

from deadpan import Detector, Sample
from deadpan.config import EncoderConfig, PassageConfig, read_config_file
from deadpan.detector import seen
from deadpan.detector.calibration import Calibration, fit_calibration, fit_logistic
from deadpan.detector.passages import breadth, parts_of
from deadpan.detector.storage import BUNDLED_FOLDER
from deadpan.export import export
from deadpan.files import atomic_folder
from deadpan.runtime import probe
from deadpan.runtime.torch_engine import WEIGHTS, in_half_precision, read_weights
from deadpan.training.tagging import fit_tagger
from recipes import corpora, measures, mixes, scoreboard, stage

# For each detector: its last stage, and the share of plain validation tweets that it may flag.
# `post` mistakes praise for sarcasm more readily, and so is held to less.
SHIPPED = {"post": ("small-taught", 0.04), "post-large": ("large-mean", 0.05)}
# Stages that are the mean of the weights of others, the last of which gives the config.
MEANS = {"small-mean": ("small-fine", "small-mixed"), "large-mean": ("large-fine", "large-last")}
_INT8 = "-int8"  # after a stage's name, its export: a teacher answers twice as fast so
_TAGGER = EncoderConfig(
    kind="image", name="facebook/dinov2-small", image_size=112, pooling="cls_mean"
)
_PICTURES_SHARE = 0.25
_CALIBRATED_ON = ("figlang-reddit", "sarc", "iac", "csc", "epic", "isarcasm", "mmsd2")
_POOLED_ON = ("filatova", "iac")
_CAPTIONS_FROM, _DRAWS_OF_PHOTOS = ("isarcasm", "plain-tweets"), 5
_CALIBRATION_ROWS, _ROWS_FOR_SCALES, _PICTURES_FOR_SCALES = 500, 40, 60


def trained(name: str, data: Path) -> Path:
    """The folder of a stage, which is run first if need be, after those that it needs."""
    folder = Path("build", name)
    if folder.exists():
        return folder
    if name in MEANS:
        average([trained(part, data) for part in MEANS[name]], folder)
    elif name.endswith(_INT8):
        texts = [row for row in typical_input(data) if not row.image]
        export(Detector.load(trained(name.removesuffix(_INT8), data)), folder, "int8", texts)
    else:
        settings = read_config_file(stage.STAGES / f"{name}.yaml")
        for earlier in filter(
            None, [settings.get("start_from"), *settings["train"].get("teachers", ())]
        ):
            trained(Path(earlier).name, data)
        stage.build(name, data, folder, {})
    return folder


def average(folders: Sequence[Path], output: Path) -> None:
    """Stages that began from one network stay close enough for their mean to be one too."""
    stages = list(map(read_weights, folders))
    mean = {name: sum(weights[name] for weights in stages) / len(stages) for name in stages[0]}
    mean = {name: in_half_precision(each) for name, each in mean.items()}
    with atomic_folder(output, WEIGHTS) as draft:
        stale = shutil.ignore_patterns(probe.FILE, seen.FILE)
        shutil.copytree(folders[-1], draft, ignore=stale, dirs_exist_ok=True)
        safetensors.torch.save_file(mean, draft / WEIGHTS)


def calibrated(detector: Detector, data: Path) -> Calibration:
    """Each corpus is given its own share of sarcasm, so the fit is of the evidence alone."""
    parts = (scoreboard.rows_of(data, name, "valid", _CALIBRATION_ROWS) for name in _CALIBRATED_ON)
    results = [scoreboard.judge(detector, rows) for rows in parts]
    margins = margins_behind(np.concatenate([r.probabilities for r in results]), detector)
    priors = np.concatenate([np.full(len(r.labels), logit(r.labels.mean())) for r in results])
    labels = np.concatenate([result.labels for result in results])
    return fit_calibration(margins, labels, priors=priors)


def highest_base_rate(detector: Detector, data: Path, even: Calibration, flagged: float) -> float:
    """The highest share of sarcasm that it may assume, and flag only that share of plain tweets."""
    result = scoreboard.judge(detector, scoreboard.rows_of(data, "plain-tweets", "valid"))
    at_even_odds = even.probabilities(margins_behind(result.probabilities, detector))
    spared = np.quantile(at_even_odds, 1 - flagged, method="higher")
    return math.floor(100 * (1 - spared)) / 100


def pooling(detector: Detector, data: Path, calibration: Calibration) -> PassageConfig:
    """What the passages of a long text add to each other, fitted on long texts.

    They are given their own share of sarcasm, so that their length earns nothing.
    """
    features, labels, known = [], [], []
    for name in _POOLED_ON:
        rows = scoreboard.rows_of(data, name, "valid")
        breadths = np.array([breadth(parts_of(row, detector.config, bool)) for row in rows])
        result = scoreboard.judge(detector, list(compress(rows, breadths)))
        margins = margins_behind(result.probabilities, detector)
        added = np.column_stack([margins, np.ones_like(margins)]) * breadths[breadths > 0, None]
        features.append(calibration.slope * added)
        labels.append(result.labels)
        known.append(logit(calibration.at_base_rate(result.labels.mean()).probabilities(margins)))
    gain, shift = fit_logistic(*map(np.concatenate, (features, labels, known))).tolist()
    return PassageConfig(gain=round(gain, 2), shift=round(shift, 2))


def tagger_shift(detector: Detector, data: Path) -> float:
    """The least that keeps sincere tweets from being flagged more often beside an ordinary photo.

    It must hold for each of several draws of the photos, since one draw may be lucky.
    """
    frames, draw, needed = measures.drama_frames(detector, data), random.Random(0), [0.0]
    boundary = margins_behind(np.array(0.5), detector)
    for name in _CAPTIONS_FROM:
        texts = [row.text for row in scoreboard.rows_of(data, name, "valid") if not row.label]
        flagged = np.sum(measures.probabilities(detector, texts) >= 0.5)
        for _ in range(_DRAWS_OF_PHOTOS):
            posts = measures.captioned(draw.sample(frames, len(frames)), texts)
            margins = margins_behind(measures.probabilities(detector, posts), detector)
            needed.append(np.sort(margins)[-flagged - 1] - boundary)
    return math.floor(-100 * max(needed)) / 100


def margins_behind(probabilities: np.ndarray, detector: Detector) -> np.ndarray:
    return (logit(probabilities) - detector.calibration.offset) / detector.calibration.slope


def finished(name: str, data: Path) -> Detector:
    """With its calibration and a tagger, in torch."""
    last, flagged = SHIPPED[name]
    detector = Detector.load(trained(last, data))
    detector.seen = {}  # the rows of the last stage alone would mislead `evaluate`
    posts = (mixes.training_rows(data, "mmsd2"), corpora.read(data, "mmsd2", "valid"))
    tagger = fit_tagger(_TAGGER, *posts, str, torch.device("cpu"))
    parts = {"tagger": tagger.config, "picture_text": _PICTURES_SHARE, "start_from": None}
    calibration = calibrated(detector, data)
    parts["passages"] = pooling(detector, data, calibration)
    config = detector.config.model_copy(update=parts)
    changes = {"config": config, "tag_words": tagger.words, "metrics": {"tagger": tagger.metrics}}
    changes["calibration"] = calibration.at_base_rate(
        highest_base_rate(detector, data, calibration, flagged)
    )
    detector.manifest = detector.manifest.model_copy(update=changes)
    detector.engine.weights |= tagger.weights
    detector = Detector.load(detector.save(Path("build", name)))
    config = config.model_copy(update={"tagger_shift": tagger_shift(detector, data)})
    detector.manifest = detector.manifest.model_copy(update={"config": config})
    return Detector.load(detector.save(Path("build", name)))


def typical_input(data: Path) -> list[Sample]:
    names = (*_CALIBRATED_ON, "ghosh", "plain-email", corpora.PRAISE)
    texts = [
        row for name in names for row in scoreboard.rows_of(data, name, "train", _ROWS_FOR_SCALES)
    ]
    pictured = [post for post in corpora.read(data, "mmsd2", "train") if post.image]
    draw = random.Random(0)
    rows = texts + draw.sample(pictured, _PICTURES_FOR_SCALES)
    return draw.sample(rows, len(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=SHIPPED)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("-o", "--output", type=Path)
    asked = parser.parse_args()
    stage.show_progress()
    detector, output = finished(asked.name, asked.data), asked.output or BUNDLED_FOLDER / asked.name
    if asked.name == "post":
        print(export(detector, output, "int8", typical_input(asked.data), keep_original=True))
    else:
        detector.save(output)


if __name__ == "__main__":
    main()
