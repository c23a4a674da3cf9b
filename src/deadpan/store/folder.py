"""A detector's folder: where it is, and which files it holds."""

import json
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from deadpan.errors import DeadpanError, InputError, warn
from deadpan.files import PathLike, check_version, recover_folder
from deadpan.replacing import check_replaceable, output_folder
from deadpan.store import migrate
from deadpan.store.downloads import why_not
from deadpan.store.manifest import FORMAT_VERSION, Manifest

MANIFEST, LOG, CARD = "config.json", "training_log.jsonl", "README.md"
WEIGHTS, PROBE, SEEN = "model.safetensors", "probe.json", "seen.safetensors"
ORIGINAL = "original"  # in an export, the folder of the torch detector that it came from
BORROWED = ".borrowed.json"  # after a graph's name: the weights that it takes from a download
_WEIGHT_FILES = ("*.onnx", f"*{BORROWED}", WEIGHTS)
NETWORK_FILES = (*_WEIGHT_FILES, "*.tokenizer.json", "*.framing.json", "*.speech.json", PROBE)

DEFAULT = "auto"
SEEDS = "seeds"  # a folder of detectors that differ from this one in their seed
BUNDLED = (DEFAULT, "post", "post-fast", "post-large", "post-multilingual", "dialogue")
BUNDLED_FOLDER = Path(__file__).parents[1] / "bundled"
LANGUAGE_MODEL = "llm:"  # opens the name of one


def locate(name: PathLike, revision: str | None = None, offline: bool = False) -> Path:
    """The folder of a bundled detector, a folder itself, or the download of a hub id."""
    if str(name).startswith(LANGUAGE_MODEL):
        raise InputError("a language model has no detector's files; in Python, use LanguageModel")
    if name not in BUNDLED:
        recover_folder(name)
    elif Path(name, MANIFEST).is_file():
        warn(f"{name} is the bundled detector; for the folder of that name, write ./{name}")
    if name in BUNDLED or Path(name).exists():
        if revision is not None:
            raise InputError(f"`revision` is for a hub id, and {name} is on this machine")
        return BUNDLED_FOLDER / str(name) if name in BUNDLED else Path(name)
    text = str(name)
    if not isinstance(name, str) or text.count("/") != 1 or not text[0].isalnum():
        raise InputError(f"no detector {text}; name {', '.join(BUNDLED)}, a folder or a hub id")
    return _download(text, revision, offline)


def as_model_name(folder: Path) -> str:
    """What `locate` takes for this folder, and not for a bundled detector."""
    return f"./{folder}" if str(folder) in BUNDLED else str(folder)


def locate_member(folder: Path, name: str) -> Path:
    """An original shares the members of its export, and bundled detectors share each other."""
    places = [folder, *[folder.parent] * (folder.name == ORIGINAL)]
    places += [BUNDLED_FOLDER] * folder.is_relative_to(BUNDLED_FOLDER)
    for place in places:
        if (place / name).is_dir():
            return place / name
    raise InputError(f"{folder / name} is missing; copy the whole detector again")


def original_of(folder: Path) -> Path:
    """The torch detector inside an export that holds one; otherwise `folder` itself."""
    return folder / ORIGINAL if (folder / ORIGINAL / MANIFEST).is_file() else folder


def weight_files(folder: Path) -> list[Path]:
    return [file for pattern in _WEIGHT_FILES for file in sorted(folder.glob(pattern))]


def network_files(folder: Path) -> list[Path]:
    return [file for pattern in NETWORK_FILES for file in folder.glob(pattern)]


def _download(repository: str, revision: str | None, offline: bool) -> Path:
    """The newest version, or with no network the cached one."""
    from huggingface_hub import snapshot_download

    try:
        patterns = ["*.json", "*.jsonl", "*.md", "*.safetensors", "*.onnx"]
        return Path(
            snapshot_download(
                repository, revision=revision, allow_patterns=patterns, local_files_only=offline
            )
        )
    except Exception as error:
        raise DeadpanError(
            f"the detector {repository} is not a folder, is not cached and could not be "
            f"downloaded {why_not(error)}"
        ) from error


def read_manifest(folder: Path) -> Manifest:
    values = _stored_values(folder)
    check_version(folder, values["format_version"], FORMAT_VERSION)
    try:
        return Manifest.parse(migrate.manifest(values, lambda name: _stored_values(folder / name)))
    except InputError as error:
        raise InputError(f"{folder / MANIFEST}: {error}") from None


def _stored_values(folder: Path) -> dict[str, Any]:
    try:
        values = json.loads((folder / MANIFEST).read_bytes())
        return dict(values, format_version=int(values["format_version"]))
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"{folder} is not a detector: it has no readable {MANIFEST} of deadpan's; "
            "name a folder that `train` or `export` wrote"
        ) from None


def read_card_and_log(folder: Path | None) -> tuple[str, list[dict[str, Any]]]:
    def text(name: str) -> str:
        return (folder / name).read_text("utf-8") if folder and (folder / name).is_file() else ""

    return text(CARD), [json.loads(line) for line in text(LOG).splitlines() if line.strip()]


def write_documents(folder: Path, manifest: Manifest, card: str, log: list[dict[str, Any]]) -> None:
    """Everything but the weights."""
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
    (folder / CARD).write_text(card, encoding="utf-8")
    (folder / LOG).write_text("".join(json.dumps(row) + "\n" for row in log), encoding="utf-8")


def check_detector_output(folder: PathLike) -> None:
    check_replaceable(folder, LOG)


def replacing_detector(folder: PathLike) -> AbstractContextManager[Path]:
    return output_folder(folder, LOG, migrate.was_a_detectors_file)
