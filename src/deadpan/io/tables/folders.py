"""Which files of a folder or a zip are read."""

import os
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple

from deadpan.errors import InputError
from deadpan.io.encoding import PACKED_SUFFIXES, Location, inner_suffix

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}
MAIL_SUFFIXES = (".mbox", ".mbx", ".eml")
CAPTION_SUFFIXES = (".srt", ".vtt", ".sbv", ".ass", ".ssa")
_ALSO_TABLES = (".txt", ".js", *MAIL_SUFFIXES, *PACKED_SUFFIXES)
_HIDDEN = (".", "~$", "__MACOSX")
_ABOUT = re.compile(r"(readme|licen[cs]e|changelog|notes?|requirements)\b", re.IGNORECASE)
_SLACK_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_WHATSAPP = re.compile(r"(_chat|.*whatsapp.*)\.txt", re.IGNORECASE)
# Among all else about an account, the archives of Messenger, X and Discord hold the posts in these.
_ARCHIVED = re.compile(r"(.*/)?(message_\d+\.json|tweets?(-part\d+)?\.js|c\d+/messages\.\w+)")


class Contents(NamedTuple):
    chosen: list[Location]
    unread: Sequence[str] = ()
    slack_users: Location | None = None  # then the chosen files are the days of a Slack export


def is_table(path: Location | PurePosixPath, loosely: bool = False) -> bool:
    """Whether a file found in a folder is a table, and not hidden or Excel's lock file.

    Only `loosely` does that take in plain text, mail, scripts and any packed file.
    """
    known = inner_suffix(path.name) in FORMATS or (loosely and path.suffix.lower() in _ALSO_TABLES)
    return known and not path.name.startswith(_HIDDEN)


def is_mail(path: Location) -> bool:
    is_in_maildir = path.name[:9].isdigit() and PurePath(str(path)).parent.name in ("cur", "new")
    return is_in_maildir or inner_suffix(path.name) in MAIL_SUFFIXES


def natural_order(path: object) -> list[str | int]:
    """`part-2` comes before `part-10`."""
    parts = re.split(r"([0-9]+)", str(path))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def contents_of(place: Path, is_medium: Callable[[Location], object] = lambda _: False) -> Contents:
    """Its own tables and mail; else its media; else the tables in the folders below it."""
    files = {
        name: file
        for name, file in sorted(_files_in(place).items(), key=lambda item: natural_order(item[0]))
        if not any(part.startswith(_HIDDEN) for part in name.parts)
    }
    days = [name for name in files if _SLACK_DAY.fullmatch(name.name)]
    if days and (users := files.get(days[0].parent.parent / "users.json")):
        return Contents([files[day] for day in days], slack_users=users)
    media = [name for name, file in files.items() if is_medium(file)]
    mail = [name for name, file in files.items() if is_mail(file)]
    tables = [name for name in files if is_table(name) or _WHATSAPP.fullmatch(name.name)]
    texts = [n for n in files if inner_suffix(n.name) == ".txt" and not _ABOUT.match(n.name)]
    others = [n for n in files if is_table(n, loosely=True) or n.suffix in CAPTION_SUFFIXES]
    archived = [name for name in files if _ARCHIVED.fullmatch(str(name))]
    is_flat = not archived and not place.is_dir()  # folders within a zip count for nothing

    def own(names: Sequence[PurePosixPath]) -> list[PurePosixPath]:
        return [name for name in names if is_flat or len(name.parts) == 1]

    chosen = set(
        (own(tables + mail) and own(tables + texts) + mail)
        or archived
        or own(media)
        or own([name for name in others if not _ABOUT.match(name.name)])
        or tables + texts + mail
        or others
        or (files if len(files) == 1 and not media else ())
    )
    # Media beside a table belong to it.
    left = files.keys() - chosen - (set() if chosen & {*media} else {*media})
    # A folder of which nothing is read is named as a whole.
    entered = {name.parts[0] for name in chosen}
    unread = dict.fromkeys(
        str(name) if len(name.parts) == 1 or name.parts[0] in entered else f"{name.parts[0]}/"
        for name in files
        if name in left
    )
    return Contents([file for name, file in files.items() if name in chosen], list(unread))


def _files_in(place: Path) -> Mapping[PurePosixPath, Location]:
    if place.is_dir():
        # A link to a folder is not followed, but it is listed, so that the user hears of it.
        found = (Path(top, n) for top, folders, files in os.walk(place) for n in files + folders)
        listed = (f for f in found if f.is_file() or (f.is_symlink() and f.is_dir()))
        return {PurePosixPath(file.relative_to(place).as_posix()): file for file in listed}
    try:
        root = zipfile.Path(place)
    except zipfile.BadZipFile as error:
        raise InputError(f"{place} cannot be unpacked ({error}); get a whole copy") from None
    return {PurePosixPath(name): root / name for name in root.root.namelist() if name[-1:] != "/"}
