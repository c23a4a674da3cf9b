"""Rebuild the bundled `post` detector. It is scored on no test data; `post_card.py` does that."""

import argparse
from pathlib import Path

import torch
from post_data import HERE, mix

from deadpan.config import Config
from deadpan.detector.storage import BUNDLED_FOLDER
from deadpan.training.configure import build_config
from deadpan.training.fit import fit


def build(config: Config, data: Path, output: Path) -> None:
    if torch.cpu.get_capabilities().get("avx512_bf16") and not torch.accelerator.is_available():
        config = config.changed({"train.precision": "bf16"})  # nearly twice as fast
    dataset = mix(data, config.seed)
    train, valid = dataset.splits["train"], dataset.splits["valid"]
    detector = fit(config, train, valid, source=dataset, finish=lambda done: done.save(output))
    print(output, detector.manifest.metrics)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, default=Path("../shared/data"))
parser.add_argument("--config", type=Path, default=HERE / "post.yaml")
parser.add_argument("-o", "--output", type=Path, default=BUNDLED_FOLDER / "post")
arguments = parser.parse_args()

student = build_config(config=arguments.config)
for folder in map(Path, student.train.teachers):
    if not folder.exists():
        build(
            build_config(config=HERE / "teachers" / f"{folder.name}.yaml"), arguments.data, folder
        )
build(student, arguments.data, arguments.output)
