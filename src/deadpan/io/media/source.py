"""Naming, opening and hashing media in any of the forms that a Sample accepts."""

import hashlib
import io
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeGuard, TypeVar

from deadpan.errors import InputError
from deadpan.sample import MediaFile, Sample

_URL = re.compile(r"[a-z][a-z0-9+.-]+:/", re.IGNORECASE)
BYTES = (bytes, bytearray, memoryview)
T = TypeVar("T")


class Clip:
    """A sound or video file, with what has been read of it, so that its readers open it once."""

    def __init__(self, source: MediaFile) -> None:
        self.source, self.open = source, ExitStack()
        self.known: dict[str, Any] = {}

    def close(self) -> None:
        self.known.clear()
        self.open.close()


def remembered(source: object, name: str, read: Callable[[], T]) -> T:
    """The result of `read`, which for a Clip is read only once."""
    if not isinstance(source, Clip):
        return read()
    if name not in source.known:
        source.known[name] = read()
    result: T = source.known[name]
    return result


@contextmanager
def shared_clips(samples: Sequence[Sample]) -> Iterator[list[Sample]]:
    """`samples` with a Clip for each distinct sound or video file."""
    clips: dict[object, Clip] = {}

    def with_clips(sample: Sample) -> Sample:
        files = {n: s for n in ("audio", "video") if is_file_source(s := getattr(sample, n))}
        shared: dict[str, Any] = {
            name: clips.setdefault(id(file) if isinstance(file, BYTES) else file, Clip(file))
            for name, file in files.items()
        }
        return sample.replace(**shared) if shared else sample

    try:
        yield list(map(with_clips, samples))
    finally:
        for clip in clips.values():
            clip.close()


def is_file_source(source: object) -> TypeGuard[MediaFile]:
    """Whether `source` is an encoded file, by path or by content, and not decoded data."""
    return isinstance(source, (str, os.PathLike, Clip, *BYTES))


def source_name(source: object) -> str:
    """What to call `source` in a message."""
    if isinstance(source, Clip):
        return source_name(source.source)
    if isinstance(source, (str, os.PathLike)):
        return os.fsdecode(source)
    if isinstance(source, BYTES):
        return f"the given file ({len(source):,} bytes)"
    if isinstance(source, tuple):
        return "the given sound"
    return "the given picture" if _is_picture(source) else f"the given {type(source).__name__}"


def open_source(source: object) -> BinaryIO:
    """Open a local file, or bytes, for reading. URLs, folders, pipes and devices are refused."""
    if isinstance(source, Clip):
        return open_source(source.source)
    if isinstance(source, BYTES):
        return io.BytesIO(source)
    if not isinstance(source, (str, os.PathLike)):
        raise InputError(f"media must be a path or a file's bytes, not {type(source).__name__}")
    name, path = source_name(source), Path(source)
    try:
        if path.is_file():
            return path.open("rb")
        if path.exists():
            kind = "a folder" if path.is_dir() else "a pipe or a device"
            raise InputError(f"{name} is {kind}; name a file")
    except OSError as error:
        raise InputError(f"{name:.300} cannot be read: {error.strerror}") from None
    if _URL.match(name):
        raise InputError(f"{name} is a URL, and only local files are read; download it first")
    raise InputError(f"{name}: no such file; check the path")


def file_size(file: BinaryIO) -> int:
    """The size of an open file, which is left at its start."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return size


def content_hash(source: Any) -> str:
    """SHA-256 of the content. A file hashes alike under any name, and as bytes."""
    if isinstance(source, Clip):
        return remembered(source, "hash", lambda: content_hash(source.source))
    if is_file_source(source):
        with open_source(source) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    if isinstance(source, tuple):
        return _digest("sound", *(content_hash(part) for part in source))
    if _is_picture(source):
        # Everything that load_image reads besides the pixels.
        details = (source.getpalette(), source.info.get("transparency"), dict(source.getexif()))
        return _digest(source.mode, source.size, details, data=source.tobytes())

    import numpy as np

    try:
        array = np.asarray(source)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{source_name(source)} is not media; give a path, bytes or an array")
    return _digest(array.dtype.str, array.shape, data=array.tobytes())


def _is_picture(source: object) -> bool:
    return hasattr(source, "getbands")


def _digest(*description: object, data: bytes = b"") -> str:
    digest = hashlib.sha256(repr(description).encode())
    digest.update(data)
    return digest.hexdigest()
