"""Files and folders that appear whole or not at all, and the folder for caches."""

import errno
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from deadpan.errors import InputError

PathLike = str | os.PathLike[str]

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_DRAFT = re.compile(r"\..*\.([0-9a-f]{8})\.draft(\.[^.]*)?")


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


@contextmanager
def atomic_file(path: PathLike) -> Iterator[Path]:
    """Yield an empty file with the same suffix, which becomes `path` on success."""
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError(f"{path} is a folder; name a file for the output")
    with _draft_of(target, is_folder=False) as draft:
        yield draft
        _flush(draft)
        copy_permissions(target, draft)
        draft.replace(target)


def write_text(path: PathLike, text: str) -> None:
    with atomic_file(path) as draft:
        draft.write_text(text, encoding="utf-8")


@contextmanager
def atomic_folder(path: PathLike) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `path` and of all in it on success."""
    recover_folder(target := Path(path).resolve())
    with _draft_of(target, is_folder=True) as draft:
        yield draft
        for made in draft.rglob("*"):
            if not made.is_symlink():
                _flush(made)
                copy_permissions(target / made.relative_to(draft), made)
        copy_permissions(target, draft)
        shutil.rmtree(_previous(target), ignore_errors=True)
        if target.exists():
            target.rename(_previous(target))
        draft.rename(target)
        shutil.rmtree(_previous(target), ignore_errors=True)


def recover_folder(path: PathLike) -> None:
    """Put back the old folder if a kill fell between the two renames of `atomic_folder`."""
    target = Path(path).resolve()
    if not target.exists() and _previous(target).is_dir():
        _previous(target).rename(target)


@contextmanager
def naming_full_disk(place: PathLike) -> Iterator[None]:
    """A write that finds no room does not say where; this says that it was in `place`."""
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM and not error.filename:
            raise OSError(error.errno, os.strerror(error.errno), os.fspath(place)) from None
        raise


def check_writable(path: PathLike) -> None:
    with _draft_of(Path(path).resolve(), is_folder=False):
        pass


def copy_permissions(old: Path, new: Path, extra: int = 0) -> None:
    """Those of `old`, if there is one. Only the superuser may also keep its owner."""
    if not old.exists() or old.is_dir() != new.is_dir():
        return
    status = old.stat()
    for owner in (status.st_uid, -1) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(new, owner, status.st_gid)
    with suppress(OSError):  # some file systems have no modes
        new.chmod(stat.S_IMODE(status.st_mode) | extra)


def remove_dead_drafts(folder: Path) -> None:
    """A draft's writer holds a lock, which the system frees if that process is killed."""
    from filelock import FileLock

    for draft in folder.glob(".*.draft*"):
        if named := _DRAFT.fullmatch(draft.name):
            lock = _lock_file(folder, named[1])
            with suppress(OSError, NotImplementedError):  # filelock's Timeout is an OSError
                with FileLock(lock, blocking=False):
                    _remove(draft)
                lock.unlink(missing_ok=True)


_swept_once = cache(remove_dead_drafts)  # a folder of media gets thousands of files


@contextmanager
def _draft_of(target: Path, is_folder: bool) -> Iterator[Path]:
    from filelock import FileLock

    mark = uuid.uuid4().hex[:8]
    draft = target.with_name(f".{target.stem[:100]}.{mark}.draft{target.suffix}")
    lock = FileLock(_lock_file(target.parent, mark), thread_local=False)
    try:
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            _swept_once(target.parent)
            with suppress(NotImplementedError):  # without locks, no draft is taken for dead
                lock.acquire()
            draft.mkdir() if is_folder else draft.touch()
        except OSError as error:
            if error.errno in NO_ROOM:
                raise OSError(error.errno, error.strerror) from None
            raise InputError(
                f"{target} cannot be written ({error.strerror}); choose a folder that you can "
                "write to"
            ) from None
        # A private file's successor is private from its first byte.
        copy_permissions(target, draft, stat.S_IRWXU if is_folder else stat.S_IRUSR | stat.S_IWUSR)
        yield draft
    except OSError as error:
        if error.errno in NO_ROOM and (not error.filename or mark in str(error.filename)):
            raise OSError(error.errno, os.strerror(error.errno), str(target)) from None
        raise
    finally:
        _remove(draft)
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink()


def _lock_file(folder: Path, mark: str) -> Path:
    return folder / f".deadpan-{mark}.lock"


def _remove(draft: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def _previous(target: Path) -> Path:
    return target.with_name(f".{target.name}.previous")


def _flush(made: Path) -> None:
    if made.is_file() and os.access(made, os.W_OK):
        with made.open("rb+") as handle:
            os.fsync(handle.fileno())
