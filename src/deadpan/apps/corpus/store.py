"""A corpus on disk: a folder with a versioned SQLite database, the guidelines and the media."""

import sqlite3
import stat
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from deadpan.errors import DeadpanError, InputError
from deadpan.files import PathLike, atomic_file, write_text
from deadpan.store import migrate

FORMAT_VERSION = 2
DATABASE = "corpus.sqlite"
GUIDELINES = "guidelines.md"
MEDIA = "media"
DEFAULT_GUIDELINES = Path(__file__).with_name(GUIDELINES)

_APPLICATION_ID = int.from_bytes(b"dpan")
_SECONDS_TO_WAIT_FOR_A_WRITER = 60
_SCHEMA = Path(__file__).with_name("schema.sql")

Parameters = Sequence[Any] | Mapping[str, Any]


def create_corpus(folder: PathLike, guidelines: str | None = None) -> bool:
    """Make an empty corpus. If `folder` is one already, return False; its items stay."""
    root = Path(folder)
    if root.is_file():
        raise InputError(f"{folder} is a file; name a folder for the corpus")
    exists = (root / DATABASE).exists()
    if exists:
        Corpus(root).close()
    (root / MEDIA).mkdir(parents=True, exist_ok=True)
    if guidelines is not None or not (root / GUIDELINES).exists():
        write_text(root / GUIDELINES, guidelines or DEFAULT_GUIDELINES.read_text("utf-8"))
    if exists:
        return False
    with atomic_file(root / DATABASE) as draft, closing(sqlite3.connect(draft)) as database:
        draft.chmod(stat.S_IRUSR | stat.S_IWUSR)  # it will hold the private links
        database.executescript(
            f"BEGIN; {_SCHEMA.read_text('utf-8')} COMMIT;"
            f"PRAGMA application_id = {_APPLICATION_ID};"
            f"PRAGMA user_version = {FORMAT_VERSION};"
            "PRAGMA journal_mode = WAL;"
        )
    return True


class Corpus:
    """An open corpus. Threads may share one, and processes may each open their own."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        self.media = self.folder / MEDIA
        self._path = self.folder / DATABASE
        if not self._path.is_file():
            raise InputError(
                f"{folder} is not a corpus; make one with: deadpan corpus init {folder}"
            )
        self._lock = threading.RLock()
        self._database = sqlite3.connect(
            self._path,
            timeout=_SECONDS_TO_WAIT_FOR_A_WRITER,
            isolation_level=None,
            check_same_thread=False,
        )
        self._database.row_factory = sqlite3.Row
        try:
            self._check_format()
            self._hide_from_others()
            self._upgrade()
        except BaseException:
            self.close()
            raise
        # A commit returns only once it is on the disk, so an acknowledged label survives a crash.
        self.execute("PRAGMA synchronous = FULL")
        self.execute("PRAGMA foreign_keys = ON")

    def _check_format(self) -> None:
        try:
            ours = self.value("PRAGMA application_id") == _APPLICATION_ID
        except sqlite3.DatabaseError:
            ours = False
        if not ours:
            raise InputError(f"{self._path} is damaged or is not a corpus; restore it from a copy")
        version = self.value("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self._path} has format version {version}, and this deadpan reads up to "
                f"{FORMAT_VERSION}; upgrade deadpan"
            )

    def _hide_from_others(self) -> None:
        """The private links are in these files. A group that may write to them shares the work."""
        for suffix in ("", "-wal", "-shm"):
            file = Path(f"{self._path.resolve()}{suffix}")
            with suppress(OSError):  # it is absent, is another user's, or has no modes
                mode = file.stat().st_mode
                if mode & stat.S_IRWXO:
                    file.chmod(mode & (0o770 if mode & stat.S_IWGRP else 0o700))

    def _upgrade(self) -> None:
        """In one transaction, so that a kill or a second process finds one version or the other."""
        if self.value("PRAGMA user_version") == FORMAT_VERSION:
            return
        with self.transaction():
            version = self.value("PRAGMA user_version")
            for statement in migrate.corpus_statements(version, FORMAT_VERSION):
                self.execute(statement)  # executescript would commit first
            self.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._database.close()

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def execute(self, statement: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        with self._lock:
            try:
                return self._database.execute(statement, parameters).fetchall()
            except sqlite3.OperationalError as error:
                raise DeadpanError(f"{self._path}: {error}") from error

    def value(self, statement: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.execute(statement, parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """All of the block's changes or none, on one view of the data. Transactions may nest."""
        with self._lock:
            if self._database.in_transaction:
                yield
                return
            self.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                self.execute("COMMIT")
            finally:
                self._database.rollback()

    def setting(self, name: str) -> str | None:
        return self.value("SELECT value FROM settings WHERE name = ?", [name])

    def remember(self, name: str, value: str) -> None:
        self.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", [name, value])

    def media_file(self, name: str) -> Path:
        """The path of a stored medium. A name or a link that leads out of the corpus is refused."""
        path = (self.media / name).resolve()
        if path.parent != self.folder.resolve() / MEDIA or not path.is_file():
            raise InputError(f"{self.media / name} is missing from the corpus; restore the file")
        return path
