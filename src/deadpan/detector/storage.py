"""A detector's folder: where it is and what its `config.json` says."""

import json
from pathlib import Path
from typing import Any, Literal

from deadpan.config import Config, Settings, added
from deadpan.detector.calibration import Calibration
from deadpan.encoders.pretrained import why_not
from deadpan.errors import DeadpanError, InputError
from deadpan.files import PathLike, check_version, recover_folder
from deadpan.runtime.engine import ONNX_FILES

FORMAT_VERSION = 2
MANIFEST = "config.json"
LOG = "training_log.jsonl"
CARD = "README.md"
ORIGINAL = "original"  # in an export, the folder of the torch detector that it came from
# Parts of one detector that must not outlive it in a folder that another is saved to.
PARTS = (ORIGINAL, "verdict", "probe.json", "*.safetensors", *ONNX_FILES)

BUNDLED = ("post", "post-large", "dialogue")
LANGUAGE_MODEL = "llm:"  # opens the name of one
BUNDLED_FOLDER = Path(__file__).parents[1] / "bundled"


class TrainingData(Settings):
    name: str = ""
    fingerprint: str = ""
    sizes: dict[str, int] = {}
    processes: int = 1  # that shared each batch; a run repeats exactly only with as many


class Head(Settings):
    """Adds a weighted sum of the text's mean vector to the model's log-odds."""

    weights: list[float]


Scores = dict[str, tuple[float, float, float] | None]  # each with the ends of its 95% interval


class Adaptation(Settings):
    """What `adapt` did. `after` is from rows that the change had not seen."""

    level: str  # "calibration", "head" or "top layers"
    data: str
    fingerprint: str
    rows: int
    sarcastic: int
    precision: float | None  # that the threshold is for; None is the best F1
    before: Scores
    after: Scores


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
    threshold: float = added(0.5, ge=0, le=1)
    head: Head | None = added(None)
    adaptation: Adaptation | None = added(None)

    def adapted_like(self, export: "Manifest") -> "Manifest":
        """An original's manifest, with whatever `adapt` has since changed in its export."""
        changed = ("calibration", "threshold", "head", "adaptation") if export.adaptation else ()
        return self.model_copy(update={name: getattr(export, name) for name in changed})


def locate(name: PathLike, revision: str | None = None, offline: bool = False) -> Path:
    """The folder of a bundled detector, a folder itself, or the download of a hub id."""
    if str(name).startswith(LANGUAGE_MODEL):
        raise InputError("a language model has no detector's files; in Python, use LanguageModel")
    if name not in BUNDLED:
        recover_folder(name)
    if name in BUNDLED or Path(name).exists():
        if revision is not None:
            raise InputError(f"`revision` is for a hub id, and {name} is on this machine")
        return BUNDLED_FOLDER / str(name) if name in BUNDLED else Path(name)
    text = str(name)
    if not isinstance(name, str) or text.count("/") != 1 or not text[0].isalnum():
        raise InputError(f"no detector {text}; name {', '.join(BUNDLED)}, a folder or a hub id")
    return _download(text, revision, offline)


def original_of(folder: Path) -> Path:
    """The torch detector inside an export that holds one; otherwise `folder` itself."""
    return folder / ORIGINAL if (folder / ORIGINAL / MANIFEST).is_file() else folder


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
    try:
        values = json.loads((folder / MANIFEST).read_bytes())
        version = int(values["format_version"])
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"{folder} is not a detector: it has no readable {MANIFEST} of deadpan's; "
            "name a folder that `train` or `export` wrote"
        ) from None
    check_version(folder, version, FORMAT_VERSION)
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
