"""Zip archives from outside."""

import hashlib
import os
import shutil
import stat
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath

from filelock import FileLock

from deadpan.errors import DeadpanError, InputError
from deadpan.files import atomic_folder, cache_folder
from deadpan.progress import track
from deadpan.replacing import check_replaceable

UNPACKED = ".unpacked"


def unpack(archive: Path, folder: Path) -> Path:
    """Unpack `archive` as `folder`, unless that was done. Nothing is written outside it."""
    return made_once(folder, UNPACKED, partial(_unpack_into, archive))


def made_once(folder: Path, marker: str, fill: Callable[[Path], None]) -> Path:
    """`fill` writes into a draft, `marker` included. Other processes wait for the first."""
    if not (folder / marker).is_file():
        name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]
        with FileLock(cache_folder() / "unpacked" / f"{name}.lock"):
            if not (folder / marker).is_file():
                check_replaceable(folder, marker)
                with atomic_folder(folder) as draft:
                    fill(draft)
    return folder


def _unpack_into(archive: Path, draft: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as packed:
            members = [member for member in packed.infolist() if _is_wanted(member, archive)]
            needed = sum(member.file_size for member in members)
            if needed > shutil.disk_usage(draft).free:
                raise DeadpanError(f"{archive} unpacks to {needed / 1e9:,.1f} GB; free some space")
            for member in track(members, f"Unpacking {archive.name}"):
                packed.extract(member, draft)
            (draft / UNPACKED).touch()
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{archive} is damaged ({error}); delete it and fetch it again") from None


def _is_wanted(member: zipfile.ZipInfo, archive: Path) -> bool:
    path = PurePosixPath(member.filename.replace("\\", "/"))
    escapes = path.is_absolute() or ".." in path.parts or PureWindowsPath(member.filename).drive
    if escapes or stat.S_ISLNK(member.external_attr >> 16):
        raise InputError(
            f"{archive}: the entry {member.filename!r} is a link or lies outside the archive's "
            "folder; delete the archive and fetch it from its publisher"
        )
    return not (member.is_dir() or "__MACOSX" in path.parts or path.name.startswith("."))
