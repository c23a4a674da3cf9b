"""Hashes of the rows that a detector learned from, so that `evaluate` knows them in any order."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy

from deadpan.data.fingerprint import fingerprint
from deadpan.data.grouping import plain_text
from deadpan.errors import InputError
from deadpan.files import check_version
from deadpan.io.columns import MEDIA
from deadpan.sample import Sample
from deadpan.store.folder import SEEN

FORMAT_VERSION = 1

Seen = dict[str, np.ndarray]  # for "train", "valid" and "adapted", each row's hash


def row_hashes(samples: Sequence[Sample]) -> np.ndarray:
    """Of the words and what they answer; or without words, of the media. Labels do not count."""

    def of(sample: Sample) -> bytes:
        unlabelled = None if sample.has("text") else sample.replace(label=None, group=None)
        content = fingerprint([unlabelled], MEDIA) if unlabelled else plain_text(sample)
        turns = [turn.text for turn in sample.context]
        return hashlib.blake2b(ascii([content, turns]).encode(), digest_size=8).digest()

    return np.frombuffer(b"".join(map(of, samples)), "<i8")


def write_seen(folder: Path, seen: Seen) -> None:
    if seen:
        metadata = {"format_version": str(FORMAT_VERSION)}
        parts = {part: np.unique(hashes) for part, hashes in seen.items()}
        (folder / SEEN).write_bytes(safetensors.numpy.save(parts, metadata))


def read_seen(folder: Path | None) -> Seen:
    if folder is None or not (folder / SEEN).is_file():
        return {}
    try:
        with safetensors.safe_open(folder / SEEN, "np") as stored:
            check_version(folder / SEEN, int(stored.metadata()["format_version"]), FORMAT_VERSION)
        return dict(safetensors.numpy.load_file(folder / SEEN))
    except (safetensors.SafetensorError, KeyError, TypeError):
        raise InputError(f"{folder / SEEN} is damaged; copy the detector again") from None
