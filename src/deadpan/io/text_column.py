"""Finds the column that holds the posts, by the columns' names and by what they hold."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from deadpan.io.prose import is_blank, is_number, joined, mean_words

Rows = Sequence[Mapping[str, Any]]

USUAL = ("text", "tweet", "utterance", "sentence", "comment")
# Beside a `text` that a site has cut or marked up.
WHOLE = ("full_text", "fulltext", "text_original", "raw_content")
OTHER: tuple[str, ...] = (
    "body",
    "content",
    "headline",
    "review",
    "message",
    "response",
    "reply",
    "post",
    "selftext",
    "caption",
    "feedback",
    "text_display",
)
_ENDINGS = ("_text", "_body", "_content")
_ANSWERS = ("comment", "reply", "response", "message", "sentence", "utterance", "caption")
_NEVER_POSTS = ("errors", "warnings", "context", "words", "word_segments", "blocks")
_PROSE_WORDS = 3
_CLEAR_LEAD = 2


class Naming(IntEnum):
    USUAL = 0
    WHOLE = 1
    OTHER = 2
    UNKNOWN = 3


class Candidate(NamedTuple):
    column: str
    naming: Naming
    words: float  # in a filled cell, on average

    @property
    def rank(self) -> tuple[int, int]:
        """A record's own field comes before that of something nested in it, such as a quote."""
        return self.column.count("."), self.naming

    @property
    def is_prose(self) -> bool:
        return self.words >= _PROSE_WORDS


def last_name(column: str) -> str:
    """`text_original` for `snippet.textOriginal` and for `Text Original (2)`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r" \(\d+\)$", "", column).rpartition(".")[2])
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))


def naming_of(column: str) -> Naming:
    if (name := last_name(column)) == "spoiler_text":  # Mastodon's title
        return Naming.UNKNOWN
    if name in USUAL or name in WHOLE:
        return Naming.USUAL if name in USUAL else Naming.WHOLE
    return Naming.OTHER if name in OTHER or name.endswith(_ENDINGS) else Naming.UNKNOWN


def may_be_posts(column: str, cell: list[Any]) -> bool:
    """Not so the pieces of one text, nor a chat's second copy of them."""
    name = last_name(column)
    is_pieces = isinstance(joined(cell), str) and (name.startswith("text") or name == "runs")
    is_pieces |= naming_of(column) != Naming.UNKNOWN and any(isinstance(p, str) for p in cell)
    return any(isinstance(i, dict) for i in cell) and name not in _NEVER_POSTS and not is_pieces


def best_candidates(columns: Sequence[str], rows: Rows, by_content: bool = True) -> list[Candidate]:
    """The column that is the text; several, if they could each be it; or none.

    `rows` are the first few. Unless `by_content`, a column needs a known name.
    """
    found = []
    for column in columns:
        cells = [cell for row in rows if not is_blank(cell := row.get(column))]
        if naming_of(column) == Naming.UNKNOWN and any(
            isinstance(cell, list) and may_be_posts(column, cell) for cell in cells
        ):
            continue  # a post's replies are not its text
        counts = 2 * sum(map(is_number, cells)) > len(cells)  # some may read "n/a"
        if not counts or last_name(column) == "text":
            found.append(Candidate(column, naming_of(column), 0 if counts else mean_words(cells)))
    named = [each for each in found if each.naming != Naming.UNKNOWN]
    prose = [each for each in found if each.is_prose and (by_content or each in named)]
    # Beside prose, a `content` of codes or a `tweet` of links is not the text. Reddit's `selftext`
    # is, though the first posts may be links that have only a title.
    if prose:
        filled = [c for c in named if c.is_prose or (c.naming < Naming.OTHER and c.words > 0)]
        named = filled or [each for each in named if last_name(each.column) == "selftext"]
    if named:
        return [each for each in named if each.rank == min(other.rank for other in named)]
    if not prose and by_content and len(columns) == 1:
        return found
    most = max((each.words for each in prose), default=0)
    return [each for each in prose if _CLEAR_LEAD * each.words > most]


def title_of(text: str, columns: Sequence[str], rows: Rows) -> str | None:
    """The column with each post's own title. One that many rows share is what they are about."""
    name, holder = last_name(text), text.rpartition(".")[0]
    wanted = ("title", "spoiler_text", f"{name.partition('_')[0]}_title")
    found = (c for c in columns if last_name(c) in wanted and c.rpartition(".")[0] == holder)
    title = next(found, None) if not name.startswith(_ANSWERS) else None
    if title is None or title == text:
        return None
    cells = [cell for row in rows if isinstance(cell := row.get(title), str) and cell.strip()]
    is_own = 2 * len(set(cells)) > len(cells) and mean_words(cells) > 1
    return title if is_own or name == "selftext" or last_name(title) == "spoiler_text" else None


def fuller_columns(text: str, columns: Sequence[str]) -> dict[str, bool]:
    """Columns that may hold the whole of a cut `text`, each with whether it is always preferred."""
    own = text.rpartition(".")[0]
    return {
        column: naming == Naming.WHOLE and column.rpartition(".")[0] == own
        for column in columns
        if column != text and (naming := naming_of(column)) != Naming.UNKNOWN
    }
