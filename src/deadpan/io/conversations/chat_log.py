"""Chats and transcripts in plain text, where a time or a name opens each message."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from pathlib import PurePath

from deadpan.io.conversations import TEXT, THREAD, TIME, WRITER
from deadpan.io.encoding import InputFile
from deadpan.io.own_words.prefixes import BRACKETED, NAMED, NUMBERED, OTHERS, STAMPED
from deadpan.io.prose import word_count
from deadpan.io.tables.base import Row, Table
from deadpan.limits import RECORD_MB

_MARKS = "\u200e\u200f\u202a\u202b\u202c\u061c"  # of direction
_UNMARKED = dict.fromkeys(map(ord, _MARKS))
_NOT_NAMES = re.compile(r"(?i)note|update|edit|psa|breaking|tip|re|fyi|pros?|cons?|me|pov|also")
# What WhatsApp puts in place of a picture, a call or a deleted message, or after an edited one.
_STAND_IN = re.compile(
    r"^<[^\W\d][^<>\n]*[ \u0080-\uffff][^<>\n]*>$|^\S+\.\w{3,4} \([\w ]+\)$| ?<This message was "
    r"edited>|\u200e(?:<[^<>\n]+>|\w+ omitted)$|^(?:null|Missed (?:voice|video) call|You deleted "
    r"this message|This message was deleted|Diese Nachricht wurde gelöscht|Ce message a été "
    r"supprimé|Se eliminó este mensaje|Mensagem apagada|Questo messaggio è stato eliminato)\.?$|"
    r"^Messages and calls are end-to-end encrypted\..*",
    re.MULTILINE,
)
_LONGEST_PREFIX = 160  # characters
_LONGEST_TITLE = 6  # words in a line


class ChatLog(Table):
    """A line that has no `opening` goes on with the message above it."""

    def __init__(self, file: InputFile, opening: re.Pattern[str], lines: Sequence[str]) -> None:
        self._opening = opening
        found = [match for line in lines if (match := _opens(opening, line))]
        # In a log where hardly a line has a name, no name is expected.
        self._named = 3 * sum(bool(match["writer"]) for match in found) >= len(found)
        self._named |= opening is STAMPED and any(match["writer"] for match in found)
        super().__init__(file)

    def _read_layout(self, hints: Collection[str]) -> None:
        self.columns = [WRITER, TIME, THREAD, TEXT]
        self.choices.append("it is a conversation, with a row for each message")

    def _read_rows(self) -> Iterator[Row]:
        path = PurePath(self.name)
        thread = path.parent.stem if path.stem == "_chat" else path.stem
        for number, opening, lines in self._messages():
            found = opening.groupdict() if opening else {}
            writer, text = found.get("writer"), "".join(lines).strip()
            if not self._named:
                writer, text = None, f"{writer}: {text}" if writer else text
            if opening:
                is_notice = (self._named and not writer) or text.startswith("\u200e")
            else:
                is_notice = all(word_count(line) <= _LONGEST_TITLE for line in lines)
            if is_notice or not (text := _STAND_IN.sub("", text).strip()):
                self.notices += bool(opening or text)
                continue
            cells = (writer and writer.strip("~\u202f\xa0 "), found.get("time"), thread, text)
            yield Row(number, dict(zip(self.columns, cells, strict=True)))

    def _messages(self) -> Iterator[tuple[int, re.Match[str] | None, list[str]]]:
        """Each with the number of its first line. What precedes the first has no opening."""
        message: tuple[int, re.Match[str] | None, list[str]] = (1, None, [])
        size = 0
        for number, line in enumerate(self.file.lines(), 1):
            if opening := _opens(self._opening, line):
                yield message
                message, size = (number, opening, [_after(line, opening.end())]), 0
            else:
                RECORD_MB.check((size := size + len(line)) / 1e6, f"a message of {self.name}")
                message[2].append(line)
        yield message


def opening_of(lines: Sequence[str]) -> re.Pattern[str] | None:
    """How the messages open, if these first `lines` are a conversation and not one post each."""
    lines = [line for line in lines if line.strip()]
    counts: dict[re.Pattern[str], int] = {}
    for pattern in (STAMPED, *OTHERS, BRACKETED, NUMBERED, NAMED):
        found = [_opens(pattern, line) for line in lines]
        count, writers = sum(map(bool, found)), [m["writer"] for m in found if m and m["writer"]]
        # A message may begin on the line below its opening, but then that is no opening too.
        empty = sum(bool(a and b and not a.string[a.end() :].strip()) for a, b in pairwise(found))
        if pattern is NAMED:
            names = {name for name in writers if not _NOT_NAMES.fullmatch(name)}
            recur = 1 < len(names) == len(set(writers)) <= 0.75 * count
            fits = recur and found[0] and 2 * count > len(lines) and not counts
        else:
            fits = count == len(lines) or (count > 1 and _is_dense(found, writers))
        if fits and 3 * empty < count:
            counts[pattern] = count
    return max(counts, key=counts.__getitem__, default=None)


def _is_dense(found: Sequence[re.Match[str] | None], writers: Sequence[str]) -> bool:
    """Long messages leave few lines with an opening, but then it is the first, or names recur."""
    first = next(place for place, match in enumerate(found) if match)
    share = sum(map(bool, found)) / (len(found) - first)
    recur = len(set(writers)) < len(writers)
    return first < 8 and (share >= (0.3 if recur else 0.5) or (not first and bool(writers)))


def _opens(pattern: re.Pattern[str], line: str) -> re.Match[str] | None:
    start = line[:_LONGEST_PREFIX]
    start = start if start.isascii() else start.translate(_UNMARKED)
    return pattern.match(start, int(start[:1] == " "))


def _after(line: str, count: int) -> str:
    """The line without its first `count` characters, among which marks do not count."""
    end = count
    while (unmarked := len(line[:end].translate(_UNMARKED))) < count:
        end += count - unmarked
    return line[end:]
