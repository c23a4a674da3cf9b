"""Write the settled items as a data set that `train` reads."""

import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from deadpan.apps.corpus.export.card import data_card
from deadpan.apps.corpus.export.layout import Layout, exported_files, place_of, write_mustard
from deadpan.apps.corpus.export.selection import (
    DEPENDENT,
    FOLD,
    INDEPENDENT,
    Splits,
    make_splits,
    select,
)
from deadpan.apps.corpus.items import MEDIA_FIELDS, Item
from deadpan.apps.corpus.labelling.rounds import Standing, standings
from deadpan.apps.corpus.store import Corpus
from deadpan.errors import InputError, warn
from deadpan.io.columns import KNOWN_NAMES, USUAL_NAMES, fold_name
from deadpan.io.tables import write_table
from deadpan.progress import track
from deadpan.replacing import check_replaceable, output_folder

TABLE, CARD = "samples.csv", "data_card.md"

_ALWAYS_WRITTEN = ("id", "text", "label")
_PASSED_ON = {*USUAL_NAMES["language"], *USUAL_NAMES["sentiment"]}
_RESERVED_NAMES = KNOWN_NAMES - _PASSED_ON | {*MEDIA_FIELDS, FOLD, INDEPENDENT}


@dataclass(frozen=True)
class ExportOptions:
    balanced: bool = False
    layout: Layout = Layout.TABLE
    min_labels: int = 1
    seed: int = 0
    spreadsheet_safe: bool = True


def export_corpus(corpus: Corpus, output: Path, options: ExportOptions) -> dict[str, Any]:
    """Write the folder `output`, and return the counts of what was kept and left out."""
    if corpus.folder.resolve().is_relative_to(output.resolve()):
        raise InputError(f"{output} holds the corpus itself; choose another folder for the export")
    check_replaceable(output, CARD)
    kept, left_out = select(standings(corpus), options.balanced, options.min_labels, options.seed)
    samples = [standing.item.to_sample(corpus, standing.label) for standing in kept]
    splits = make_splits(samples, options.seed)
    if DEPENDENT not in splits.columns:
        warn("there are too few items of each class to split, or to train on; label more")
    with output_folder(output, CARD, exported_files(corpus, output), editable=[CARD]) as folder:
        rows = [
            _row(standing, splits) | _copy_media(corpus, standing.item, folder, options.layout)
            for standing in track(kept, "Exporting")
        ]
        write_table(
            folder / TABLE,
            _columns(rows),
            rows,
            spreadsheet_safe=options.spreadsheet_safe,
            scratch=True,
        )
        if options.layout == Layout.MUSTARD:
            write_mustard(folder, kept, splits.columns.get(FOLD))
        card = data_card(corpus, kept, samples, left_out, splits, options.seed)
        (folder / CARD).write_text(card, encoding="utf-8")
    sarcastic = sum(sample.label == 1 for sample in samples)
    return {
        "table": str(output / TABLE),
        "exported": len(kept),
        "sarcastic": sarcastic,
        "not_sarcastic": len(kept) - sarcastic,
        "left_out": left_out,
        "splits": list(splits.columns),
    }


def _row(standing: Standing, splits: Splits) -> dict[str, Any]:
    item = standing.item
    # A second column called `comment` or `split` would leave `train` unsure which to read.
    extra = {
        f"original_{name}" if fold_name(name) in _RESERVED_NAMES else name: cell
        for name, cell in item.extra.items()
    }
    return {
        "id": item.id,
        "text": item.text,
        "label": standing.label,
        "speaker": item.speaker,
        "group": item.source,
        "context": [asdict(turn) for turn in item.context] or None,
        "tags": list(item.tags) or None,
        **dict.fromkeys(MEDIA_FIELDS),
        **{column: parts[item.id] for column, parts in splits.columns.items()},
        **extra,
    }


def _columns(rows: list[dict[str, Any]]) -> list[str]:
    names = dict.fromkeys(name for row in rows for name in row)
    return [
        name
        for name in names
        if name in _ALWAYS_WRITTEN or any(row.get(name) is not None for row in rows)
    ]


def _copy_media(corpus: Corpus, item: Item, folder: Path, layout: Layout) -> dict[str, str]:
    paths = {}
    for field in MEDIA_FIELDS:
        if name := getattr(item, field):
            paths[field] = place_of(item, field, layout)
            target = folder / paths[field]
            target.parent.mkdir(exist_ok=True)
            shutil.copyfile(corpus.media_file(name), target)
    return paths
