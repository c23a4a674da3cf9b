"""Mail: an mbox, or many files of one message each."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import parseaddr, parsedate_to_datetime
from functools import partial
from typing import Any

from deadpan.errors import InputError
from deadpan.io.conversations import TEXT, THREAD, TIME, WRITER
from deadpan.io.encoding import AS_WINDOWS, InputFile, Location
from deadpan.io.own_words.markup import QUOTED, html_as_text
from deadpan.io.own_words.replies import latest_reply
from deadpan.io.tables.base import Row, Table
from deadpan.limits import RECORD_MB

_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?From \S* .*\d\d:\d\d.*\s*$|From - ?\s*$")
_ESCAPED = re.compile(rb"^>(>*From )", re.MULTILINE)
_REPLY_MARKS = re.compile(r"^(?:(?:re|fwd?|aw|wg|sv|tr|rv)(?:\[\d+\])? ?: *)+", re.IGNORECASE)
_ID = re.compile(r"<([^<>]+)>")


class Mailbox(Table):
    """Rows are numbered by message. `others` are further files of mail."""

    def __init__(self, file: InputFile, others: Sequence[Location] = ()) -> None:
        self._others = others
        super().__init__(file)

    def _read_layout(self, hints: Collection[str]) -> None:
        self.columns = [WRITER, TIME, THREAD, TEXT, "address", "subject", "id", "in_reply_to"]

    def _read_rows(self) -> Iterator[Row]:
        files = (InputFile(path) if path else self.file for path in (None, *self._others))
        messages = ((file, raw) for file in files for raw in _messages_in(file))
        for number, (file, raw) in enumerate(messages, 1):
            cells: dict[str, Any] = dict.fromkeys(self.columns)
            try:
                mail = message_from_bytes(raw)
                cells |= _heading(mail)
                if _is_automatic(mail):
                    self.notices += 1
                    continue
                cells[TEXT] = _body(mail, self.file.encoding)
                yield Row(number, cells)
            except (ValueError, LookupError, RecursionError) as error:
                where = f" in {file.path.name}" if self._others else ""
                yield Row(number, cells, f"the mail{where} is damaged ({error}); export it again")


def _messages_in(file: InputFile) -> Iterator[bytes]:
    """The standard library's mbox reads only a plain file on disk, and indexes it in memory."""
    longest, message = int(RECORD_MB.value * 1e6), bytearray()
    with file.open_bytes() as opened:
        first = opened.readline(1000)
        is_mbox = bool(_SEPARATOR.match(first))
        message += b"" if is_mbox else first.removeprefix(b"\xef\xbb\xbf")
        for line in iter(partial(opened.readline, longest), b""):
            if is_mbox and line.startswith(b"From ") and _SEPARATOR.match(line):
                yield _ESCAPED.sub(rb"\1", bytes(message))
                message.clear()
            elif len(message) > longest:
                RECORD_MB.check(len(message) / 1e6, f"a message of {file.name}")
            else:
                message += line
    file.check_unchanged()
    if first:
        yield _ESCAPED.sub(rb"\1", bytes(message)) if is_mbox else bytes(message)


def _heading(mail: Message) -> dict[str, Any]:
    given = {name.lower(): " ".join(value.split()) for name, value in mail.raw_items()}
    if not given.keys() & {"from", "subject", "date"}:
        raise InputError("it has no header")
    name, address = map(_decoded_header, parseaddr(given.get("from", "")))
    subject, time = _decoded_header(given.get("subject", "")), given.get("date")
    with suppress(ValueError, OverflowError):
        time = time and parsedate_to_datetime(time).isoformat()
    earlier = _ID.findall(f"{given.get('references', '')} {given.get('in-reply-to', '')}")
    return {
        WRITER: name or address,
        TIME: time,
        THREAD: _REPLY_MARKS.sub("", subject),
        "address": address,
        "subject": subject,
        "id": given.get("message-id", "").strip("<>") or None,
        "in_reply_to": earlier[-1] if earlier else None,
    }


def _decoded_header(value: str) -> str:
    value = value.encode("utf-8", "surrogateescape").decode("utf-8", AS_WINDOWS)
    with suppress(HeaderParseError, LookupError, ValueError):
        return "".join(
            part if isinstance(part, str) else part.decode(charset or "raw-unicode-escape")
            for part, charset in decode_header(value)
        )
    return value


def _is_automatic(mail: Message) -> bool:
    """A bounce, a receipt or an out-of-office reply."""
    is_report = mail.get_content_type() == "multipart/report"
    return is_report or str(mail.get("auto-submitted", "")).lower().startswith("auto-replied")


def _body(mail: Message, encoding: str | None) -> str:
    """The plain text whole; or else the writer's own part of the HTML, which may be huge."""
    parts = list(_text_parts(mail))
    for kind in ("plain", "html"):
        for part in (part for part in parts if part.get_content_subtype() == kind):
            if transfer := part["content-transfer-encoding"]:  # a space after it would hide it
                part.replace_header("content-transfer-encoding", str(transfer).strip())
            payload: Any = part.get_payload(decode=True)
            if any("Base64" in type(defect).__name__ for defect in part.defects):
                raise InputError("its text is not valid Base64")
            charset = part.get_content_charset(encoding or "utf-8")
            if charset in ("utf-8", "us-ascii", "iso-8859-1", "windows-1252"):
                text = payload.decode("utf-8", AS_WINDOWS)  # mailers often mistake these four
            else:
                text = payload.decode("gb18030" if charset == "gb2312" else charset)
            text = latest_reply(html_as_text(text)).replace(QUOTED, "") if kind == "html" else text
            if text.strip():
                return text.replace("\r\n", "\n").strip()
    if mail.defects and not parts:
        raise InputError("its parts cannot be told apart")
    return ""


def _text_parts(part: Any) -> Iterator[Message]:
    """Attachments, and mail that is passed on within this one, are not the writer's words."""
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        for inner in part.get_payload():
            yield from _text_parts(inner)
    elif part.get_content_maintype() == "text" and part.get_content_disposition() != "attachment":
        yield part
