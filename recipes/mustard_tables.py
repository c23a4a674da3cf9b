"""Run MUStARD's rows as `deadpan reproduce mustard` does, and keep a table of them for the docs."""

import argparse
from pathlib import Path

from deadpan.evaluation.results import score
from deadpan.papers.mustard.rows import COMPARISON, PROTOCOLS, ROWS
from deadpan.papers.mustard.runs import Outcome, load_mustard, run_rows
from deadpan.training.configure import supplies
from recipes.figures import write_rows
from recipes.stage import show_progress

_BEST = "additive"  # it reads the verdict of `post`, so it is run again when that changes
TABLES = {
    "paper": [row for row in ROWS if row not in COMPARISON],
    "variants": [row for row in COMPARISON if row.name != _BEST],
    "best": [row for row in COMPARISON if row.name == _BEST],
}
_SEEDS = 5


def cell(outcome: Outcome) -> str:
    interval = " ({:.1f} to {:.1f})".format(*outcome.interval) if outcome.interval else ""
    published = f"; published {outcome.row.paper.f1}" if outcome.row.paper else ""
    return score(outcome.score(), outcome.deviation, 1) + interval + published


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    asked = parser.parse_args()
    show_progress()
    lines = load_mustard(str(asked.data / "mustard"))
    ran = [each for each in run_rows(lines, TABLES[asked.table], {}, _SEEDS) if each.runs]
    cells = {(each.row.name, each.row.protocol): cell(each) for each in ran}
    rows = [
        [
            f"`{name}`" + f": {about}" * bool(about),
            *(cells.get((name, protocol), "") for protocol in PROTOCOLS),
        ]
        for name, about in {each.row.name: each.row.about for each in ran}.items()
    ]
    heard = sum(supplies(line, "audio") for line in lines.samples)
    note = f"Rows with sound use the {heard} of {len(lines.samples)} lines whose sound was at hand."
    write_rows(f"mustard-{asked.table}", ["Row", "Dependent", "Independent"], rows, note)


if __name__ == "__main__":
    main()
