"""Finished shards, kept until their job ends, so that a killed job can resume."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from contextlib import suppress

from deadpan.errors import warn
from deadpan.files import cache_folder, write_text
from deadpan.scoring.shards import Outcome

FORMAT_VERSION = 1


class Journal:
    """One small file for each shard, named by its key. Unlike a database, that is safe on NFS."""

    def __init__(self, job: Sequence[str]) -> None:
        name = hashlib.sha256(repr(list(job)).encode()).hexdigest()[:16]
        self.folder = cache_folder() / "scoring" / f"v{FORMAT_VERSION}" / name
        self.was_interrupted = False
        self._writable = True
        with suppress(OSError):
            self.was_interrupted = self.folder.is_dir()
            self.folder.mkdir(parents=True, exist_ok=True)

    def recall(self, key: str) -> list[Outcome] | None:
        if not self.was_interrupted:
            return None
        try:
            return [Outcome(*row) for row in json.loads((self.folder / f"{key}.json").read_bytes())]
        except (OSError, ValueError, TypeError):
            return None

    def record(self, key: str, outcomes: Sequence[Outcome]) -> None:
        if not self._writable:
            return
        try:
            write_text(self.folder / f"{key}.json", json.dumps(outcomes))
        except OSError as error:
            self._writable = False
            warn(
                f"progress cannot be saved in {self.folder} ({error.strerror}), so a killed job "
                "would lose it; set DEADPAN_CACHE to a folder with room"
            )

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
