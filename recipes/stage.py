"""Train one stage of a bundled text detector, or a variant of one. It resumes."""

import argparse
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from deadpan.cli.options import pairs
from deadpan.config import merge, parse_value, read_config_file
from deadpan.training.configure import build_config
from deadpan.training.fit import fit
from recipes.mixes import mix

STAGES = Path(__file__).parent / "stages"


def build(name: str, data: Path, output: Path, changes: Mapping[str, Any]) -> None:
    settings = merge(read_config_file(STAGES / f"{name}.yaml"), changes)
    rows = {source: count for source, count in settings.pop("rows").items() if count}
    shares = {
        key: settings.pop(key) for key in ("after_plain_words", "with_tags") if key in settings
    }
    if torch.cpu.get_capabilities().get("avx512_bf16") and not torch.accelerator.is_available():
        settings = merge(settings, {"train.precision": "bf16"})  # twice as fast
    config = build_config(config=settings)
    dataset = mix(data, rows, config.seed, config.passages, **shares)
    train, valid = dataset.splits["train"], dataset.splits["valid"]
    detector = fit(config, train, valid, source=dataset, finish=lambda done: done.save(output))
    print(output, detector.manifest.metrics)


def show_progress() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("deadpan").setLevel(logging.INFO)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=sorted(file.stem for file in STAGES.glob("*.yaml")))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("-o", "--output", type=Path)
    arguments = parser.parse_args()
    show_progress()
    changes = {key: parse_value(value) for key, value in pairs(arguments.set, "--set").items()}
    output = arguments.output or Path("build", arguments.stage)
    build(arguments.stage, arguments.data, output, changes)


if __name__ == "__main__":
    main()
