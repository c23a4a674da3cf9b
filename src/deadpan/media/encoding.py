"""Text files in whichever encoding they were saved."""

import codecs
import re
from pathlib import Path
from typing import BinaryIO, TextIO

from deadpan.errors import InputError
from deadpan.files import PathLike

_CHUNK = 1 << 16
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_FOREIGN_WORD = re.compile(rb"[\x80-\xff]{4,}")
_AS_WINDOWS = "deadpan.windows"


def open_text(path: PathLike, newline: str | None = None) -> TextIO:
    """Open a text file for streaming. `newline` is as for `open`."""
    try:
        with Path(path).open("rb") as file:
            encoding = _detect(file, path)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file; check the path") from None
    except (IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}; name a file that you can read") from None
    errors = _AS_WINDOWS if encoding.startswith(("utf-8", "cp1252")) else "replace"
    return Path(path).open(encoding=encoding, errors=errors, newline=newline)


def _detect(file: BinaryIO, path: PathLike) -> str:
    head = file.read(4096)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and min(even, odd) < max(even, odd) / 8:
        return "utf-16-le" if odd > even else "utf-16-be"
    if len(_CONTROL_BYTES.findall(head)) > max(8, len(head) / 20):
        raise InputError(f"{path} is not a text file; save it as UTF-8 text")
    file.seek(0)
    return _eight_bit_encoding(file)


def _eight_bit_encoding(file: BinaryIO) -> str:
    """The whole file is read: the first accent may be on the last line."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    valid = invalid = 0
    evidence = b""
    while chunk := file.read(_CHUNK):
        text = decoder.decode(chunk)
        faults = text.count("\ufffd") - chunk.count("\ufffd".encode())
        invalid += faults
        valid += len(text) - len(text.encode("ascii", "ignore")) - faults
        if faults > 0 and not evidence:
            evidence = chunk
    if valid >= invalid:
        return "utf-8"
    # Statistical detectors mistake short Western files for other code pages, so one is asked
    # only when whole words lie outside ASCII.
    outside_ascii = sum(byte > 127 for byte in evidence)
    if sum(map(len, _FOREIGN_WORD.findall(evidence))) > max(outside_ascii / 2, 16):
        from charset_normalizer import from_bytes

        if guess := from_bytes(evidence.rpartition(b"\n")[0] or evidence).best():
            return guess.encoding
    return "cp1252"


def _read_as_windows(error: UnicodeError) -> tuple[str, int]:
    """A stray byte in UTF-8 was nearly always pasted from cp1252; its five gaps are Latin-1."""
    if not isinstance(error, UnicodeDecodeError):
        raise error
    byte = error.object[error.start : error.start + 1]
    return byte.decode("cp1252", "ignore") or byte.decode("latin-1"), error.start + 1


codecs.register_error(_AS_WINDOWS, _read_as_windows)
