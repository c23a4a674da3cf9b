"""MUStARD's outcomes as tables and as a page."""

from collections.abc import Sequence

from deadpan.data.labelled import Dataset
from deadpan.evaluation.plots.figure import png_bytes
from deadpan.evaluation.plots.speakers import plot_speaker_tendencies
from deadpan.evaluation.results import Column, Result, ResultTable, score
from deadpan.files import PathLike
from deadpan.io.media.inline import data_address
from deadpan.pages import render
from deadpan.papers.mustard.rows import COMPARISON, TABLE_2, TABLE_3, TABLE_4, MustardRow
from deadpan.papers.mustard.runs import Outcome
from deadpan.replacing import write_output

_HOW_TO_GET = "run `deadpan data get mustard`, which fetches the videos with their sound"
_SINGLE = ("T", "A", "V")


def make_tables(outcomes: Sequence[Outcome]) -> list[ResultTable]:
    """The tables that hold at least one of `outcomes`."""
    sections = {
        "Table 2: speaker-dependent, mean of five folds": TABLE_2,
        "Table 3: speaker-independent, tested on Friends": TABLE_3,
        "Table 4: context and speaker": TABLE_4,
        "Beyond the paper: settings chosen inside the training folds": COMPARISON,
    }
    tables = []
    for title, rows in sections.items():
        if found := [outcome for outcome in outcomes if outcome.row in rows]:
            one_protocol = rows in (TABLE_2, TABLE_3)
            remarks = [_gain(found, rows) if one_protocol else "", _absent(found)]
            footnote = " ".join(filter(None, remarks))
            tables.append(ResultTable(title, _columns(rows), list(map(_result, found)), footnote))
    return tables


def _result(outcome: Outcome) -> Result:
    row, paper = outcome.row, outcome.row.paper
    details = {
        "precision": outcome.score("precision"),
        "recall": outcome.score("recall"),
        "paper_precision": paper and paper.precision,
        "paper_recall": paper and paper.recall,
        "interval": outcome.interval,
        "deviation": outcome.deviation,
        "seeds": len(outcome.runs),
        "samples": len(outcome.runs[0]["right"]) if outcome.runs else 0,
        "about": row.about,
    }
    absent = outcome.note and not outcome.failed
    note = f"{outcome.note}; {_HOW_TO_GET}" if absent else outcome.note
    return Result(row.protocol, row.name, outcome.score(), paper and paper.f1, note, details)


def _columns(rows: Sequence[MustardRow]) -> list[Column]:
    def detail(heading: str, key: str) -> Column:
        return Column(heading, lambda result: score(result.details[key], digits=1))

    def interval(result: Result) -> str:
        ends = result.details["interval"]
        return "{:.1f} to {:.1f}".format(*ends) if ends else ""

    def ours(result: Result) -> str:
        return score(result.ours, result.details["deviation"], 1) or result.note.partition(";")[0]

    several = len({row.protocol for row in rows}) > 1
    scores = [detail("precision", "precision"), detail("recall", "recall")]
    published = [detail("paper P", "paper_precision"), detail("paper R", "paper_recall")]
    return [
        Column("row", lambda result: result.row),
        Column("model", lambda result: result.details["about"]),
        Column("protocol", lambda result: result.table if several else ""),
        Column("lines", lambda result: str(result.details["samples"] or "")),
        *scores,
        Column("F1", ours),
        Column("95% interval", interval),
        *published,
        Column("paper F1", lambda result: score(result.paper, digits=1)),
    ]


def _gain(outcomes: Sequence[Outcome], rows: Sequence[MustardRow]) -> str:
    """The paper's last two lines: the best combination against the best single modality."""
    ours = {o.row.name: f1 for o in outcomes if (f1 := o.score()) is not None}
    paper = {row.name: row.paper.f1 for row in rows if row.paper}
    sentences = []
    for whose, scores in (("Ours", ours), ("Published", paper)):
        singles = [name for name in scores if name in _SINGLE]
        combined = [name for name in scores if "+" in name]
        if not singles or not combined:
            return ""
        single, best = (max(names, key=scores.__getitem__) for names in (singles, combined))
        gain = scores[best] - scores[single]
        reduction = 100 * gain / max(100 - scores[single], 1e-9)
        sentences.append(
            f"{whose}: {best} against {single}, gain {gain:+.1f}, error reduction {reduction:.1f}%."
        )
    return " ".join(sentences)


def _absent(outcomes: Sequence[Outcome]) -> str:
    if any(outcome.note and not outcome.failed for outcome in outcomes):
        return f"For the rows that lack their media, {_HOW_TO_GET}."
    return ""


def write_report(
    dataset: Dataset, outcomes: Sequence[Outcome], tables: Sequence[ResultTable], path: PathLike
) -> None:
    """The tables, and Figure 10 for the best of Table 2's models that ran."""
    ran = [outcome for outcome in outcomes if outcome.runs and outcome.row in TABLE_2]
    best = max(ran, key=lambda outcome: outcome.score() or 0, default=None)
    figure = None
    if best:
        right = best.runs[0]["right"]
        lines = [sample for sample in dataset.samples if sample.id in right]
        plot = plot_speaker_tendencies(lines, [right[line.id] for line in lines])
        figure = data_address(png_bytes(plot), "image/png")
    write_output(path, render("mustard.html", tables=tables, best=best, figure=figure))
