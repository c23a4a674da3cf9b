"""Rebuild the bundled `post` or `post-large`. It scores no test data; `recipes.card` does."""

import argparse
import random
import shutil
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from scipy.special import logit

from deadpan import Detector, Sample
from deadpan.config import EncoderConfig, read_config_file
from deadpan.detector import seen
from deadpan.detector.calibration import Calibration, fit_calibration
from deadpan.detector.storage import BUNDLED_FOLDER
from deadpan.export import export
from deadpan.runtime import probe
from deadpan.runtime.torch_engine import WEIGHTS, read_weights
from deadpan.training.tagging import fit_tagger
from recipes import corpora, mixes, scoreboard, stage

# For each detector: the stages whose weights are averaged, each with its share, the last of which
# gives the config; and the share of sarcasm that its probabilities assume.
SHIPPED = {
    "post": ({"small-fine": 0.5, "small-mixed": 0.5}, 0.3),
    "post-large": ({"large-fine": 1.0}, 0.3),
}
_TAGGER = EncoderConfig(
    kind="image", name="facebook/dinov2-small", image_size=112, pooling="cls_mean"
)
_PICTURES_SHARE = 0.25
_SMALL = 4096  # weights; larger tensors are stored in half precision
_CALIBRATED_ON = ("figlang-reddit", "sarc", "iac", "csc", "epic", "isarcasm", "mmsd2")
_CALIBRATION_ROWS, _ROWS_FOR_SCALES, _PICTURES_FOR_SCALES = 500, 40, 60


def trained(name: str, data: Path) -> Path:
    """The folder of a stage, which is run first if need be, after the one that it starts from."""
    folder = Path("build", name)
    if not folder.exists():
        if earlier := read_config_file(stage.STAGES / f"{name}.yaml").get("start_from"):
            trained(Path(earlier).name, data)
        stage.build(name, data, folder, {})
    return folder


def averaged(shares: Mapping[str, float], data: Path, output: Path) -> Path:
    """Stages that began from one network stay close enough for their mean to be one too."""
    folders = [trained(name, data) for name in shares]
    shutil.copytree(folders[-1], output, dirs_exist_ok=True)
    for stale in (probe.FILE, seen.FILE):
        (output / stale).unlink(missing_ok=True)
    stages = list(zip(map(read_weights, folders), shares.values(), strict=True))
    mean = {name: sum(share * weights[name] for weights, share in stages) for name in stages[0][0]}
    halved = {
        name: value.half() if value.numel() > _SMALL else value for name, value in mean.items()
    }
    safetensors.torch.save_file(halved, output / WEIGHTS)
    return output


def calibrated(detector: Detector, data: Path, base_rate: float) -> Calibration:
    """Each corpus is given its own share of sarcasm, so the fit is of the evidence alone."""
    parts = (scoreboard.rows_of(data, name, "valid", _CALIBRATION_ROWS) for name in _CALIBRATED_ON)
    results = [scoreboard.judge(detector, rows) for rows in parts]
    before = detector.calibration
    margins = (
        logit(np.concatenate([r.probabilities for r in results])) - before.offset
    ) / before.slope
    priors = np.concatenate([np.full(len(r.labels), logit(r.labels.mean())) for r in results])
    labels = np.concatenate([result.labels for result in results])
    return fit_calibration(margins, labels, priors=priors).at_base_rate(base_rate)


def finished(name: str, data: Path) -> Detector:
    """With its calibration and a tagger, in torch."""
    shares, base_rate = SHIPPED[name]
    detector = Detector.load(averaged(shares, data, Path("build", f"{name}-averaged")))
    posts = (mixes.training_rows(data, "mmsd2"), corpora.read(data, "mmsd2", "valid"))
    tagger = fit_tagger(_TAGGER, *posts, str, torch.device("cpu"))
    parts = {"tagger": tagger.config, "picture_text": _PICTURES_SHARE, "start_from": None}
    config = detector.config.model_copy(update=parts)
    changes = {"config": config, "tag_words": tagger.words, "metrics": {"tagger": tagger.metrics}}
    changes["calibration"] = calibrated(detector, data, base_rate)
    detector.manifest = detector.manifest.model_copy(update=changes)
    detector.engine.weights |= tagger.weights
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
