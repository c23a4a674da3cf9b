"""The one rule for what an output may replace: only bytes that deadpan itself wrote.

Anything else may be a person's work. A file that was edited, or that deadpan cannot tell is its
own, is kept under another name, and files that were added to a folder stay in it.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from deadpan import files
from deadpan.errors import InputError, warn
from deadpan.files import PathLike
from deadpan.hashing import digest

FORMAT_VERSION = 1
LEDGER = ".written.json"  # in an output folder: the hash of each file as deadpan wrote it


def refuse_overwrite(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Fail if `output` is one of the `inputs`, under any name."""
    target = Path(output)
    for source in inputs:
        if target.exists() and Path(source).exists() and target.samefile(source):
            raise InputError(f"{output} is also the input; choose another name for the output")


@contextmanager
def output_file(path: PathLike) -> Iterator[Path]:
    """Yield an empty file, which becomes `path` on success."""
    target = Path(path).resolve()
    # A lone file has no folder of its own to hold a ledger, so its hash is in the cache.
    ledger = files.cache_folder() / "written" / f"v{FORMAT_VERSION}" / digest(str(target))
    files.remove_dead_drafts(target.parent)
    with files.atomic_file(target) as draft:
        yield draft
        written = _hash_of(draft)
        ours = [written, *(ledger.read_text().split() if ledger.is_file() else ())]
        if target.is_file() and target.stat().st_size and _hash_of(target) not in ours:
            _link(target, kept := _free_name(target, "kept"))
            warn(f"{path} was not as deadpan wrote it, so it is kept as {kept.name}")
        # With the last one's too, as a kill or a second run may leave either in place.
        with suppress(OSError, InputError):
            files.write_text(ledger, " ".join(ours[:2]))


def write_output(path: PathLike, text: str) -> None:
    with output_file(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")


def check_replaceable(path: PathLike, marker: str) -> None:
    """Fail now, not after hours of work, unless `path` is new, empty or holds `marker`."""
    files.recover_folder(path)
    target = Path(path)
    if target.is_file():
        raise InputError(f"{path} is a file; name a folder for the output")
    if target.is_dir() and any(target.iterdir()) and not (target / marker).is_file():
        raise InputError(f"{path} holds other files; choose a new or empty folder")
    files.remove_dead_drafts(target.resolve().parent)
    files.check_writable(target)


@contextmanager
def output_folder(
    path: PathLike,
    marker: str,
    was_ours: Callable[[str], bool] = lambda name: False,
    editable: Collection[str] = (),
) -> Iterator[Path]:
    """Yield an empty folder, which replaces an earlier output, known by its `marker`, on success.

    `was_ours` tells deadpan's files in a folder that has no ledger. The `editable` ones are for a
    person to finish: once edited they stay in place, and the new version goes beside them.
    """
    check_replaceable(path, marker)
    target = Path(path).resolve()
    with files.atomic_folder(target) as draft:
        yield draft
        written = {name: _hash_of(draft / name) for name in _files_in(draft)}
        earlier = _read_ledger(target)
        for name in (name for name in _files_in(target) if name != LEDGER):
            old, new = target / name, draft / name
            found = None if old.is_symlink() else _hash_of(old)
            if was_ours(name) if earlier is None else found and found == earlier.get(name):
                continue
            if name in editable and name in written and found != written[name]:
                beside = new.rename(new.with_stem(f"{new.stem}.new"))
                written[beside.relative_to(draft).as_posix()] = written.pop(name)
                warn(f"{Path(path, name)} has your edits; the new version is {beside.name}")
            if not os.path.lexists(new):
                _link(old, new)
            elif found != written.get(name, ""):
                _link(old, kept := draft / _free_name(old, "kept").relative_to(target))
                warn(f"{Path(path, name)} was not as deadpan wrote it; it is kept as {kept.name}")
        ledger = {"format_version": FORMAT_VERSION, "files": written}
        (draft / LEDGER).write_text(json.dumps(ledger, indent=1) + "\n", encoding="utf-8")


def _read_ledger(folder: Path) -> dict[str, str] | None:
    try:
        ledger = json.loads((folder / LEDGER).read_bytes())
        return dict(ledger["files"]) if ledger["format_version"] <= FORMAT_VERSION else {}
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _files_in(folder: Path) -> list[str]:
    found = (path for path in sorted(folder.rglob("*")) if path.is_symlink() or path.is_file())
    return [path.relative_to(folder).as_posix() for path in found]


def _hash_of(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()[:32]


def is_kept_copy(name: str) -> bool:
    """Whether `output_file` would give an earlier output this name."""
    return bool(re.search(r"\.kept(-\d+)?\.\w+$", name))


def _free_name(file: Path, word: str) -> Path:
    """`scored.kept.csv`, then `scored.kept-2.csv`."""
    stems = (f"{file.stem}.{word}{f'-{number}' * (number > 1)}" for number in count(1))
    return next(name for name in map(file.with_stem, stems) if not os.path.lexists(name))


def _link(old: Path, new: Path) -> None:
    """The old name stays until the new output is in place, so a kill loses nothing."""
    new.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(old, new, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(old, new, follow_symlinks=False)
