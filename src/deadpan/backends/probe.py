"""What a detector's encoders make of one fixed sample, stored with it and checked when it loads.

Their tokenizers and pretrained weights live outside its folder, and may be broken or replaced.
An encoder that is loaded only on use, as the tagger's is, is known by a checksum of its weights.
"""

import json
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch

from deadpan.backends.modules import Modules
from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
from deadpan.encoders.base import Preparer
from deadpan.errors import DeadpanError, InputError
from deadpan.files import check_version
from deadpan.sample import Sample
from deadpan.store import downloads
from deadpan.store.folder import PROBE

FORMAT_VERSION = 1

_SAMPLE = Sample(
    "Oh GREAT, what a day: the train is late again and I love it! #mondays",
    image=(np.arange(64 * 64 * 3) * 7 % 251).astype(np.uint8).reshape(64, 64, 3),
    tags=("sky", "person"),
    context=("How is the day so far?",),
)
_VALUES = 32
_BLOCKS, _BLOCK_BYTES = 256, 256  # a checksum reads so little, from all over a file
_TOLERANCE = 0.02  # of the vector's length; devices and library versions differ by far less


def write_probe(folder: Path, preparers: Mapping[str, Preparer], modules: Modules) -> None:
    vectors = {stream: vector.tolist() for stream, vector in _vectors(preparers, modules).items()}
    stored = {"format_version": FORMAT_VERSION, "streams": vectors, "files": _checksums(modules)}
    (folder / PROBE).write_text(json.dumps(stored) + "\n", encoding="utf-8")


def check_probe(folder: Path, preparers: Mapping[str, Preparer], modules: Modules) -> None:
    """A detector without the file is not checked."""
    if not (folder / PROBE).is_file():
        return
    try:
        written = json.loads((folder / PROBE).read_bytes())
        version, stored = int(written["format_version"]), dict(written["streams"])
        files = {name: dict(sums) for name, sums in dict(written.get("files", {})).items()}
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / PROBE} is damaged; copy the detector again") from None
    check_version(folder / PROBE, version, FORMAT_VERSION)
    for stream, found in _vectors(preparers, modules).items():
        expected = np.array(stored.get(stream, found))
        if not np.linalg.norm(found - expected) <= _TOLERANCE * np.linalg.norm(expected) + 1e-4:
            raise _changed(stream, preparers[stream].config, folder)
    for name, sums in _checksums(modules).items():
        if any(files.get(name, {}).get(file, now) != now for file, now in sums.items()):
            raise _changed(name, _loaded_on_use(modules)[name], folder)


def _changed(name: str, encoder: EncoderConfig, folder: Path) -> DeadpanError:
    return DeadpanError(
        f"the {name} encoder {encoder.name or 'in it'} does not give what it gave when {folder} "
        "was saved; restore its files, or delete them from the Hugging Face cache so that they "
        "download again"
    )


def _loaded_on_use(modules: Modules) -> dict[str, EncoderConfig]:
    """A member is not among them: it has its own probe."""
    named = modules.config.streams | {"tagger": modules.config.tagger}
    return {
        name: encoder
        for name, encoder in named.items()
        if encoder and encoder.name and encoder.kind != "verdict" and name not in modules.encoders
    }


def _checksums(modules: Modules) -> dict[str, dict[str, int]]:
    """Of the weights that are on this machine. Nothing is downloaded for it."""
    found = {}
    for name, encoder in _loaded_on_use(modules).items():
        with downloads.offline(), suppress(DeadpanError):
            files = downloads.weight_files(pretrained.folder_of(encoder))
            found[name] = {file.name: _checksum(file) for file in files}
    return found


def _checksum(path: Path) -> int:
    checksum, size = 0, path.stat().st_size
    with path.open("rb") as file:
        for block in range(_BLOCKS):
            file.seek(size * block // _BLOCKS)
            checksum = zlib.crc32(file.read(_BLOCK_BYTES), checksum)
    return checksum


@torch.inference_mode()
def _vectors(preparers: Mapping[str, Preparer], modules: Modules) -> dict[str, np.ndarray]:
    vectors = {}
    with torch.autocast(modules.device.type, enabled=False):
        for stream in modules.encoders:
            if preparers[stream].identify(_SAMPLE) is not None:
                mean = modules.encode(stream, [preparers[stream].prepare(_SAMPLE)]).mean()
                vectors[stream] = mean[0, :_VALUES].cpu().double().numpy().round(6)
    return vectors
