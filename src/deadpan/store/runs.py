"""Finished runs, kept in the cache so that an experiment or a search resumes where it stopped."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from deadpan.errors import DeadpanError, warn
from deadpan.files import cache_folder, write_text
from deadpan.hashing import digest

FORMAT_VERSION = 1

Record = dict[str, Any]


class RunStore:
    """One JSON file a run. A key is any JSON value that holds all that decides the result."""

    def __init__(self, experiment: str, rerun: bool = False) -> None:
        """With `rerun`, it finds only the runs that were put since it was made."""
        self.folder = cache_folder() / "runs" / experiment
        self._fresh: set[Path] | None = set() if rerun else None

    def get(self, key: Any) -> Record | None:
        path = self._path(key)
        if self._fresh is not None and path not in self._fresh:
            return None
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise DeadpanError(f"{path} is from a newer deadpan; upgrade, or delete the file")
            return dict(stored["run"])
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError):
            warn(f"the stored run {path} is damaged; it is run again")
            return None

    def put(self, key: Any, record: Record) -> None:
        write_text(self._path(key), json.dumps({"format_version": FORMAT_VERSION, "run": record}))
        if self._fresh is not None:
            self._fresh.add(self._path(key))

    def get_or_run(self, key: Any, run: Callable[[], Record]) -> Record:
        if (record := self.get(key)) is None:
            self.put(key, record := run())
        return record

    def _path(self, key: Any) -> Path:
        return self.folder / f"{digest(key)}.json"
