"""Finished pieces of work, kept until their job ends, so that a killed job can resume."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from deadpan.errors import warn
from deadpan.files import cache_folder

FORMAT_VERSION = 1


class Journal:
    """One small file for each piece, named by its key. Unlike a database, that is safe on NFS."""

    def __init__(self, job: Sequence[str], kind: str) -> None:
        name = hashlib.sha256(repr(list(job)).encode()).hexdigest()[:16]
        self.folder = cache_folder() / kind / f"v{FORMAT_VERSION}" / name
        self.was_interrupted = False
        self._writable = True
        with suppress(OSError):
            self.was_interrupted = self.folder.is_dir()
            self.folder.mkdir(parents=True, exist_ok=True)

    def recall(self, key: str) -> list[Any] | None:
        if not self.was_interrupted:
            return None
        try:
            return list(json.loads((self.folder / f"{key}.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def record(self, key: str, rows: Sequence[Any]) -> None:
        if not self._writable:
            return
        try:
            # In place, which is quicker. A piece that is cut short is no JSON, and is redone.
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / f"{key}.json").write_text(json.dumps(rows), encoding="utf-8")
        except OSError:
            self._writable = False
            warn(
                f"progress cannot be saved in {self.folder}, so a killed job "
                "would lose it; set DEADPAN_CACHE to a writable folder with room"
            )

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
