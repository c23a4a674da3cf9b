"""Which row of a grid is its header, if any is."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from deadpan.io.columns import HEADER_NAMES, USUAL_NAMES, fold_name
from deadpan.io.prose import is_blank, is_number, mean_words, word_count
from deadpan.io.tables.base import cell_text

Head = Sequence[Sequence[Any]]

_FIGURES = re.compile(r"[\d\s.,:/+TZ-]*\d[\d\s.,:/+TZ-]*")  # a number or a date
_LONGEST_NAME = 3  # words
_LONGEST_TITLE = 3  # rows


class Header(NamedTuple):
    """Where the header is, or else the first row of data.

    `strength` compares readings of one file: more is likelier.
    """

    position: int
    strength: tuple[int, ...]
    absent: bool = False

    @property
    def is_named(self) -> bool:
        return any(self.strength[:2])


def find_header(head: Head, hints: Collection[str]) -> Header | None:
    """The first row that names columns; failing that, the first of the commonest width."""
    rows = {
        position: [fold_name(cell_text(cell)[:200]) for cell in row]
        for position, row in enumerate(head)
        if not all(map(is_blank, row))
    }
    if not rows:
        return None
    hinted = {fold_name(hint) for hint in hints} - {""}
    filled = {position: sum(map(bool, row)) for position, row in rows.items()}
    named = [
        Header(position, (len(hinted & set(row)), len(HEADER_NAMES & set(row)), len(row)))
        for position, row in rows.items()
        if (hinted | HEADER_NAMES) & set(row)
        and (position == min(rows) or not _is_data(row, rows.values(), hinted))
        and (filled[position] > 1 or _could_follow_a_title(head, position))
    ]
    first_hinted = any(header.strength[0] for header in named)
    if named and (first_hinted or not _follows_data(head, named[0].position, filled)):
        most_hints = max(header.strength[0] for header in named)
        named = [header for header in named if header.strength[0] == most_hints]
        first = named[0]
        if filled[first.position] > 1:
            return first
        # A lone "Sarcasm" or "Text" is a title if a fuller header follows.
        return next((header for header in named if sum(header.strength[:2]) > 1), first)
    width, rows_of_width = Counter(filled.values()).most_common(1)[0]
    position = next(position for position in rows if filled[position] >= min(width, 2))
    below = [head[later] for later in rows if later > position]
    absent = not _looks_like_names(head[position], below)
    # Without a header nothing shows where the data starts, so no row is passed over.
    return Header(min(rows) if absent else position, (0, 0, rows_of_width * (width > 1)), absent)


def _could_follow_a_title(head: Head, position: int) -> bool:
    """A lone name below other rows is a post, unless they are few and a blank row ends them."""
    above = [row for row in head[:position] if not all(map(is_blank, row))]
    return not above or (len(above) <= _LONGEST_TITLE and all(map(is_blank, head[position - 1])))


def _follows_data(head: Head, position: int, filled: dict[int, int]) -> bool:
    """Whether more rows as full as this one lie above it than a title has."""
    return sum(at < position and n >= filled[position] for at, n in filled.items()) > _LONGEST_TITLE


def _is_data(row: list[str], rows: Collection[list[str]], hinted: set[str]) -> bool:
    """Whether a column's name is here only as a value, such as the label "sarcastic"."""
    if hinted & set(row):
        return False
    labels = set(USUAL_NAMES["label"])
    places = [place for place, cell in enumerate(row) if cell in HEADER_NAMES - labels]
    if len(places) != 1 or labels & set(row):
        return not places
    place = places[0]
    recurs = any(other != row and other[place : place + 1] == [row[place]] for other in rows)
    return recurs or any(is_number(cell) or cell.count("_") > 2 * _LONGEST_NAME for cell in row)


def _looks_like_names(first: Sequence[Any], below: Head) -> bool:
    columns = [
        (cell, [row[place] for row in below if place < len(row) and not is_blank(row[place])])
        for place, cell in enumerate(first)
        if not is_blank(cell)
    ]

    def figures(cell: Any) -> bool:
        return bool(_FIGURES.fullmatch(cell_text(cell)))

    if any(cells and all(map(figures, cells)) and not figures(name) for name, cells in columns):
        return True
    if any(figures(name) or word_count(name) > _LONGEST_NAME for name, _ in columns):
        return False
    if len(columns) > 1:
        return True
    ((name, cells),) = columns
    return cell_text(name).strip().isidentifier() and mean_words(cells) > _LONGEST_NAME
