"""Gathers a table's labels. All overrule their rows, but only a random draw may correct a share."""

from pathlib import Path
from typing import NamedTuple

from deadpan.apps.review.draws import labelled_start, random_draw
from deadpan.apps.review.scored import Scored
from deadpan.apps.review.sheet import read_sheet
from deadpan.apps.review.store import Review, is_review, labels_in, review_folder
from deadpan.data.labelled import CHOSEN
from deadpan.errors import InputError
from deadpan.io.cells import parse_label
from deadpan.io.columns import LABEL_NAMES, fold_name
from deadpan.progress import note


class Checked(NamedTuple):
    """`drawn` are the labels of a random draw, by place. `others` counts the other labels."""

    drawn: dict[int, int]
    others: int


def gather_labels(
    scored: Scored, sheet: Path | None = None, column: str | None = None, declared: bool = False
) -> Checked:
    """From a `sheet` or else a `column`, and from reviews. `declared` says that the former are
    a random draw, which is otherwise believed only of a draw that deadpan made."""
    scored.by_key, seed = labels_in(scored.path.absolute().parent), 0
    if sheet:
        given = read_sheet(sheet, scored.named_encoding)
        if not given.labels:
            raise InputError(f"{sheet} has no labels yet; write 1 or 0 in its column label")
        rows = given.rows_in(scored)
        scored.by_place, seed = given.labels, given.seed
    else:
        scored.by_place = _in_column(scored, column, declared)
        rows = scored.at(scored.by_place)

    labelled = (row for place, row in rows.items() if place in scored.by_place)
    judged = [row for row in labelled if row.probability is not None]
    by_place = {row.place: scored.by_place[row.place] for row in judged}
    keys, drawn = {scored.key(row) for row in judged}, by_place if declared else {}
    if scored.by_key:
        keys.update(key for key in map(scored.key, scored) if key in scored.by_key)
    if not declared:
        reviewed, chosen = _of_review(scored)
        if sheet:
            possible = {
                row.place: by_place[row.place] for row in judged if scored.key(row) not in chosen
            }
            drawn = labelled_start(random_draw(scored, 2 * len(possible) + 10, seed), possible)
        drawn = max(
            drawn, {place: by_place.get(place, y) for place, y in reviewed.items()}, key=len
        )
    return Checked(drawn, len(keys - set(map(scored.key, scored.at(drawn).values()))))


def _of_review(scored: Scored) -> tuple[dict[int, int], set[str]]:
    """The labels of its random draw, and the keys of the rows that it chose."""
    if not is_review(folder := review_folder(scored.path)):
        return {}, set()
    with Review(folder) as review:
        draw, labels = review.draw_in(scored, review.drawn), {**scored.by_key, **review.labels()}
        chosen = {key for key, each in review.standings().items() if each.item.source == CHOSEN}
    keys = {place: scored.key(row) for place, row in scored.at(draw).items()}
    return labelled_start(draw, {p: labels[k] for p, k in keys.items() if k in labels}), chosen


def _in_column(scored: Scored, column: str | None, declared: bool) -> dict[int, int]:
    """A column that only happens to be called `label` may hold anything."""
    usual = next((name for name in scored.own_columns if fold_name(name) in LABEL_NAMES), None)
    if column is None and not declared:
        if usual:
            note(f"{usual!r} is not read; if it is a random draw's sarcasm, add `random_labels`")
        return {}
    name = usual if column is None else column and scored.column(column, "`columns` label")
    if declared and not name:
        raise InputError("`random_labels` needs `labels`, or a column: `columns` label=NAME")
    found = ((row.place, scored.value(row, name, parse_label)) for row in scored) if name else ()
    return {place: label for place, label in found if label is not None}
