"""Hashes of the rows that a detector learned from, so that `evaluate` knows them in any order."""

import hashlib
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors.numpy

from deadpan.data.fingerprint import fingerprint
from deadpan.data.grouping import plain_text
from deadpan.errors import InputError
from deadpan.files import check_version
from deadpan.io.columns import MEDIA
from deadpan.io.media.source import content_hash
from deadpan.io.prose import word_count
from deadpan.sample import Sample
from deadpan.store import migrate
from deadpan.store.folder import ORIGINAL, SEEN

FORMAT_VERSION = 3
# 40 bits of each hash are kept. Of a million new rows, one is then mistaken for one of a million.
_DROPPED_BITS = 24
_TELLING_WORDS = 6  # a shorter reply recurs by chance, so it is known only with its context

# For "train", "valid", "adapted" and "inherited", the `row_hashes`.
Seen = dict[str, np.ndarray]
LEARNED = ("train", "adapted", "inherited")


def row_hash(sample: Sample) -> bytes:
    """Of the words, what they answer and the picture; without words, of the media."""
    return next(iter(_hashes(sample).values()))


def row_hashes(samples: Sequence[Sample]) -> np.ndarray:
    """Several for a row, so that it is still known without its picture or its context."""
    every = (_hash(plain_text(s), ()) for s in samples if s.has("text") and s.context)
    return np.frombuffer(
        b"".join([*(h for s in samples for h in _hashes(s).values()), *every]), "<i8"
    )


def are_among(samples: Sequence[Sample], seen: Seen, *parts: str) -> np.ndarray:
    """For each sample, whether one of these `parts` holds it."""
    found = np.zeros(len(samples), bool)
    if not (stored := {name: seen[name] for name in seen if name.partition(".")[0] in parts}):
        return found
    hashes = list(map(_hashes, samples))
    for sample, own in zip(samples, hashes, strict=True):
        # Corpora that share a reply cut its context at different turns.
        if "alone" in own and sample.context and word_count(sample.text) >= _TELLING_WORDS:
            own["reply"] = _hash(plain_text(sample), ())
    for name, known in stored.items():
        is_by_words = name.endswith(migrate.BY_WORDS)
        for kind in ("words",) if is_by_words else ("image", "tags", "alone", "reply"):
            asked = [row for row, own in enumerate(hashes) if kind in own]
            theirs = np.frombuffer(b"".join(hashes[row][kind] for row in asked), "<i8")
            found[asked] |= np.isin(theirs >> _DROPPED_BITS, known >> _DROPPED_BITS)
    return found


def with_learned(own: Seen, origin: Seen) -> Seen:
    """The record of a detector that began as another, which has not forgotten its rows."""
    joined = dict(own)
    for name, rows in origin.items():
        if (part := name.partition(".")[0]) in LEARNED:
            key = name.replace(part, "inherited")
            joined[key] = np.append(joined.get(key, rows[:0]), rows)
    return joined


def _hashes(sample: Sample) -> dict[str, bytes]:
    """The most particular first. Labels do not count."""
    turns, found = [turn.text for turn in sample.context], {}
    if not sample.has("text"):
        media = _hash(fingerprint([sample.replace(label=None, group=None)], MEDIA), turns)
        return {"alone": media, "words": media}
    words = plain_text(sample)
    if sample.image is not None:
        with suppress(InputError):
            found["image"] = _hash(words, turns, content_hash(sample.image))
    if sample.tags:
        found["tags"] = _hash(words, turns, sample.tags)
    return found | dict.fromkeys(["words", *["alone"] * (not found)], _hash(words, turns))


def _hash(words: str, turns: Sequence[str], *picture: object) -> bytes:
    return hashlib.blake2b(ascii([words, [*turns], *picture]).encode(), digest_size=8).digest()


def write_seen(folder: Path, seen: Seen) -> None:
    if seen:
        metadata = {"format_version": str(FORMAT_VERSION)}
        parts = {part: _packed(hashes) for part, hashes in seen.items()}
        (folder / SEEN).write_bytes(safetensors.numpy.save(parts, metadata))


def read_seen(folder: Path | None) -> Seen:
    if folder is None:
        return {}
    if not (folder / SEEN).is_file():  # an original shares the record of its export
        return read_seen(folder.parent) if folder.name == ORIGINAL else {}
    try:
        with safetensors.safe_open(folder / SEEN, "np") as stored:
            version = int(stored.metadata()["format_version"])
        check_version(folder / SEEN, version, FORMAT_VERSION)
        return migrate.seen_rows(safetensors.numpy.load_file(folder / SEEN), version, _unpacked)
    except (safetensors.SafetensorError, zlib.error, KeyError, TypeError):
        raise InputError(f"{folder / SEEN} is damaged; copy the detector again") from None


def _packed(hashes: np.ndarray) -> np.ndarray:
    """The gaps between sorted hashes are small, so their high bytes compress to nothing."""
    gaps = np.diff(np.unique(hashes >> _DROPPED_BITS), prepend=0).astype("<i8")
    return np.frombuffer(zlib.compress(gaps.view(np.uint8).reshape(-1, 8).T.tobytes()), np.uint8)


def _unpacked(packed: np.ndarray) -> np.ndarray:
    planes = np.frombuffer(zlib.decompress(packed.tobytes()), np.uint8).reshape(8, -1)
    hashes: np.ndarray = np.frombuffer(planes.T.tobytes(), "<i8").cumsum() << _DROPPED_BITS
    return hashes
