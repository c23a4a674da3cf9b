"""The accuracy of each bundled text detector against its speed, as a table and a plot.

python -m benchmarks.detectors DATA_DIR

Each rate is of the whole command `score`, start-up included. Run it on a quiet machine.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

from benchmarks.processes import alternating, first_release, measure
from benchmarks.texts import held_out_texts, multiplied
from deadpan.evaluation.plots.figure import CLASS_COLOURS, MUTED, new_figure
from deadpan.io.tables import write_table
from deadpan.store.folder import BUNDLED_FOLDER, CARD
from recipes.figures import RESULTS, write_rows

_ROWS, _LARGE_ROWS = 12_000, 300
_RELEASED = "`post` of 0.1.0"
_BUNDLED = ("post-fast", "post", "post-large")
_PLOT = RESULTS.parent / "docs" / "images" / "detectors.png"


def rates(texts: list[str], released: Path, repeats: int) -> tuple[dict[str, float], float]:
    """Rows a second, and the share of `post-fast`'s processor time that is not its networks'."""
    with tempfile.TemporaryDirectory() as folder:

        def score(model: str, count: int = _ROWS, module: str = "deadpan") -> list:
            table = Path(folder, f"{count}.csv")
            write_table(table, ["text"], ({"text": text} for text in multiplied(texts, count)))
            return ["-m", module, "score", table, "--model", model]

        jobs = {
            _RELEASED: [released, *score("post")],
            "`post-fast`": score("post-fast"),
            "`post`": score("post"),
            "`post-large`": score("post-large", _LARGE_ROWS),
        }
        found = alternating(repeats, **jobs)
        parts = measure(*score("post-fast", module="benchmarks.network_time"))
    counts = dict.fromkeys(jobs, _ROWS) | {"`post-large`": _LARGE_ROWS}
    beside = json.loads(parts.output.splitlines()[-1])["beside_networks"]
    return {name: counts[name] / each.seconds for name, each in found.items()}, beside


def mean_auc(folder: Path) -> float:
    """As the detector's card gives it."""
    card = (folder / CARD).read_text(encoding="utf-8")
    return float(re.search(r"mean AUC over[^*]+\*\*(0\.\d+)", card)[1])


def plot(aucs: dict[str, float], speeds: dict[str, float]) -> None:
    figure, (axes,) = new_figure(panel=(6, 3.6))
    for name, auc in aucs.items():
        axes.scatter(speeds[name], auc, color=MUTED if name == _RELEASED else CLASS_COLOURS[0])
        label, place = name.replace("`", ""), (speeds[name], auc)
        axes.annotate(label, place, (0, 8), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="Customers' rows a second", ylabel="Mean test AUC")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.15)
    figure.savefig(_PLOT, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    asked = parser.parse_args()
    with first_release() as released:
        aucs = {f"`{name}`": mean_auc(BUNDLED_FOLDER / name) for name in _BUNDLED}
        aucs[_RELEASED] = mean_auc(released / "deadpan" / "bundled" / "post")
        (customers, beside), (tweets, beside_on_tweets) = (
            rates(texts, released, asked.repeats) for texts in held_out_texts(asked.data).values()
        )
    rows = [
        [
            name,
            f"{auc:.3f}",
            *(f"{r[name]:,.0f} ({r[name] / r[_RELEASED]:.2f})" for r in (customers, tweets)),
        ]
        for name, auc in aucs.items()
    ]
    note = (
        f"Of `post-fast`'s processor time after its start, {beside:.0%} on customers' text and "
        f"{beside_on_tweets:.0%} on tweets is spent outside its networks: on reading, cleaning, "
        "tokenising and writing."
    )
    columns = ["Detector", "Mean test AUC", "Customers' rows a second", "Tweets a second"]
    write_rows("detectors", columns, rows, note)
    plot(aucs, customers)


if __name__ == "__main__":
    main()
