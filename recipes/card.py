"""Measure `post` or `post-large`. On the test parts, which are for the shipped detectors alone,
this also writes the card."""

import argparse
import json
from pathlib import Path

from jinja2 import StrictUndefined, Template

from deadpan import Detector
from deadpan.detector.storage import CARD, locate, original_of
from deadpan.files import write_text
from recipes.corpora import HERE, KEPT_OUT
from recipes.measures import measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--part", choices=["valid", "test"], default="valid")
    asked = parser.parse_args()
    detector, large = Detector.load(asked.model), asked.model == "post-large"
    figures = measure(detector, asked.data, asked.part, Detector.load() if large else None)
    print(json.dumps(figures, indent=1))
    if asked.part == "test":
        source = (HERE / "post_card.md.jinja").read_text(encoding="utf-8")
        card = Template(source, undefined=StrictUndefined, trim_blocks=True).render(
            **figures, name=asked.model, large=large, kept_out=KEPT_OUT
        )
        for folder in {locate(asked.model), original_of(locate(asked.model))}:
            write_text(folder / CARD, card)


if __name__ == "__main__":
    main()
