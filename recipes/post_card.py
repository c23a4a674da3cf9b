"""Measure the `post` detector. On the test split, which is for the shipped model alone, this
also writes its card."""

import argparse
import json
from pathlib import Path

from jinja2 import StrictUndefined, Template
from post_data import HERE
from post_measures import measure

from deadpan import Detector
from deadpan.detector.storage import CARD, locate
from deadpan.files import write_text

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, default=Path("../shared/data"))
parser.add_argument("--model", default="post")
parser.add_argument("--split", choices=["valid", "test"], default="valid")
arguments = parser.parse_args()

detector = Detector.load(arguments.model)
figures = measure(detector, arguments.data, arguments.split)
print(json.dumps(figures, indent=1))
if arguments.split == "test":
    source = (HERE / "post_card.md.jinja").read_text(encoding="utf-8")
    template = Template(source, undefined=StrictUndefined, trim_blocks=True)
    card = template.render(**figures, base_rate=detector.calibration.base_rate)
    write_text(locate(arguments.model) / CARD, card + "\n")
