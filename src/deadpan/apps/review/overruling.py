"""Puts a person's label in the place of a row's verdict."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from deadpan.apps.review.face_value import sounds_positive
from deadpan.apps.score.results import (
    JUDGED_CONTEXT,
    JUDGED_TEXT,
    OVERRULED,
    PREDICTED,
    PROBABILITY,
    SENTIMENT,
)
from deadpan.apps.score.results import SENTIMENT_SCORE as SCORE
from deadpan.apps.score.threads import PARENTS
from deadpan.errors import InputError
from deadpan.hashing import digest
from deadpan.io.cells import is_missing, name_of, parse_label, parse_number, text_of
from deadpan.io.columns import MEDIA
from deadpan.io.prose import is_blank
from deadpan.io.tables.base import cell_text

Cells = Mapping[str, Any]


def judged_words(cells: Cells, roles: Mapping[str, str]) -> str:
    try:
        return cell_text(cells.get(JUDGED_TEXT)) or text_of(cells, roles) or ""
    except InputError:
        return ""


def row_key(cells: Cells, roles: Mapping[str, str]) -> str:
    """Of what was judged, so that a label finds its row in a table sorted or scored anew."""
    beside = [cells.get(roles[role]) for role in ("context", *MEDIA) if role in roles]
    beside += [cells[name] for name in PARENTS if name in cells]
    shown = [name_of(cell) for cell in beside if not is_blank(cell) and not is_missing(cell)]
    if not shown and (turns := cell_text(cells.get(JUDGED_CONTEXT))):
        with suppress(ValueError):  # a workbook cuts a very long cell short
            shown = json.loads(turns)[-1:]  # a newer export may lack those before it
    return digest([judged_words(cells, roles).split(), shown])[:20]


def by_labels(labels: Mapping[str, int], cells: Cells, roles: Mapping[str, str]) -> dict[str, Any]:
    """The cells that change, if `labels` has one under the row's key."""
    label = labels.get(row_key(cells, roles))
    return {} if label is None else overruled(cells, roles, label)


def overruled(cells: Cells, roles: Mapping[str, str], label: int) -> dict[str, Any]:
    """The cells that change. The detector's own probability moves to a column of its own."""
    own = cells[PROBABILITY] if is_blank(cells.get(OVERRULED)) else cells[OVERRULED]
    changed = {PROBABILITY: float(label), PREDICTED: label, OVERRULED: own}
    # Sarcasm turns praise round. An adapted detector gives the label as its verdict, so there
    # only its own probability tells that the sentiment was read as that of a sarcastic row.
    if label or parse_label(cells[PREDICTED]) or parse_number(own) >= 0.5:
        read, meant = ("positive", "negative") if label else ("negative", "positive")
        if cells.get(SENTIMENT) == read and (label or sounds_positive(judged_words(cells, roles))):
            score = cell_text(cells.get(SCORE))
            changed |= {SENTIMENT: meant, SCORE: -parse_number(score) if score else None}
    return changed
