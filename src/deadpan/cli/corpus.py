"""`deadpan corpus`: from episodes or posts to a labelled, balanced data set."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from deadpan.apps.corpus.export.layout import Layout
from deadpan.apps.corpus.items import clear_flags, set_example
from deadpan.apps.corpus.labelling.ordering import Order, order_queue
from deadpan.apps.corpus.labelling.rounds import open_round
from deadpan.apps.corpus.removal import remove_items
from deadpan.apps.corpus.store import GUIDELINES, Corpus, create_corpus
from deadpan.cli import corpus_reports, corpus_site, options
from deadpan.cli.corpus_site import Folder
from deadpan.cli.output import print_json, printable
from deadpan.cli.wording import FLAGS
from deadpan.errors import InputError, reword, warn

app = typer.Typer(no_args_is_help=True, help="Build a labelled corpus from episodes or posts.")

_ERRORS_SHOWN = 20


@app.command()
def init(
    folder: Folder,
    guidelines: Annotated[
        Path | None, Option(help="A Markdown file to show in place of the default guidelines.")
    ] = None,
) -> None:
    """Make an empty corpus."""
    from deadpan.io.encoding import open_text

    text = None
    if guidelines:
        with open_text(guidelines) as file:
            text = file.read()
    made = create_corpus(folder, text)
    state = "is a new corpus" if made else "is a corpus already, and its items are unchanged"
    print(printable(f"{folder} {state}. Annotators will read {folder / GUIDELINES}."))


@app.command()
def add(
    folder: Folder,
    files: Annotated[list[Path], Argument(help="Tables of posts or clips, or recordings.")],
    source: Annotated[
        str | None,
        Option(help="The show or origin. Default: a table's group column, else the file's name."),
    ] = None,
    subtitles: Annotated[
        Path | None,
        Option(help="Default: a file of the recording's name, else its own track, else Whisper."),
    ] = None,
    every_line: Annotated[
        bool, Option("--every-line", help="Cut every utterance, not only those before a laugh.")
    ] = False,
    keep_laughter: Annotated[
        bool, Option("--keep-laughter", help="End each clip after its laugh, not before it.")
    ] = False,
    context_turns: Annotated[int, Option(min=0, help="The most turns in a context.")] = 4,
    columns: options.Columns = None,
    sheet: options.Sheet = None,
    records: options.Records = None,
    encoding: options.Encoding = None,
    id_prefix: Annotated[str, Option(help="Put before each id of a table.")] = "",
    rank_with: Annotated[
        str | None,
        Option(metavar="MODEL", help="Deal first what this detector finds likely or is unsure of."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Add a table's rows, or cut a recording into utterances. What is there already is skipped."""
    from deadpan.apps.corpus.ingest.add import add_files
    from deadpan.apps.corpus.ingest.cuts import CutOptions

    cutting = CutOptions(every_line, keep_laughter, context_turns)
    with Corpus(folder) as corpus:
        result = add_files(
            corpus,
            files,
            source=source,
            subtitles=subtitles,
            cutting=cutting,
            columns=options.where(columns, sheet, records, encoding),
            id_prefix=id_prefix,
        )
        if rank_with:
            order_queue(corpus, Order.INFORMATIVE, rank_with)
    for error in result.errors[:_ERRORS_SHOWN]:
        warn(error)
    if len(result.errors) > _ERRORS_SHOWN:
        warn(f"{len(result.errors) - _ERRORS_SHOWN:,} more rows are in error; --json lists all")
    if as_json:
        print_json(asdict(result) | {"errors": [reword(error, FLAGS) for error in result.errors]})
    else:
        counts = {"Items added": result.added, "already there": result.present}
        optional = {"mended": result.mended or None, "laughs found": result.laughs}
        optional["rows in error"] = len(result.errors) or None
        shown = (f"{name}: {n:,}" for name, n in (counts | optional).items() if n is not None)
        print("; ".join(shown) + ".")
    if result.errors:
        raise typer.Exit(3)


@app.command()
def remove(
    folder: Folder,
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...")] = None,
    source: Annotated[str | None, Option(help="Remove every item of this source.")] = None,
    with_labels: Annotated[
        bool, Option("--with-labels", help="Also remove labelled items, and their labels.")
    ] = False,
) -> None:
    """Take items out of the corpus for good, with their media."""
    if not ids and source is None:
        raise InputError("name the items to remove by their ids, or by --source")
    with Corpus(folder) as corpus:
        print(f"Items removed: {remove_items(corpus, ids or [], source, with_labels):,}.")


@app.command()
def example(
    folder: Folder,
    item: Annotated[str, Argument(metavar="ID")],
    label: Annotated[str | None, Option(help="The right answer: yes or no.")] = None,
    note: Annotated[str | None, Option(help="Why that is the answer.")] = None,
    remove: Annotated[bool, Option("--remove", help="Return the item to the queue.")] = False,
) -> None:
    """Show an item with its answer under the guidelines. It leaves the queue and the export."""
    from deadpan.io.cells import parse_label

    if remove == (label is not None):
        raise InputError("give either --label yes, --label no or --remove")
    with Corpus(folder) as corpus:
        set_example(corpus, item, None if remove else parse_label(label), note)
    print(printable(f"{item} is {'back in the queue' if remove else 'now an example'}."))


app.command()(corpus_site.annotate)
app.command()(corpus_site.invite)
app.command()(corpus_site.revoke)


@app.command("import-labels")
def import_labels(
    folder: Folder,
    table: Annotated[Path, Argument(help="Columns: id, annotator, label, and optionally round.")],
    round_number: Annotated[
        int | None, Option("--round", min=1, help="Default: the current round.")
    ] = None,
    rulings: Annotated[
        bool,
        Option("--rulings", help="These are an adjudicator's decisions, not a round's labels."),
    ] = False,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Take in labels that were made elsewhere: every row or, if one is wrong, none."""
    from deadpan.apps.corpus.labelling import import_labels as importer

    with Corpus(folder) as corpus:
        counts = importer.import_labels(corpus, table, round_number, rulings, encoding)
    if as_json:
        print_json(counts)
    else:
        print("Labels " + "; ".join(f"{name}: {count:,}" for name, count in counts.items()) + ".")


app.command()(corpus_reports.status)
app.command()(corpus_reports.items)
app.command()(corpus_reports.agreement)
app.command()(corpus_reports.disagreements)


@app.command("round")
def new_round(
    folder: Folder,
    only_disagreements: Annotated[
        bool, Option("--only-disagreements", help="Ask again only where the labels differ.")
    ] = False,
) -> None:
    """Open a new round of labelling. Earlier rounds are kept, and the links stay the same."""
    with Corpus(folder) as corpus:
        print(f"Round {open_round(corpus, only_disagreements)} is open.")
    if only_disagreements:
        print(
            "Each annotator gets the disagreements, and any item that they have not answered yet."
        )


@app.command()
def unflag(folder: Folder, ids: Annotated[list[str], Argument(metavar="ID...")]) -> None:
    """Clear the flags on items, which returns them to the queue and the export."""
    with Corpus(folder) as corpus:
        print(f"Flags cleared: {clear_flags(corpus, ids):,}.")


@app.command()
def export(
    folder: Folder,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    balanced: Annotated[
        bool, Option("--balanced", help="All sarcastic items, and as many others.")
    ] = False,
    layout: Annotated[
        Layout, Option(help="mustard adds MUStARD's own files and names the clips as it does.")
    ] = Layout.TABLE,
    min_labels: Annotated[int, Option(min=1, help="Leave out items that fewer people saw.")] = 1,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="For balancing and the splits.")] = 0,
    spreadsheet_safe: options.SpreadsheetSafe = True,
    as_json: options.Json = False,
) -> None:
    """Write samples.csv with its media, splits and a data card, ready for `deadpan train`."""
    from deadpan.apps.corpus.export.dataset import ExportOptions, export_corpus
    from deadpan.apps.corpus.export.selection import describe_left_out

    chosen = ExportOptions(balanced, layout, min_labels, seed, spreadsheet_safe)
    with Corpus(folder) as corpus:
        result = export_corpus(corpus, output, chosen)
    if as_json:
        print_json(result)
        return
    counts = f"{result['exported']:,} items, {result['sarcastic']:,} of them sarcastic"
    print(printable(f"Wrote {result['table']}: {counts}."))
    print(f"Left out: {describe_left_out(result['left_out']) or 'nothing'}.")
