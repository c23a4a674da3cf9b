"""A hash of labelled samples: equal for the same content in the same order."""

import hashlib
from collections.abc import Collection, Iterable

from deadpan.errors import InputError
from deadpan.io.media.source import content_hash
from deadpan.sample import Sample


def fingerprint(samples: Iterable[Sample], media: Collection[str] = ()) -> str:
    """Of the media, only those named are read; the others count by their presence."""
    hasher = hashlib.sha256()
    for sample in samples:
        parts: list[object] = [sample.text, sample.tags, sample.speaker, sample.context]
        parts += [sample.label, sample.group, sample.modalities]
        parts += [sample.picture_text] if sample.picture_text else []
        parts += [sample.sentiment, sample.grades] if sample.sentiment or sample.grades else []
        for name in sorted(media):
            try:
                parts.append(sample.has(name) and content_hash(getattr(sample, name)))
            except InputError:
                parts.append(None)
        hasher.update(ascii(parts).encode())
    return hasher.hexdigest()[:32]
