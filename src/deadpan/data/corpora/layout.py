"""Finding a corpus's files, wherever in its folder a download or a clone left them."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from deadpan.errors import InputError
from deadpan.files import cache_folder

_DEPTH = 3


def folders_in(folder: Path, depth: int = _DEPTH) -> Iterator[Path]:
    """`folder` and those below it, nearest first, without hidden ones and archivers' clutter."""
    level = [folder]
    for _ in range(depth + 1):
        yield from level
        level = [
            Path(entry.path)
            for parent in level
            if os.access(parent, os.R_OK | os.X_OK)
            for entry in sorted(os.scandir(parent), key=lambda entry: entry.name)
            if entry.is_dir() and not entry.name.startswith((".", "__MACOSX"))
        ]


def find(folder: Path, *names: str) -> Path | None:
    """The nearest of `names` in or below `folder`, or else beside it."""
    for place in folders_in(folder):
        for name in names:
            if (place / name).exists():
                return place / name
    return next((folder.parent / name for name in names if (folder.parent / name).exists()), None)


def require(folder: Path, corpus: str, *names: str) -> Path:
    if found := find(folder, *names):
        return found
    raise InputError(
        f"{folder} holds no {' or '.join(names)}; name the folder of {corpus}, "
        f"or fetch what it lacks with: deadpan data get {corpus} -o {folder}"
    )


def files_by_stem(folder: Path) -> dict[str, Path]:
    names = sorted(entry.name for entry in os.scandir(folder) if entry.is_file())
    return {name.rpartition(".")[0]: folder / name for name in names if not name.startswith(".")}


def unpacked_folder(packed: Path) -> Path:
    """The place in the cache for the contents of an archive or a Parquet shard."""
    status = packed.stat()
    identity = f"{packed.resolve()} {status.st_size} {status.st_mtime_ns}"
    return cache_folder() / "unpacked" / hashlib.sha256(os.fsencode(identity)).hexdigest()[:16]
