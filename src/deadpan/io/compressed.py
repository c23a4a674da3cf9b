"""A file's bytes, unpacked as they are read if it is gz, bz2, xz, zst or zip."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO, Any, BinaryIO

from deadpan.errors import InputError

SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip")
_LARGEST_WINDOW = 2**31  # as in Reddit's dumps
_NOTES = ("readme", "license", "licence")


def open_bytes(path: Path) -> BinaryIO:
    """Damage in a packed file raises InputError where it is met."""
    unpack = _unpacker(path)
    return path.open("rb") if unpack is None else io.BufferedReader(_Checked(path, unpack))


def is_packed(path: Path) -> bool:
    return _unpacker(path) is not None


def inner_suffix(path: Path) -> str:
    """That of the file inside: `.csv` for `posts.csv.gz`, or for a zip that holds `posts.csv`."""
    if _unpacker(path) is _unzip:
        with zipfile.ZipFile(path) as archive:
            return PurePosixPath(_only_member(archive, path)).suffix.lower()
    return (Path(path.stem) if path.suffix.lower() in SUFFIXES else path).suffix.lower()


def _unpacker(path: Path) -> Callable[[Path], Any] | None:
    with path.open("rb") as file:
        start = file.read(10)
    if start.startswith(b"PK\x03\x04") and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:  # a workbook is a zip too
            return None if "[Content_Types].xml" in archive.namelist() else _unzip
    if start[:3] == b"BZh" and start[4:] in (b"1AY&SY", b"\x17rE8P\x90"):
        return bz2.open
    if start[:4] == b"\x28\xb5\x2f\xfd" or start[1:4] == b"\x2a\x4d\x18":
        return _Zstandard
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open
    return gzip.open if start.startswith(b"\x1f\x8b") else None


def _unzip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        return archive.open(_only_member(archive, path))


def _only_member(archive: zipfile.ZipFile, path: Path) -> str:
    files = [PurePosixPath(entry.filename) for entry in archive.infolist() if not entry.is_dir()]
    files = [file for file in files if not any(p.startswith((".", "__MACOSX")) for p in file.parts)]
    files = [file for file in files if file.stem.lower() not in _NOTES] or files
    if len(files) != 1:
        listed = "".join(f", {file}" for file in files[:5])
        raise InputError(f"{path} holds {len(files)} files{listed}; unpack it, and name the tables")
    return str(files[0])


class _Zstandard:
    """The library's own reader ends without a word where a file is cut off."""

    def __init__(self, path: Path) -> None:
        import zstandard

        self._file = path.open("rb")
        self._new = zstandard.ZstdDecompressor(max_window_size=_LARGEST_WINDOW).decompressobj
        self._frame, self._ready, self._begun = self._new(), io.BytesIO(), False
        self.close = self._file.close

    def read(self, size: int) -> bytes:
        while not (part := self._ready.read(size)):
            packed = b""
            if self._frame.eof:
                packed, self._frame, self._begun = self._frame.unused_data, self._new(), False
            # Small steps, since a few bytes may unpack to very many.
            if not (packed := packed or self._file.read(2048)):
                if self._begun:
                    raise EOFError("it ends within a frame")
                return b""
            self._ready, self._begun = io.BytesIO(self._frame.decompress(packed)), True
        return part


class _Checked(io.RawIOBase):
    def __init__(self, path: Path, unpack: Callable[[Path], Any]) -> None:
        self._path, self._stream = path, None
        self._stream = self._attempt(lambda: unpack(path))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        part = self._attempt(lambda: self._stream and self._stream.read(len(buffer)))
        buffer[: len(part)] = part
        return len(part)

    def close(self) -> None:
        if self._stream:
            self._stream.close()
        super().close()

    def _attempt(self, step: Callable[[], Any]) -> Any:
        try:
            return step()
        except (InputError, ImportError):
            raise
        except Exception as error:  # each format has errors of its own
            raise InputError(
                f"{self._path} cannot be unpacked ({error}); get a whole copy, with no password"
            ) from None
