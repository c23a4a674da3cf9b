"""Which row of a grid is its header, if any is. No row is passed over without plain evidence."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from deadpan.io.columns import HEADER_NAMES, USUAL_NAMES, fold_name
from deadpan.io.prose import mean_words, word_count
from deadpan.io.tables.base import cell_text

Head = Sequence[Sequence[Any]]

_FIGURES = re.compile(r"[\d\s.,:/+TZ-]*\d[\d\s.,:/+TZ-]*")  # a number or a date
_PROMPT = re.compile(r"(?:please|tell us|describe|any)\b|.*\byour?\b.*[?:](?: \(.*\))?$", re.I)
_PLAIN_NAME = re.compile(r"(?i)name|author|user(name)?|customer|e-?mail|date|time(stamp)?|country")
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
    """The first row that is as wide as the table, unless another plainly names the columns."""
    texts = ([cell_text(cell)[:200].strip() for cell in row] for row in head)
    rows = {position: row for position, row in enumerate(texts) if any(row)}
    if not rows:
        return None
    hinted = {fold_name(hint) for hint in hints} - {""}
    ends = {at: max(n for n, cell in enumerate(row, 1) if cell) for at, row in rows.items()}
    filled = {at: sum(map(bool, row)) for at, row in rows.items()}
    width, count = Counter(sorted(ends.values(), reverse=True)).most_common(1)[0]
    least = min(2, Counter(sorted(filled.values(), reverse=True)).most_common(1)[0][0])
    full = next((at for at in rows if ends[at] >= width and filled[at] >= least), min(rows))
    below = [row for at, row in rows.items() if at > full]

    def header(at: int) -> Header:
        names = set(map(fold_name, rows[at]))
        known = names & HEADER_NAMES - ({*USUAL_NAMES["label"]} if at > full else set())
        return Header(at, (len(names & hinted), len(known), len(rows[at])))

    def is_plain(other: Header) -> bool:
        at, row = other.position, rows[other.position]
        above = [rows[earlier] for earlier in rows if earlier < at]
        if other.strength[0] or at == full:
            return other.strength[0] > 0 or filled[at] == 1 or _vote(row, below) >= 0
        if at < full:  # rows may have more cells than the header, if commas are not quoted
            return not _is_names(rows[full])
        if len(above) > _LONGEST_TITLE or not _is_names(row):
            return False
        if other.strength[1] > 1 or at - 1 not in rows:
            return True
        return (
            filled[at] > 1
            and not any(word_count(c) > _LONGEST_NAME for c in rows[full])
            and (not _is_names(rows[full]))
        )

    named = [each for each in map(header, rows) if each.is_named and is_plain(each)]
    if named:  # a lone "Sarcasm" or "Text" is a title if a fuller header follows
        return max(named, key=lambda h: (h.strength[0], filled[h.position] > 1, -h.position))
    vote = survey_rows(rows[full], below) or _vote(rows[full], below)
    absent = vote < 0 if vote else not _reads_as_header(rows[full], below)
    # Without a header nothing shows where the data starts, so no row is passed over.
    return Header(min(rows) if absent else full, (0, 0, count * (width > 1)), absent)


def survey_rows(header: Sequence[Any], below: Head) -> int:
    """How many of the rows `below` are further headers, which survey tools put there."""
    texts = enumerate(([cell_text(cell).strip() for cell in row] for row in below), 1)
    rows = [(count, row) for count, row in texts if any(row)][:2]
    for count, row in rows:
        if any(cell.startswith('{"ImportId"') for cell in row):  # Qualtrics
            return count
    count, second = rows[0] if rows else (0, [])
    pairs = zip(map(cell_text, header), second, strict=False)
    is_spelled_out = any(name != cell and name == cell.replace(" ", "") for name, cell in pairs)
    return count * (is_spelled_out or bool({"Open-Ended Response", "ResponseID"} & set(second)))


def _is_names(row: Sequence[str]) -> bool:
    return not any(_FIGURES.fullmatch(c) or word_count(c) > _LONGEST_NAME for c in row)


def _vote(first: Sequence[str], below: Head) -> int:
    """1 if a word stands over a column of ids or dates; else -1 if a cell is like those below."""
    vote = 0
    for place, name in enumerate(first):
        cells = [row[place] for row in below if place < len(row) and row[place] and row != first]
        if not name or not cells:
            continue
        is_coded = all(re.search(r"\d", c) and word_count(c) <= _LONGEST_NAME for c in cells)
        if is_coded and not re.search(r"\d", name):
            return 1
        if name in cells or (is_coded and _shape(name) in map(_shape, cells)):
            vote = -1
    return vote


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", cell))


def _reads_as_header(first: Sequence[str], below: Head) -> bool:
    names = [cell for cell in first if cell]
    if any(_PROMPT.match(name) or _PLAIN_NAME.fullmatch(name) for name in names):
        return bool(below) or len(names) > 1
    if len(names) > 1 or not _is_names(names):
        return _is_names(names)
    return names[0].isidentifier() and mean_words([c for r in below for c in r]) > _LONGEST_NAME
