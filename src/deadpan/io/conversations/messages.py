"""Messages in JSON: Slack, Telegram, Discord, Messenger, Teams, Google Chat and transcripts."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from deadpan.errors import InputError
from deadpan.io.conversations import THREAD, TIME, WRITER
from deadpan.io.prose import is_blank, is_number, joined, mended

# Lists of these names are a conversation in parts, and not a text in pieces.
TRANSCRIPTS = ("segments", "utterances", "transcription", "chunks")
_CHATS = ("messages", "messagelist", *TRANSCRIPTS)
_WRITERS = """user_profile.real_name from.user.displayName author.nickname author.name
    author.username creator.name sender.name sender_name senderName displayName user_name from
    author sender speaker username user role""".split()  # noqa: SIM905
_TIMES = """date timestamp timestamp_ms ts createdDateTime created_date created_at start
    originalarrivaltime timestamps.from""".split()  # noqa: SIM905
_CHAT_NAMES = ("channel.name", "name", "title", "threadName", "displayName", "channel_id", "id")
_TEXTS = ("text", "content", "body.content", "body", "message")
# For each field that tells the kind of a message, the kinds that no person wrote.
_NOTICES = {
    "subtype": r"(channel|group|reminder|huddle|bot)_(?!message).*|(un)?pinned_item|tombstone",
    "type": r"service|Recipient\w+|Call|Channel\w+|GuildMemberJoin|ThreadCreated",
    "messageType": r"systemEventMessage|chatEvent|unknownFutureValue",
    "messagetype": r"(ThreadActivity|Event)/.*",
    "role": "system|tool",
    "content": r"(.{1,60} )?(sent an attachment\.|[Rr]eacted .{1,30} to your message ?|"
    r"[Ll]iked a message)",
}
_DISCORD_NOTICES = range(1, 19)
_NOTICE_PATTERNS = {field: re.compile(kinds) for field, kinds in _NOTICES.items()}


def are_messages(path: str, records: Sequence[Mapping[str, Any]]) -> bool:
    """Whether these flattened `records`, which lie at `path`, are a conversation."""
    signs = ({"ts", "type", "text"}, {"messageType", "body.content"}, {"channel_id", "author.id"})
    is_export = any(sign <= record.keys() for record in records[:5] for sign in signs)
    has_text = any(name in record for record in records for name in _TEXTS)
    return has_text and (is_export or path.rpartition(".")[2].lower() in _CHATS)


def is_notice(cells: Mapping[str, Any]) -> bool:
    """Whether an app wrote it, or it has no words, as a picture or a sticker has none."""
    for field, kinds in _NOTICE_PATTERNS.items():
        if isinstance(kind := cells.get(field), str) and kinds.fullmatch(kind):
            return True
    if "channel_id" in cells and cells.get("type") in _DISCORD_NOTICES:
        return True
    return all(is_blank(joined(cells.get(name))) for name in _TEXTS)


def chat_name(holder: Mapping[str, Any]) -> str | None:
    """From the flattened fields beside the list of messages."""
    return _first(holder, _CHAT_NAMES)


def message_cells(cells: Mapping[str, Any], chat: str) -> dict[str, Any]:
    """The writer, time and thread, where the message has no fields of those names."""
    from deadpan.io.dates import DateReader

    time = next((cells[name] for name in _TIMES if not is_blank(cells.get(name))), None)
    if is_number(time) and "start" not in cells:
        with suppress(InputError):
            time = f"{DateReader()(time):%Y-%m-%dT%H:%M:%S}Z"
    thread = _first(cells, ("chatId", "channel_id")) or chat
    found = {WRITER: _first(cells, _WRITERS), TIME: time, THREAD: thread}
    return {name: cell for name, cell in found.items() if name not in cells}


def _first(cells: Mapping[str, Any], names: Sequence[str]) -> str | None:
    found = (cells[name] for name in names if isinstance(cells.get(name), str | int))
    return next((mended(str(cell)) for cell in found if cell != ""), None)
