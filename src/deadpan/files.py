"""Output that appears whole or not at all, and the folder for caches."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from deadpan.errors import InputError

PathLike = str | os.PathLike[str]


def cache_folder() -> Path:
    """Where features, downloads and finished runs are kept: `DEADPAN_CACHE`, or the user's."""
    if chosen := os.environ.get("DEADPAN_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "deadpan"


def check_version(stored: PathLike, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(
            f"{stored} has format version {version}, and this deadpan reads up to {newest}; "
            "upgrade deadpan"
        )


def refuse_overwrite(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Fail if `output` is one of the `inputs`, under any name."""
    target = Path(output)
    for source in inputs:
        if target.exists() and Path(source).exists() and target.samefile(source):
            raise InputError(f"{output} is also the input; choose another name for the output")


@contextmanager
def atomic_file(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` on success."""
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError(f"{path} is a folder; name a file for the output")
    draft = _draft_beside(target)
    try:
        yield draft
        _flush(draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with atomic_file(path) as draft:
        draft.write_text(text, encoding="utf-8")


@contextmanager
def atomic_folder(path: PathLike, marker: str, parts: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a temporary folder, which replaces `path` on success.

    Only an empty folder, or an earlier output (known by its `marker` file), is replaced. Files
    that the user added to an earlier output are kept; those that match a glob of `parts` are not
    the user's.
    """
    target = Path(path).resolve()
    check_replaceable(path, marker)
    draft = _draft_beside(target)
    draft.mkdir()
    try:
        yield draft
        for file in draft.rglob("*"):
            if file.is_file():
                _flush(file)
        if not target.exists():
            draft.rename(target)
            return
        previous = _previous(target)
        shutil.rmtree(previous, ignore_errors=True)
        target.rename(previous)
        draft.rename(target)
        for kept in previous.iterdir():
            if not (target / kept.name).exists() and not any(map(kept.match, parts)):
                kept.rename(target / kept.name)
        shutil.rmtree(previous)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def check_replaceable(path: PathLike, marker: str) -> None:
    """Fail now, not after hours of work, if `atomic_folder` would refuse `path`."""
    recover_folder(path)
    target = Path(path)
    if target.is_file():
        raise InputError(f"{path} is a file; name a folder for the output")
    if target.is_dir() and any(target.iterdir()) and not (target / marker).is_file():
        raise InputError(f"{path} holds other files; choose a new or empty folder")
    _draft_beside(target.resolve())


def recover_folder(path: PathLike) -> None:
    """Put back the old folder if a kill fell between the two renames of `atomic_folder`."""
    target = Path(path).resolve()
    if not target.exists() and _previous(target).is_dir():
        _previous(target).rename(target)


def _previous(target: Path) -> Path:
    return target.with_name(f".{target.name}.previous")


def _draft_beside(target: Path) -> Path:
    draft = target.with_name(f".{target.stem}.{uuid.uuid4().hex[:8]}.draft{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
    except OSError as error:
        raise InputError(
            f"{target} cannot be written ({error.strerror}); choose a folder that you can write to"
        ) from None
    draft.unlink()
    return draft


def _flush(file: Path) -> None:
    with file.open("rb+") as handle:
        os.fsync(handle.fileno())
