"""Frozen features on disk, found by their content."""

import hashlib
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import safetensors.numpy

from deadpan.errors import DeadpanError, warn
from deadpan.files import cache_folder
from deadpan.limits import CACHE_GB

FORMAT_VERSION = 2

Arrays = dict[str, np.ndarray]


def cache_key(signature: str, identity: str) -> str:
    """`signature` tells what computes, and `identity` from what."""
    return hashlib.sha256(f"{signature}:{identity}".encode(errors="replace")).hexdigest()[:40]


class FeatureCache:
    """Safe to share between threads and processes. A kill loses at most the last batch."""

    def __init__(self) -> None:
        self.path = cache_folder() / f"features-v{FORMAT_VERSION}.sqlite"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        self._database = sqlite3.connect(self.path, timeout=120, check_same_thread=False)
        with self._transaction() as database:
            database.execute("PRAGMA page_size = 32768")
            # A write-ahead log needs shared memory, which a network file system does not give.
            database.execute("PRAGMA journal_mode = TRUNCATE")
            database.execute("PRAGMA synchronous = NORMAL")
            database.execute("CREATE TABLE IF NOT EXISTS features (key TEXT PRIMARY KEY, arrays)")

    def get(self, key: str) -> Arrays | None:
        with self._transaction() as database:
            row = database.execute("SELECT arrays FROM features WHERE key = ?", (key,)).fetchone()
        return safetensors.numpy.load(row[0]) if row else None

    def put(self, entries: Mapping[str, Arrays]) -> None:
        rows = [
            (key, safetensors.numpy.save({n: np.ascontiguousarray(a) for n, a in arrays.items()}))
            for key, arrays in entries.items()
        ]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO features VALUES (?, ?)", rows)
            _make_room(database)

    def __del__(self) -> None:
        if hasattr(self, "_database"):
            self._database.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._database:
                yield self._database
        except sqlite3.DatabaseError as error:
            raise DeadpanError(
                f"the feature cache {self.path}: {error}; free some space, delete the file, "
                "or set DEADPAN_CACHE to another folder"
            ) from error


def _make_room(database: sqlite3.Connection) -> None:
    """Past the limit, drop the oldest tenth. Their pages are reused, so the file stays level."""
    used = """SELECT page_size * (page_count - freelist_count)
        FROM pragma_page_size, pragma_page_count, pragma_freelist_count"""
    oldest = """DELETE FROM features
        WHERE rowid <= (SELECT min(rowid) + (max(rowid) - min(rowid)) / 10 FROM features)"""
    while database.execute(used).fetchone()[0] > CACHE_GB.value * 1e9:
        if not database.execute(oldest).rowcount:
            return
        warn(
            f"the feature cache is full at {CACHE_GB.value:g} GB, so its oldest are dropped; "
            f"if this run is slow, raise {CACHE_GB.variable}"
        )
