"""Uploads a detector to the Hugging Face hub. `folder.locate` is the way back."""

from pathlib import Path

from deadpan.errors import DeadpanError, InputError, warn
from deadpan.store import folder as stored
from deadpan.store.card import write_card
from deadpan.store.manifest import Manifest

# What an earlier upload in another runtime or with other encoders would leave behind.
_SUPERSEDED = [
    *stored.NETWORK_FILES,
    stored.SEEN,
    *(f"*/{n}" for n in (stored.MANIFEST, stored.LOG)),
]


def push(folder: Path, repository: str, private: bool = True) -> str:
    """Upload a scratch copy of a detector, and return the address."""
    from huggingface_hub import HfApi
    from huggingface_hub.utils import HFValidationError, validate_repo_id

    try:
        validate_repo_id(repository)
    except HFValidationError:
        raise InputError(f"{repository!r} is not a hub id; write it as OWNER/NAME") from None
    manifest = stored.read_manifest(folder)
    _warn_of_local_encoders(manifest)
    if not stored.read_card_and_log(folder)[0].strip():
        (folder / stored.CARD).write_text(write_card(manifest), encoding="utf-8")
    try:
        hub = HfApi()
        address = hub.create_repo(repository, private=private, exist_ok=True)
        hub.upload_folder(
            repo_id=address.repo_id,
            folder_path=folder,
            commit_message="Upload a deadpan detector",
            delete_patterns=_SUPERSEDED,
        )
    except Exception as error:
        raise DeadpanError(f"{repository} could not be uploaded: {_cause(error)}") from error
    return str(address)


def _warn_of_local_encoders(manifest: Manifest) -> None:
    if manifest.backend == "onnx" or manifest.config is None:
        return
    encoders = filter(None, [*manifest.config.streams.values(), manifest.config.tagger])
    for name in sorted({e.name for e in encoders if e.name and Path(e.name).exists()}):
        warn(
            f"the encoder {name} is on this machine and is not uploaded, so others may be unable "
            "to load the detector; `deadpan export` makes one that is self-contained"
        )


def _cause(error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403) or type(error).__name__ == "LocalTokenNotFoundError":
        return "the hub refused; run `hf auth login` or set HF_TOKEN, with a token that may write"
    detail = f"the hub answered {status}" if status else type(error).__name__
    return f"{detail}; check the name and the network"
