"""Fetching the public corpora from their publishers: GitHub and the Hugging Face hub."""

import os
import shutil
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

from filelock import FileLock

from deadpan.data.corpora.archive import unpack
from deadpan.data.corpora.mmsd import HUB_CONFIG, TEXT_FILES, has_all_shards
from deadpan.data.corpora.mustard import ARCHIVE, PLUS_TABLE
from deadpan.data.labelled import SPLITS
from deadpan.errors import DeadpanError, InputError, warn
from deadpan.files import atomic_file, cache_folder
from deadpan.progress import note

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class _GitHubFiles:
    """Files of one commit. They are saved under their paths, less a leading `data/`."""

    repository: str
    commit: str
    paths: tuple[str, ...]

    def fetch(self, folder: Path) -> None:
        base = os.environ.get("DEADPAN_GITHUB_ENDPOINT") or "https://raw.githubusercontent.com"
        for path in self.paths:
            target = folder / path.removeprefix("data/")
            if not target.is_file():
                _save(f"{base.rstrip('/')}/{self.repository}/{self.commit}/{quote(path)}", target)


@dataclass(frozen=True)
class _HubFiles:
    repository: str
    pattern: str

    def fetch(self, folder: Path) -> None:
        done = folder / ".hub-complete"
        if done.is_file() and (any(folder.glob(self.pattern)) or (folder / "clips").is_dir()):
            return
        from huggingface_hub import snapshot_download

        note(f"Downloading {self.pattern} of {self.repository}")
        failure = f"could not download {self.pattern} of the hub's data set {self.repository}"
        # In a folder of its own, because with no network the hub's client accepts as finished any
        # folder that is not empty.
        incoming = folder / ".incoming"
        try:
            snapshot_download(
                self.repository,
                repo_type="dataset",
                allow_patterns=self.pattern,
                local_dir=incoming,
            )
        except Exception as error:  # the client's errors share no base class
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise DeadpanError(f"{failure} ({cause}); check the network and run again") from error
        files = sorted(incoming.glob(self.pattern))
        if not files or not has_all_shards(files):
            raise DeadpanError(f"{failure} (files are missing); check the network and run again")
        for file in files:
            if file.suffix == ".zip":
                try:
                    unpack(file, folder / "clips")
                except InputError:
                    file.unlink()
                    raise
            else:
                target = folder / file.relative_to(incoming)
                target.parent.mkdir(exist_ok=True)
                file.replace(target)
        done.touch()
        shutil.rmtree(incoming)


_CAI = ("headacheboy/data-of-multimodal-sarcasm-detection", "f42b165")
_TAGS = _GitHubFiles(*_CAI, ("extract/extract_all",))
_MMSD_TEXT = _GitHubFiles(*_CAI, tuple(f"text/{name}" for name in TEXT_FILES.values()))
_MMSD2_TEXT = _GitHubFiles(
    "JoeYing1019/MMSD2.0", "1627811", tuple(f"data/text_json_final/{s}.json" for s in SPLITS)
)
_MMSD2_SHARDS = _HubFiles("coderchen01/MMSD2.0", f"{HUB_CONFIG}/*.parquet")
_MUSTARD_TEXT = _GitHubFiles(
    "soujanyaporia/MUStARD", "b34b513", ("data/sarcasm_data.json", "data/split_indices.p")
)
_MUSTARD_CLIPS = _HubFiles("MichiganNLP/MUStARD", ARCHIVE)
_PLUS_TEXT = _GitHubFiles("cfiltnlp/MUStARD_Plus_Plus", "723267b", (PLUS_TABLE,))
_SOURCES: dict[str, tuple[_GitHubFiles | _HubFiles, ...]] = {
    "mmsd": (_MMSD_TEXT, _TAGS, _MMSD2_SHARDS),  # both versions have the same pictures
    "mmsd2": (_MMSD2_SHARDS, _TAGS),
    "mustard": (_MUSTARD_TEXT, _MUSTARD_CLIPS),
    "mustard++": (_PLUS_TEXT,),
}


def download(name: str, folder: Path | None = None, media: bool | None = True) -> Path:
    """Fetch what `folder` (by default, one in the cache) lacks of a corpus.

    With `media=None`, media are fetched unless the folder was last filled without them.
    """
    if name not in _SOURCES:
        raise InputError(f"no corpus {name!r}; choose one of {', '.join(_SOURCES)}")
    folder = folder or cache_folder() / "corpora" / name
    if folder.is_file():
        raise InputError(f"{folder} is a file; name a folder for the corpus")
    folder.mkdir(parents=True, exist_ok=True)
    text_only = folder / ".text-only"
    media = not text_only.exists() if media is None else media
    sources = _SOURCES[name]
    if not media:
        from_github = tuple(source for source in sources if isinstance(source, _GitHubFiles))
        sources = (_MMSD2_TEXT, *from_github) if name == "mmsd2" else from_github
    with FileLock(folder / ".lock"):
        for source in sources:
            try:
                source.fetch(folder)
            except DeadpanError as error:
                if source is not _TAGS:
                    raise
                warn(f"{name} will have no tags: {error}")
        if media:
            text_only.unlink(missing_ok=True)
        else:
            text_only.touch()
    return folder


def _save(url: str, target: Path) -> None:
    note(f"Downloading {url}")
    with atomic_file(target) as draft:
        try:
            with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
                content = response.read()  # a few MB; unlike a read in parts, it notices a cut
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise DeadpanError(
                f"could not download {url} ({cause}); check the network and run again, "
                f"or save it as {target}"
            ) from error
        draft.write_bytes(content)
