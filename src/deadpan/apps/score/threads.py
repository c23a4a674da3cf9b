"""Gives each post those before it as context: its parents by id, or a chat's earlier messages."""

import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from tempfile import gettempdir
from typing import Any, NamedTuple

from deadpan.apps.score.inputs import Source
from deadpan.errors import DeadpanError, InputError
from deadpan.io.cells import is_missing, name_of, text_of
from deadpan.io.columns import named_column
from deadpan.io.conversations import THREAD
from deadpan.io.conversations.chat_log import ChatLog
from deadpan.io.dates import DATE_NAMES, DateReader
from deadpan.io.prose import is_blank
from deadpan.io.text_column import last_name

MOST_TURNS = 4
# In order of preference: X's numeric ids lose digits in many tools, and its `_str` ones do not.
_IDS = ("id_str", "id", "comment_id", "tweet_id", "message_id", "post_id", "cid")
PARENTS = (
    *("in_reply_to_status_id_str", "in_reply_to_status_id", "in_reply_to_tweet_id", "parent_id"),
    *("parent", "parent_comment_id", "reply_to_message_id", "reply_to_msg_id", "in_reply_to_id"),
    *("reply_to_id", "in_reply_to", "referenced_tweets"),
    *("reference.messageId", "message_reference.message_id"),
)
_CHATS = (THREAD, "thread_id", "chat_id", "chat", "chat_name", "conversation_id", "ticket_id")
_SHORT_NUMBER = re.compile(r"\d{1,7}")
_SCHEMA = """
    CREATE TABLE posts (source, number, chat, branch, time, id, kind, parent, parent_kind, text);
    CREATE INDEX by_number ON posts (source, number);
    CREATE INDEX by_id ON posts (id, source, number);
    CREATE INDEX in_order ON posts (source, chat, branch, time, number);
"""
_OF_ITS_KIND = "id = :parent AND (kind = :parent_kind OR '' IN (kind, :parent_kind))"
_IN_ITS_CHAT = "source = :source AND (chat = :chat OR NOT :is_local)"
_PARENT_QUERIES = (
    f"{_OF_ITS_KIND} AND {_IN_ITS_CHAT} AND number < :number ORDER BY number DESC",
    f"{_OF_ITS_KIND} AND {_IN_ITS_CHAT} AND number > :number ORDER BY number",
    f"{_OF_ITS_KIND} AND source != :source AND NOT :ids_repeat AND (chat = :chat OR NOT :is_local)",
)
_PREVIOUS_QUERIES = (
    "source = :source AND chat = :chat AND branch = :branch AND (time, number) < (:time, :number) "
    "ORDER BY time DESC, number DESC",
    # The first reply in a Slack thread answers the message that the thread is under.
    "id = :branch AND id != '' AND source = :source AND chat = :chat",
)


class _Post(NamedTuple):
    source: int
    number: int
    chat: str
    branch: str
    time: str
    id: str
    kind: str  # Reddit numbers its comments (t1_) and its submissions (t3_) apart
    parent: str
    parent_kind: str
    text: bytes


class Threads:
    """Every post is in a temporary database, so that memory stays level."""

    def __init__(self, sources: Sequence[Source], chosen: Mapping[str, str]) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self._in_turns: set[int] = set()  # the sources where a message answers the one before it
        self.replies = self.orphans = 0
        parents = [_column(source, chosen, "parent", PARENTS) for source in sources]
        if not any(parents) and not any(_column(s, chosen, "thread", _CHATS) for s in sources):
            raise _lacking(sources[0], "parent")
        try:
            for source, parent in zip(sources, parents, strict=True):
                rows = self._posts(source, chosen, parent)
                self._database.executemany(f"INSERT INTO posts VALUES (?{', ?' * 9})", rows)
            ids, repeated = self._database.execute(
                "SELECT count(*), total(texts > 1) FROM (SELECT count(DISTINCT text) AS texts "
                "FROM posts WHERE id != '' GROUP BY id, kind)"
            ).fetchone()
        except sqlite3.OperationalError as error:
            raise DeadpanError(
                f"{gettempdir()}: the threads cannot be kept ({error}); set TMPDIR to a folder "
                "with room"
            ) from None
        self._ids_repeat = repeated > ids / 100  # a few may be posts that were edited

    def above(self, source: Source, number: int) -> list[str]:
        """The texts before row `number`, oldest first, as far as the tables hold them."""
        post = self._first(["source = ? AND number = ?"], (id(source), number))
        texts: list[str] = []
        for step in range(MOST_TURNS):
            if post is None:
                break
            is_reply, known = bool(post.parent), post._asdict()
            # Chats number their messages from 1, so such an id means nothing outside its own.
            is_local = self._ids_repeat or _SHORT_NUMBER.fullmatch(post.parent) is not None
            known |= {"is_local": is_local, "ids_repeat": self._ids_repeat}
            in_turns = _PREVIOUS_QUERIES if post.source in self._in_turns else ()
            post = self._first(_PARENT_QUERIES if is_reply else in_turns, known)
            self.replies += is_reply and not step
            self.orphans += is_reply and not step and post is None
            texts += [post.text.decode()] if post and post.text else []
        return texts[::-1]

    def close(self) -> None:
        self._database.close()

    def _first(self, conditions: Sequence[str], values: Any) -> _Post | None:
        for condition in conditions:
            query = f"SELECT * FROM posts WHERE {condition} LIMIT 1"
            if found := self._database.execute(query, values).fetchone():
                return _Post(*found)
        return None

    def _posts(self, source: Source, chosen: Mapping[str, str], parent: str) -> Iterator[_Post]:
        chat = _column(source, chosen, "thread", _CHATS)
        own = _column(source, chosen, "id", (*_IDS, "ts"), but=parent)
        if not own and (parent or not chat):
            raise _lacking(source, "id")
        # Mails that share a subject need not answer each other, nor need a thread's comments.
        if chat and (not parent or (chat == THREAD and parent != "in_reply_to")):
            self._in_turns.add(id(source))
        times = _Times(source, id(source) in self._in_turns)
        chat = chat or _column(source, {}, "thread", ("channel_id", "channel"))
        for number, cells, _ in source.table:
            text = ""
            with suppress(InputError):  # the row's own verdict reports it
                text = text_of(cells, source.roles) or cells.get("title") or ""
            (kind, key), (parent_kind, to) = (
                _kind_and_key(cells.get(own)),
                _kind_and_key(cells.get(parent)),
            )
            is_submission = not is_blank(cells.get("title")) and not to
            kind = kind or ("t1_" if parent_kind else "t3_" if is_submission else "")
            branch = _kind_and_key(cells.get("thread_ts"))[1]
            place = (_kind_and_key(cells.get(chat))[1], "" if branch == key else branch)
            words = str(text).encode(errors="replace")
            yield _Post(
                id(source), number, *place, times.of(cells), key, kind, to, parent_kind, words
            )


class _Times:
    """Some exports list the newest message first. Where times cannot be read, rows keep order."""

    def __init__(self, source: Source, needed: bool) -> None:
        needed &= not isinstance(source.table, ChatLog)
        self._column = _column(source, {}, "time", DATE_NAMES) if needed else ""
        self._read, self._last = DateReader(), ""
        try:
            rows = source.table if self._column else ()
            self._read.learn(row.cells.get(self._column) for row in rows)
        except InputError:
            self._column = ""

    def of(self, cells: Mapping[str, Any]) -> str:
        try:
            self._last = str(self._read(cells.get(self._column)) or self._last)
        except InputError:
            self._column = ""
        return self._last


def _kind_and_key(cell: Any) -> tuple[str, str]:
    if isinstance(cell, list):  # X's references, of which one may be the post replied to
        replied = (r for r in cell if isinstance(r, dict) and r.get("type") == "replied_to")
        cell = next(replied, {}).get("id")
    key = "" if is_missing(cell) or cell == "root" else ascii(name_of(cell))[1:-1]
    return (key[:3], key[3:]) if key.startswith(("t1_", "t3_")) else ("", key)


def _column(
    source: Source, chosen: Mapping[str, str], role: str, names: tuple[str, ...], but: str = ""
) -> str:
    """The column's name, or "" if the table has none."""
    columns = [column for column in source.table.columns if column != but]
    if role in chosen:
        with suppress(InputError):  # another of the tables may have it
            return named_column(columns, role, chosen[role], source.table.name)
        return ""
    found = {c: name for c in columns if (name := c if c in names else last_name(c)) in names}
    return min(found, key=lambda c: (c.count("."), names.index(found[c])), default="")


def _lacking(source: Source, role: str) -> InputError:
    return InputError(
        f"{source.table.name}: `thread` needs a column with each post's {role}; "
        f"name it with `columns` {role}=NAME"
    )
