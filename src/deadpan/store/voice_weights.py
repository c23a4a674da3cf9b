"""The weights of Resemblyzer's voice encoder, which its makers publish inside their package.

The package depends on torch and a C compiler, so it is not installed: pip only fetches it.
"""

import hashlib
import os
import subprocess
import sys
import zipfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from deadpan.errors import DeadpanError
from deadpan.files import atomic_file, cache_folder
from deadpan.progress import note

_PACKAGE, _MEMBER = "resemblyzer==0.1.4", "resemblyzer/pretrained.pt"
_SHA256 = "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e"
_PIP_SETTINGS = {
    "PIP_NO_DEPS": "1",
    "PIP_ONLY_BINARY": ":all:",
    "PIP_NO_INPUT": "1",
    "PIP_RETRIES": "0",
}


def voice_weights() -> bytes:
    """Exactly the published file: from the cache, an installed copy, or else a download."""
    from huggingface_hub import constants

    cached = cache_folder() / "voices" / _MEMBER
    installed = find_spec("resemblyzer")
    places = [cached]
    if installed and installed.origin:
        places.append(Path(installed.origin).parents[1] / _MEMBER)
    for place in places:
        if place.is_file() and _is_published(content := place.read_bytes()):
            return content
    if constants.HF_HUB_OFFLINE or not _is_published(content := _download()):
        raise DeadpanError(
            "the voice encoder is not cached and could not be downloaded; "
            "check the network, or see docs/how-to/scan.md"
        )
    with suppress(OSError, DeadpanError), atomic_file(cached) as draft:  # the cache may be full
        draft.write_bytes(content)
    return content


def _is_published(content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == _SHA256


def _download() -> bytes:
    """Empty if pip fails. Going through pip respects the user's index and proxy."""
    note("Downloading the voice encoder, Resemblyzer (16 MB, once)")
    with TemporaryDirectory() as folder:
        pip = [sys.executable, "-P", "-m", "pip", "download", "-d", folder, _PACKAGE]
        subprocess.run(pip, env=os.environ | _PIP_SETTINGS, capture_output=True, check=False)
        for wheel in Path(folder).glob("*.whl"):
            with zipfile.ZipFile(wheel) as archive:
                return archive.read(_MEMBER) if _MEMBER in archive.namelist() else b""
    return b""
