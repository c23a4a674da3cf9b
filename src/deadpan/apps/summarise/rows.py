"""Writes some rows of a scored table: a sample to label, or the positive ones that were flagged."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from deadpan.apps.score.results import COLUMNS
from deadpan.apps.summarise.scored import ROW, Scored
from deadpan.files import PathLike
from deadpan.io.tables import write_table


def write_sample(scored: Scored, count: int, output: PathLike, seed: int) -> int:
    """A simple random sample, with an empty label and no verdict to sway the labeller."""
    random, places, draws = np.random.default_rng(seed), np.zeros(0, int), np.zeros(0)
    for rows in scored.batches():
        judged = rows.places[~np.isnan(rows.probabilities)]
        places, draws = np.append(places, judged), np.append(draws, random.random(len(judged)))
        kept = np.argsort(draws)[:count]
        places, draws = places[kept], draws[kept]
    found = {row[ROW]: row | {"label": None} for row in _rows_at(scored, places)}
    hidden = {*COLUMNS, ROW, "label", scored.label}
    columns = [ROW, "label", *(name for name in scored.table.columns if name not in hidden)]
    # In the order of the draw, so that the first part of it is a random sample too.
    write_table(output, columns, [found[place + 1] for place in places.tolist()])
    return len(places)


def write_suspects(scored: Scored, output: PathLike) -> int:
    found = [r.places[r.flagged & (r.sentiments > scored.positive_above)] for r in scored.batches()]
    places = np.concatenate(found)
    write_table(output, list(dict.fromkeys([ROW, *scored.table.columns])), _rows_at(scored, places))
    return len(places)


def _rows_at(scored: Scored, places: np.ndarray) -> Iterator[dict[str, Any]]:
    wanted = set(places.tolist())
    return (row.cells | {ROW: n + 1} for n, row in enumerate(scored.table) if n in wanted)
