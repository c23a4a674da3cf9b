"""What a detector consists of, and how that is opened, saved, copied and pickled."""

from __future__ import annotations

import copy
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from deadpan.backends.base import Backend, LazyBackend, open_backend
from deadpan.config import Config
from deadpan.errors import DeadpanError
from deadpan.files import PathLike, cache_folder
from deadpan.hashing import digest
from deadpan.steps.base import build_steps
from deadpan.store import downloads
from deadpan.store import folder as stored
from deadpan.store.manifest import Manifest
from deadpan.store.seen import Seen, read_seen, write_seen


@dataclass(frozen=True)
class LoadOptions:
    """Where a detector is, and how it runs. It is all that a pickle holds of one."""

    name: str | Path | None = None
    revision: str | None = None
    device: str | None = None
    local_files_only: bool = False
    batch_size: int | None = None
    ocr: bool = True

    def unnamed(self) -> LoadOptions:
        return replace(self, name=None, revision=None)


class StoredDetector:
    """The half of a `Detector` that judges nothing."""

    def __init__(
        self,
        manifest: Manifest,
        backend: Backend | None = None,
        members: Mapping[str, Self] | None = None,
        *,
        options: LoadOptions | None = None,
        folder: Path | None = None,
    ) -> None:
        """Without a `backend`, it opens the one in `folder` when that is first needed."""
        self.manifest, self.members, self.folder = manifest, dict(members or {}), folder
        self.options, self.steps = options or LoadOptions(), build_steps(manifest.steps)
        self.card, self.log = stored.read_card_and_log(folder)
        self._threshold: float | None = None
        self._base_rate: float | None = None
        runs = (self.options.device, self.options.batch_size)
        self._backend = LazyBackend(backend, partial(open_backend, folder, manifest, *runs))

    @classmethod
    def _open(cls, options: LoadOptions, folder: Path | None = None) -> Self:
        assert options.name is not None
        if folder is None:
            folder = stored.locate(options.name, options.revision, options.local_files_only)
            if options.name not in stored.BUNDLED and Path(options.name).exists():
                options = replace(options, name=folder.resolve())
        manifest, members = stored.read_manifest(folder := folder.absolute()), {}
        for member in (name for step in build_steps(manifest.steps) for name in step.members):
            place = stored.locate_member(folder, member)
            name = member if place == stored.BUNDLED_FOLDER / member else place
            members[member] = cls._open(replace(options, name=name, revision=None), place)
        return cls(manifest, None, members, options=options, folder=folder)

    def _open_networks(self) -> None:
        """So that a broken detector fails as it loads. Members for media wait until they serve."""
        if self.manifest.config:
            self.backend  # noqa: B018
        else:
            self.members[self.steps[-1].members[-1]]._open_networks()

    @property
    def backend(self) -> Backend:
        """What runs its networks."""
        with downloads.offline(self.options.local_files_only):
            return self._backend()

    @cached_property
    def seen(self) -> Seen:
        """Hashes of the rows that it learned from. Empty where none were kept."""
        return read_seen(self.folder)

    @cached_property
    def other_seeds(self) -> list[Self]:
        """The same training under other seeds, if those were asked for."""
        folders = sorted((self.folder / stored.SEEDS).glob("[0-9]*")) if self.folder else []
        return [self._open(replace(self.options, name=f, revision=None), f) for f in folders]

    def asked_alike(self, other: Self) -> Self:
        """A member or another seed, with the threshold and base rate that this one was given."""
        other = copy.copy(other)
        other._threshold, other._base_rate = self._threshold, self._base_rate
        return other

    @property
    def _main(self) -> Self:
        """Itself if it has a network, and else the member that has the last word on a text."""
        return self if self.manifest.config else self.members[self.steps[-1].members[-1]]._main

    @property
    def config(self) -> Config:
        """The settings that it was trained with; for a composition, its last member's."""
        config = self._main.manifest.config
        assert config is not None
        return config

    @property
    def name(self) -> str:
        """Its bundled name, hub id or folder's name; until it is saved, its architecture."""
        given = self.options.name
        return given.name if isinstance(given, Path) else given or self.config.architecture

    @property
    def _identity(self) -> str:
        """Of all that is stored and decides a verdict."""
        deciding = self.manifest.model_dump(include={"config", "steps", "state", "threshold"})
        weights = self.manifest.config and self._backend.fingerprint(self.folder)
        return digest([deciding, weights, [member._identity for member in self.members.values()]])

    def changed(self, **fields: Any) -> Self:
        """An unsaved detector on the same networks, with other `fields` in its manifest."""
        manifest = self.manifest.model_copy(update=fields)
        backend, unnamed = self.backend if manifest.config else None, self.options.unnamed()
        other = type(self)(manifest, backend, self.members, options=unnamed, folder=self.folder)
        other.card, other.log, other.seen, other.other_seeds = self.card, self.log, self.seen, []
        return other

    def in_torch(self) -> Self:
        """Itself; or for an export that holds its torch original, that one."""
        if self.folder is None or (original := stored.original_of(self.folder)) == self.folder:
            return self
        manifest = stored.read_manifest(original)
        if self.manifest.adaptation:  # which changed the export alone
            changed = ("steps", "threshold", "adaptation")
            manifest = manifest.model_copy(update={n: getattr(self.manifest, n) for n in changed})
        found = type(self)(
            manifest, None, self.members, options=self.options.unnamed(), folder=original
        )
        found.seen = self.seen
        found._open_networks()
        return found

    def save(self, folder: PathLike) -> Path:
        """Write the detector as it was trained: `threshold` and `base_rate` are not stored.

        Args:
            folder: New, empty, or an earlier detector's, which is replaced.

        Returns:
            The folder.

        Raises:
            InputError: The folder holds other files.
        """
        with stored.replacing_detector(folder) as draft:
            self.write(draft)
        if self.options.name is None:
            self.options = replace(self.options, name=Path(folder).resolve())
        return Path(folder)

    def write(self, folder: Path, members: bool = True) -> None:
        """The files of `save`, straight into a folder that holds none of them."""
        folder.mkdir(exist_ok=True)
        if self.manifest.config:
            self._backend.save(self.folder, folder)
        for name, member in self.members.items() if members else ():
            member.write(folder / name)
        if self.folder and (original := stored.original_of(self.folder)) != self.folder:
            shutil.copytree(original, folder / stored.ORIGINAL, copy_function=shutil.copyfile)
        for other in self.other_seeds:
            (folder / stored.SEEDS).mkdir(exist_ok=True)
            other.write(folder / stored.SEEDS / str(other.config.seed))
        write_seen(folder, self.seen)
        stored.write_documents(folder, self.manifest, self.card, self.log)

    def push_to_hub(self, repository: str, *, private: bool = True) -> str:
        """Upload the detector with its card.

        Args:
            repository: OWNER/NAME.
            private: Whether a new repository is private.

        Returns:
            Its address.

        Raises:
            InputError: `repository` is no hub id.
            DeadpanError: The hub refused, or could not be reached.
        """
        from deadpan.store.hub import push

        with TemporaryDirectory() as scratch:
            self.write(Path(scratch))
            return push(Path(scratch), repository, private)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """The weights never change, so they are shared."""
        twin = copy.copy(self)
        twin.manifest, twin.log = copy.deepcopy((self.manifest, self.log), memo)
        return twin

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]:
        """One that has no files yet gets some in the cache."""
        options, name, identity = self.options, self.options.name, self._identity
        if name is None or (isinstance(name, Path) and not name.exists()):
            options = replace(options, name=cache_folder().resolve() / "detectors" / identity)
            if not Path(str(options.name)).exists():
                copy.copy(self).save(str(options.name))
        asked = {"_threshold": self._threshold, "_base_rate": self._base_rate}
        return _unpickle, (type(self), options, identity), asked


def _unpickle(kind: type, options: LoadOptions, identity: str) -> StoredDetector:
    return copy.copy(_shared(kind, options, identity))


@lru_cache(maxsize=2)
def _shared(kind: type[StoredDetector], options: LoadOptions, identity: str) -> StoredDetector:
    """Spark and joblib unpickle for every task, and a worker should load only once."""
    detector = kind._open(options)
    detector._open_networks()
    if detector._identity != identity:
        raise DeadpanError(f"{options.name} is not the detector that was pickled; load it anew")
    return detector
