"""Fetches pretrained models from the Hugging Face hub, once."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from deadpan.errors import DeadpanError, InputError
from deadpan.progress import note

_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
_SAFETENSORS = ["model.safetensors", "model-*.safetensors"]
# Older repositories have only this; transformers reads it with torch's restricted unpickler.
_TORCH_WEIGHTS = ["pytorch_model*.bin"]
_OFFLINE = ContextVar("offline", default=False)


@contextmanager
def offline(wanted: bool = True) -> Iterator[None]:
    """Within it, and in this thread, a model that is not cached is an error."""
    token = _OFFLINE.set(wanted or _OFFLINE.get())
    try:
        yield
    finally:
        _OFFLINE.reset(token)


def fetch(name: str, revision: str | None = None, needed: Collection[str] = ()) -> Path:
    """The folder of a model: `name` itself, the cached copy, or else a new download.

    A cached copy with none of the files `needed` is from a broken download, and is completed.
    """
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import hf_hub_download, snapshot_download, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
    except ValueError:
        raise InputError(f"{name} is neither a folder nor a hub id; check the name") from None
    cached = Path(config).parent if isinstance(config, str) else None
    if cached and _has_all_weights(cached) and (not needed or holds(cached, needed)):
        return cached
    if _OFFLINE.get():
        raise DeadpanError(f"the model {name} is not cached; load once without `local_files_only`")
    note(f"Downloading {name} (once)")
    try:
        # The commit is that of its config, as in transformers: a mirror may list a newer one.
        commit = Path(hf_hub_download(name, "config.json", revision=revision)).parent.name
        for weights in (_SAFETENSORS, _TORCH_WEIGHTS):
            patterns = {"allow_patterns": _SMALL_FILES + weights, "ignore_patterns": ["*/*"]}
            folder = Path(snapshot_download(name, revision=commit, **patterns))  # type: ignore[call-overload]
            if _has_all_weights(folder):
                return folder
    except Exception as error:
        raise DeadpanError(
            f"the model {name} is not cached and could not be downloaded {why_not(error)}, "
            "or give a local folder"
        ) from error
    raise DeadpanError(f"the weights of {name} could not be downloaded; check the network")


def why_not(error: Exception) -> str:
    """The cause of a failed download from the hub, and its remedy."""
    from huggingface_hub.errors import HfHubHTTPError

    cause: BaseException | None = error
    while cause and not isinstance(cause, HfHubHTTPError):
        cause = cause.__cause__
    remedy = "check the name and the network"
    if isinstance(cause, HfHubHTTPError) and cause.response.status_code in (401, 403, 404):
        remedy = "check the name; if it is private or gated, get access and run `hf auth login`"
    return f"({type(cause or error).__name__}); {remedy}"


def _has_all_weights(folder: Path) -> bool:
    """A shard's name says how many there are, as in model-00001-of-00004.safetensors."""
    files = weight_files(folder)
    shards = Counter(
        (f.suffix, int(n[1])) for f in files if (n := re.search(r"-of-(\d+)\.", f.name))
    )
    whole = any(count == promised for (_, promised), count in shards.items())
    return whole and holds(folder, ["*.index.json"]) if shards else bool(files)


def holds(folder: Path, patterns: Collection[str]) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)


def weight_files(folder: Path) -> list[Path]:
    return [file for pattern in _SAFETENSORS + _TORCH_WEIGHTS for file in folder.glob(pattern)]
