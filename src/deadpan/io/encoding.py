"""Text files in whichever encoding they were saved."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import partial
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TextIO

from deadpan.errors import InputError
from deadpan.files import PathLike
from deadpan.io.compressed import open_bytes
from deadpan.limits import RECORD_MB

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


def open_text(path: PathLike, newline: str | None = None, encoding: str | None = None) -> TextIO:
    """Open a text file, packed or not, for streaming. `newline` is as for `open`.

    The `encoding` of an earlier opening saves a pass over the file.
    """
    try:
        with open_bytes(Path(path)) as file:
            encoding = encoding or _detect(file, path)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file; check the path") from None
    except (IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}; name a file that you can read") from None
    errors = _AS_WINDOWS if encoding.startswith(("utf-8", "cp1252")) else "replace"
    return TextIOWrapper(open_bytes(Path(path)), encoding, errors, newline)


def bounded_lines(file: TextIO, name: str) -> Iterator[str]:
    """A small packed file may hold one endless line."""
    longest = int(RECORD_MB.value * 1e6)
    while line := file.readline(longest + 1):
        if len(line) > longest:
            RECORD_MB.check(len(line) / 1e6, f"a line of {name}")
        yield line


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
    return _eight_bit_encoding(chain([head], iter(partial(file.read, _CHUNK), b"")))


def _eight_bit_encoding(chunks: Iterable[bytes]) -> str:
    """The whole file is read: the first accent may be on the last line."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    valid = invalid = 0
    evidence = b""
    for chunk in chunks:
        text = decoder.decode(chunk)
        faults = text.count("\ufffd") - chunk.count("\ufffd".encode())
        invalid += faults
        valid += len(text) - len(text.encode("ascii", "ignore")) - faults
        if faults > 0 and len(evidence) < _CHUNK:
            evidence += chunk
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
