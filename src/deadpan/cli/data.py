"""`deadpan data get` and `deadpan data stats`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from deadpan.cli.options import Columns, Data, Encoding, Json, Records, Sheet, where
from deadpan.cli.output import print_json, print_table, printable
from deadpan.progress import note

app = typer.Typer(help="Download a public corpus, or describe a data set.", no_args_is_help=True)

_MOST_LISTED = 15
_MEASURES = {
    "unique_words": "Unique words",
    "mean_tokens": "Mean length (tokens)",
    "max_tokens": "Greatest length (tokens)",
    "mean_seconds": "Mean duration (seconds)",
}


@app.command()
def get(
    name: Annotated[str, typer.Argument(help="mmsd, mmsd2, mustard or mustard++.")],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="The folder. Default: one in the cache.")
    ] = None,
    text_only: Annotated[
        bool, typer.Option("--text-only", help="Skip the pictures and videos.")
    ] = False,
    json: Json = False,
) -> None:
    """Download a public corpus, and print the DATA that names it. Run it again to resume."""
    from deadpan.data.corpora import read_corpus
    from deadpan.data.corpora.download import download

    name = name.lower()
    folder = download(name, output, media=not text_only)
    dataset = read_corpus(name, folder)
    sizes = {split: len(samples) for split, samples in dataset.splits.items()}
    if name == "mustard++" and dataset.counts["missing video"] and not text_only:
        note(
            "The videos of MUStARD++ are a manual download, linked from "
            f"https://github.com/cfiltnlp/MUStARD_Plus_Plus; put them anywhere in {folder}"
        )
    if json:
        print_json({"data": f"{name}:{folder}", "splits": sizes, "counts": dataset.counts})
    else:
        note(f"{name}: {_listed(sizes)}")
        print(f"{name}:{folder}")


@app.command()
def stats(
    data: Data,
    column: Columns = None,
    sheet: Sheet = None,
    records: Records = None,
    encoding: Encoding = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw labels by source and speaker (png, svg or pdf)."),
    ] = None,
    json: Json = False,
) -> None:
    """Describe a data set: its splits, labels, modalities, lengths, sources and speakers."""
    from deadpan.data.dataset import load_dataset
    from deadpan.data.stats import describe
    from deadpan.evaluation.plots.labels import check_plot_path, plot_labels

    if plot:
        check_plot_path(plot)
    description = describe(
        load_dataset(data, where(column, sheet, records, encoding), need_labels=False)
    )
    if plot:
        plot_labels(description, plot)
        note(f"Wrote {printable(str(plot))}")
    if json:
        print_json(description)
    else:
        _show(description)


def _show(description: Mapping[str, Any]) -> None:
    print(f"{printable(description['data'])}: {_listed(description['counts'])}")
    _show_labels("Split", description["splits"], list(description["modalities"]))
    lengths = {part.title(): description[part] for part in ("utterance", "context")}
    lengths = {title: values for title, values in lengths.items() if any(values.values())}
    for part, values in description.get("published", {}).items():
        lengths[f"{part.title()}, published"] = values
    print()
    print_table(
        ("", *lengths),
        [
            (title, *(f"{part[key]:,}" if part[key] else "-" for part in lengths.values()))
            for key, title in _MEASURES.items()
            if any(part[key] for part in lengths.values())
        ],
    )
    _show_labels("Source", description["groups"], [])
    _show_labels("Speaker", description["speakers"], [])


def _show_labels(title: str, tallies: Mapping[str, Any], modalities: list[str]) -> None:
    if not tallies:
        return
    rows = [
        (
            name,
            f"{tally['rows']:,}",
            f"{tally['sarcastic']:,} ({tally['sarcastic'] / tally['rows']:.0%})"
            if tally["sarcastic"] or tally["not_sarcastic"]
            else "no labels",
            *(f"{tally['modalities'].get(modality, 0):,}" for modality in modalities),
        )
        for name, tally in list(tallies.items())[:_MOST_LISTED]
    ]
    print()
    print_table((title, "Rows", "Sarcastic", *(f"With {name}" for name in modalities)), rows)
    if len(tallies) > _MOST_LISTED:
        print(f"and {len(tallies) - _MOST_LISTED:,} more; --json lists them all")


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())
