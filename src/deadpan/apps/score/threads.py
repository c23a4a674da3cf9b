"""Gives each reply the posts above it as context, from a table's ids and parent ids."""

import re
import sqlite3
from collections.abc import Iterable, Mapping
from typing import Any

from deadpan.apps.score.inputs import Source
from deadpan.errors import InputError
from deadpan.io.cells import is_missing, name_of, text_of
from deadpan.io.prose import is_blank
from deadpan.io.text_column import last_name

MOST_TURNS = 4
# In order of preference: X's numeric ids lose digits in many tools, and its `_str` ones do not.
_IDS = ("id_str", "id", "comment_id", "tweet_id", "message_id", "post_id", "cid")
_PARENTS = (
    "in_reply_to_status_id_str",
    "in_reply_to_status_id",
    "in_reply_to_tweet_id",
    "parent_id",
    "parent",
    "parent_comment_id",
    "reply_to_message_id",
    "in_reply_to_id",
    "reply_to_id",
    "referenced_tweets",
)
_REDDIT_KIND = re.compile(r"^t[13]_")


class Threads:
    """Every post by its id, in a temporary database, so that memory stays level."""

    def __init__(self, sources: Iterable[Source], chosen: Mapping[str, str]) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE posts (id TEXT PRIMARY KEY, parent, text)")
        self._parent_column: dict[int, str | None] = {}
        self.replies = self.orphans = 0
        for source in sources:
            own = _column(source, chosen.get("id"), _IDS)
            parent = self._parent_column[id(source)] = _column(
                source, chosen.get("parent"), _PARENTS
            )
            if own is None:
                raise _lacking(source, "id")
            self._database.executemany(
                "INSERT OR IGNORE INTO posts VALUES (?, ?, ?)", _posts(source, own, parent)
            )
        if not any(self._parent_column.values()):
            raise _lacking(source, "parent")

    def above(self, source: Source, cells: Mapping[str, Any]) -> list[str]:
        """The texts that the row answers, oldest first, as far as the tables hold them."""
        parent, texts = _key(cells.get(self._parent_column[id(source)] or "")), []
        self.replies += parent is not None
        for step in range(MOST_TURNS):
            query = "SELECT parent, text FROM posts WHERE id = ?"
            if not (found := self._database.execute(query, [parent]).fetchone()):
                self.orphans += parent is not None and not step
                break
            parent, text = found
            texts += [text.decode(errors="replace")] if text else []
        return texts[::-1]

    def close(self) -> None:
        self._database.close()


def _posts(source: Source, own: str, parent: str | None) -> Iterable[tuple[Any, ...]]:
    for row in source.table:
        try:
            text = text_of(row.cells, source.roles) or row.cells.get("title") or ""
        except InputError:
            text = ""  # the row's own verdict reports it
        if key := _key(row.cells.get(own)):
            yield key, _key(row.cells.get(parent or "")), str(text).encode(errors="replace")


def _key(cell: Any) -> str | None:
    if isinstance(cell, list):  # X's references, of which one may be the post replied to
        replied = (r for r in cell if isinstance(r, dict) and r.get("type") == "replied_to")
        cell = next(replied, {}).get("id")
    if is_blank(cell) or is_missing(cell) or cell == "root":
        return None
    return _REDDIT_KIND.sub("", ascii(name_of(cell))[1:-1])


def _column(source: Source, chosen: str | None, names: tuple[str, ...]) -> str | None:
    columns = source.table.columns
    if chosen:
        return next((name for name in columns if name.casefold() == chosen.casefold()), None)
    found = [column for column in columns if last_name(column) in names]
    return min(found, key=lambda c: (c.count("."), names.index(last_name(c))), default=None)


def _lacking(source: Source, role: str) -> InputError:
    return InputError(
        f"{source.table.name}: `thread` needs a column with each post's {role}; "
        f"name it with `columns` {role}=NAME"
    )
