"""A user's file as bytes or as text, unpacked and decoded as it is read."""

import codecs
import os
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from io import TextIOWrapper
from pathlib import Path, PurePath
from pkgutil import resolve_name
from typing import Any, BinaryIO, TextIO

from deadpan.errors import InputError, warn
from deadpan.files import PathLike
from deadpan.limits import RECORD_MB

Location = Path | zipfile.Path  # on disk, or in a zip
PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip")

_PACKERS = {
    rb"\x1f\x8b": "gzip",
    rb"BZh\d(1AY&SY|\x17rE8P\x90)": "bz2",
    rb"\xfd7zXZ": "lzma",
    rb"\x28\xb5\x2f\xfd|.\x2a\x4d\x18": "compression.zstd"
    if sys.version_info >= (3, 14)
    else "backports.zstd",
}
_LONG_WINDOW = {100: 31}  # zstd's window_log_max, as Reddit's dumps need it
_SAMPLE = 1 << 16
# Those that spreadsheets and editors save. Among all that it knows, chardet misjudges short files.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman", "koi8-r"),
    *(f"cp{number}" for number in (*range(1250, 1259), 874, 932, 949)),
    *("gb18030", "big5", "euc-jp", "iso8859-2"),
)
_COMMONEST = {"Windows-1252": 1.3, "MacRoman": 1.24}
AS_WINDOWS = "deadpan.windows"
# Half of an emoji, where a site has cut a post, costs no more than itself.
_ERRORS = {"utf-16": "replace"} | dict.fromkeys(("utf-8", "utf-8-sig", "cp1252"), AS_WINDOWS)


class InputFile:
    """`suffix` is that of what it holds: `.csv` for `posts.csv.gz`."""

    def __init__(self, path: PathLike | Location, encoding: str | None = None) -> None:
        self.path = path if isinstance(path, zipfile.Path) else Path(path)
        self.name, self.suffix = str(path), inner_suffix(self.path.name)
        self.encoding, self.is_packed = encoding, isinstance(path, zipfile.Path)
        self._errors, self._state = "strict", None
        self._held: BinaryIO | None = None

    @contextmanager
    def open_bytes(self) -> Iterator[BinaryIO]:
        try:
            with ExitStack() as stack:
                if self._held:
                    self._held.seek(0)
                yield self._held or self._opened(stack)
        except (InputError, ImportError):
            raise
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
            cause = "no such file" if isinstance(error, FileNotFoundError) else error.strerror
            raise InputError(f"{self.name}: {cause}; name a file that you can read") from None
        except UnicodeError:
            raise InputError(
                f"{self.name} is not all {self.encoding}; name its encoding with `encoding`"
            ) from None
        except Exception as error:  # each packer has errors of its own
            if not self.is_packed or getattr(error, "errno", None):
                raise
            raise InputError(
                f"{self.name} cannot be unpacked ({error}); get a whole copy, with no password"
            ) from None

    def _opened(self, stack: ExitStack) -> BinaryIO:
        file: Any = stack.enter_context(self.path.open("rb"))
        self._state = self._state or self._state_now()
        for start, module in _PACKERS.items():
            if re.match(start, file.peek(10), re.DOTALL):
                self.is_packed, more = True, {"options": _LONG_WINDOW} if "zstd" in module else {}
                return stack.enter_context(resolve_name(module).open(file, **more))
        return file

    @contextmanager
    def held_open(self) -> Iterator[BinaryIO]:
        """Within this, each opening goes back to the start of the one open file."""
        with self.open_bytes() as self._held:
            try:
                yield self._held
            finally:
                self._held = None

    @contextmanager
    def open_text(self, newline: str | None = None) -> Iterator[TextIO]:
        with self.open_bytes() as file:
            self.encoding = self.encoding or self._detect(file)
            try:
                text = TextIOWrapper(file, self.encoding, self._errors, newline)
            except LookupError:
                raise InputError(f"`encoding` {self.encoding} is unknown; try cp1252") from None
            try:
                yield text
            finally:
                if not file.closed:
                    text.detach()

    def lines(self, newline: str | None = None) -> Iterator[str]:
        """Each is bounded, since a small packed file may hold one endless line."""
        longest = int(RECORD_MB.value * 1e6)
        with self.open_text(newline) as file:
            for line in iter(partial(file.readline, longest + 1), ""):
                if len(line) > longest:
                    RECORD_MB.check(len(line) / 1e6, f"a line of {self.name}")
                yield line.removeprefix("\ufeff")

    def check_as_one_record(self) -> None:
        """Before it is read whole, since a small packed file may hold any amount."""
        with self.open_bytes() as file:
            while self.is_packed and file.read(_SAMPLE):
                RECORD_MB.check(file.tell() / 1e6, f"what {self.name} holds")

    def check_unchanged(self) -> None:
        if self._state not in (None, self._state_now()):
            raise InputError(
                f"{self.name} changed while it was read; run the command again once it is complete"
            )

    def _state_now(self) -> Any:
        on_disk = self.path if isinstance(self.path, Path) else str(self.path.root.filename)
        status = Path(on_disk).stat() if os.path.lexists(on_disk) else None
        return status and (status.st_size, status.st_mtime_ns)

    def _detect(self, file: BinaryIO) -> str:
        sample = _evidence(file)
        found: str | None = "utf-8-sig" if sample.startswith(codecs.BOM_UTF8) else "utf-8"
        if not _is_utf8(sample):  # chardet takes longer to load than a small table does to score
            import chardet

            guesses = chardet.detect_all(sample, True, include_encodings=_ENCODINGS)
            found = max(guesses, key=_likelihood)["encoding"]
        if found is None:
            raise InputError(f"{self.name} is not a text file; if it is, name its `encoding`")
        if not (found := codecs.lookup(found).name).startswith("utf"):
            warn(f"{self.name} is read as {found}; if its letters look wrong, name its `encoding`")
        self._errors = _ERRORS.get(found, "strict")
        return found


def open_text(path: PathLike, encoding: str | None = None) -> AbstractContextManager[TextIO]:
    return InputFile(path, encoding).open_text()


def unless_unicode(path: PathLike, encoding: str | None) -> str | None:
    """The `encoding` of a command's main file, for a further one that deadpan may have written."""
    if encoding is None:
        return None
    with InputFile(path).open_bytes() as file:
        sample = _evidence(file)
    is_utf16 = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return None if is_utf16 or _is_utf8(sample) else encoding


def inner_suffix(name: str) -> str:
    path = PurePath(name.lower())
    return (PurePath(path.stem) if path.suffix in PACKED_SUFFIXES else path).suffix


def _evidence(file: BinaryIO) -> bytes:
    """The first lines that are not ASCII, which may be the last. UTF-16 shows at its start."""
    start, sample = file.read(4096), b""
    file.seek(0)
    if 8 * start.count(0) > len(start):
        return start
    while len(sample) < _SAMPLE and (more := file.read(_SAMPLE) + file.readline(_SAMPLE)):
        if not more.isascii():
            sample += b"".join(line for line in more.splitlines(True) if not line.isascii())
    file.seek(0)
    return sample


def _likelihood(guess: Any) -> float:
    """A few accents fit many code pages about as well, and then the commonest is meant."""
    return (guess["confidence"] + 0.005) * _COMMONEST.get(guess["encoding"], 1)


def _is_utf8(sample: bytes) -> bool:
    """It may have a few stray bytes."""
    text = sample.decode("utf-8", "ignore")
    accents = len(text) - len(text.encode("ascii", "ignore"))
    return len(sample) - len(text.encode()) <= accents and 8 * sample.count(0) <= len(sample)


def _read_as_windows(error: Any) -> tuple[str, int]:
    """A stray byte in UTF-8 was nearly always pasted from cp1252, whose five gaps are Latin-1."""
    byte = error.object[error.start : error.start + 1]
    return byte.decode("cp1252", "ignore") or byte.decode("latin-1"), error.start + 1


codecs.register_error(AS_WINDOWS, _read_as_windows)
