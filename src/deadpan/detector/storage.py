"""A detector's folder: where it is and what its `config.json` says."""

import json
from pathlib import Path
from typing import Any, Literal

from deadpan.config import Config, Settings
from deadpan.detector.calibration import Calibration
from deadpan.errors import DeadpanError, InputError
from deadpan.files import PathLike, recover_folder

FORMAT_VERSION = 1
MANIFEST = "config.json"
WEIGHTS = "model.safetensors"
LOG = "training_log.jsonl"
CARD = "README.md"

BUNDLED = ("post", "dialogue")
BUNDLED_FOLDER = Path(__file__).parents[1] / "bundled"


class TrainingData(Settings):
    name: str = ""
    fingerprint: str = ""
    sizes: dict[str, int] = {}
    processes: int = 1  # that shared each batch; a run repeats exactly only with as many


class Manifest(Settings):
    format_version: int = FORMAT_VERSION
    runtime: Literal["torch", "onnx"] = "torch"
    precision: Literal["fp32", "int8"] = "fp32"
    config: Config
    calibration: Calibration = Calibration()
    data: TrainingData = TrainingData()
    libraries: dict[str, str] = {}
    metrics: dict[str, dict[str, float | None]] = {}
    state: dict[str, dict[str, Any]] = {}  # for each stream, what its preparer learned
    tag_words: list[str] = []  # the tagger's vocabulary


def locate(name: PathLike) -> Path:
    """The folder of a bundled detector, a folder itself, or the download of a hub id."""
    if name in BUNDLED:
        return BUNDLED_FOLDER / str(name)
    recover_folder(name)
    if Path(name).exists():
        return Path(name)
    text = str(name)
    if not isinstance(name, str) or text.count("/") != 1 or not text[0].isalnum():
        raise InputError(f"no detector {text}; name post, dialogue, a folder or a hub id")
    return _download(text)


def _download(repository: str) -> Path:
    """The newest version, or with no network the cached one."""
    from huggingface_hub import snapshot_download

    try:
        patterns = ["*.json", "*.jsonl", "*.md", "*.safetensors", "*.onnx"]
        return Path(snapshot_download(repository, allow_patterns=patterns))
    except Exception as error:
        raise DeadpanError(
            f"the detector {repository} is not a folder, is not cached and could not be "
            f"downloaded ({type(error).__name__}); check the name and the network"
        ) from error


def read_manifest(folder: Path) -> Manifest:
    try:
        values = json.loads((folder / MANIFEST).read_bytes())
        version = int(values["format_version"])
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"{folder} is not a detector: it has no readable {MANIFEST} of deadpan's; "
            "name a folder that `train` or `export` wrote"
        ) from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{folder} has format version {version}, and this deadpan reads up to "
            f"{FORMAT_VERSION}; upgrade deadpan"
        )
    try:
        return Manifest.parse(values)
    except InputError as error:
        raise InputError(f"{folder / MANIFEST}: {error}") from None


def write_documents(folder: Path, manifest: Manifest, card: str, log: list[dict[str, Any]]) -> None:
    """Everything but the weights."""
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
    (folder / CARD).write_text(card, encoding="utf-8")
    (folder / LOG).write_text("".join(json.dumps(row) + "\n" for row in log), encoding="utf-8")


def read_card_and_log(folder: Path) -> tuple[str, list[dict[str, Any]]]:
    def text(name: str) -> str:
        return (folder / name).read_text(encoding="utf-8") if (folder / name).is_file() else ""

    return text(CARD), [json.loads(line) for line in text(LOG).splitlines() if line.strip()]
