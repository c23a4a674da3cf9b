"""Opening every media file: its properties, its content's hash, or why it cannot be read."""

import io
import os
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from deadpan.data.labelled import Dataset
from deadpan.errors import InputError
from deadpan.evaluation.audit.cues import Cue, value_cue
from deadpan.evaluation.audit.findings import Finding, counted
from deadpan.io.cells import MEDIA
from deadpan.io.media.source import content_hash, file_size, is_file_source, open_source
from deadpan.progress import track
from deadpan.sample import Sample

_EXAMPLES = 5


@dataclass(frozen=True)
class Inspected:
    properties: dict[str, Any] = field(default_factory=dict)
    digest: str | None = None
    fault: str | None = None
    missing: bool = False


Inspections = dict[str, list[Inspected]]  # for each medium, one for each sample
_ABSENT = Inspected()


def inspect_media(samples: Sequence[Sample], decode: bool = True) -> Inspections:
    """Without `decode`, files are only hashed."""
    found = {medium: [_ABSENT] * len(samples) for medium in MEDIA}
    seen: dict[tuple[str, object], Inspected] = {}
    jobs = [(m, row) for m in MEDIA for row, sample in enumerate(samples) if sample.has(m)]
    for medium, row in track(jobs, "Reading media"):
        source = getattr(samples[row], medium)
        key = medium, source if isinstance(source, str | os.PathLike) else id(source)
        if key not in seen:
            seen[key] = _inspect(medium, source, decode)
        found[medium][row] = seen[key]
    return found


def _inspect(medium: str, source: Any, decode: bool) -> Inspected:
    try:
        digest = content_hash(source)
        if not decode:
            return Inspected(digest=digest)
        return Inspected(_picture(source) if medium == "image" else _clip(medium, source), digest)
    except InputError as error:
        missing = isinstance(source, str | os.PathLike) and not os.path.lexists(source)
        return Inspected(fault=str(error), missing=missing)


def _picture(source: Any) -> dict[str, Any]:
    from PIL import Image

    from deadpan.io.media.image import load_image

    decoded = load_image(source, min_side=16)
    if not is_file_source(source):
        return {"width": decoded.width, "height": decoded.height}
    with open_source(source) as file:
        size = file_size(file)
        try:
            with Image.open(io.BytesIO(file.read())) as header:
                shape = {"width": header.width, "height": header.height}
                return {"file_size": size, "format": f"{header.format} {header.mode}", **shape}
        except Image.DecompressionBombError:  # within our raised limit, but past Pillow's own
            return {"file_size": size}


def _clip(medium: str, source: Any) -> dict[str, Any]:
    from deadpan.io.media.audio import load_audio
    from deadpan.io.media.clip_info import media_info
    from deadpan.io.media.video import iter_frames

    if not is_file_source(source):
        rate = 16_000
        return {"duration": len(load_audio(source, rate)) / rate, "sample_rate": source[1]}
    info = media_info(source)
    if medium == "audio" or info.has_audio:
        load_audio(source, info.sample_rate or 16_000)
    if medium == "video":
        deque(iter_frames(source, fps=0.1), maxlen=0)
    properties = {
        "file_size": info.bytes,
        "duration": round(info.duration, 2),
        "sample_rate": info.sample_rate or "no sound",
        "channels": info.channels,
    }
    if medium == "video":
        properties |= {"width": info.width, "height": info.height}
    return properties


def file_cues(inspections: Inspections) -> Iterator[Cue]:
    for medium, files in inspections.items():
        for name in dict.fromkeys(name for file in files for name in file.properties):
            yield from value_cue(
                f"{medium}.{name}",
                [file.properties.get(name) for file in files],
                f"The {name.replace('_', ' ')} of the {medium} files predicts the label. The "
                "classes were probably cut or encoded differently, and a model can sense that.",
                "Make both classes' files in one way, and judge models across sources with "
                "`protocol` group.",
                only_present=True,
            )


def file_findings(dataset: Dataset, inspections: Inspections) -> Iterator[Finding]:
    samples = dataset.samples
    for medium, files in inspections.items():
        faulty = [(row, file) for row, file in enumerate(files) if file.fault]
        for missing, name in ((True, "missing"), (False, "undecodable")):
            faults = [
                f"{dataset.locate(samples[row])}: {file.fault}"
                for row, file in faulty
                if file.missing == missing
            ]
            if faults:
                yield Finding(
                    f"{medium}.{name}",
                    "files",
                    serious=True,
                    evidence=f"{name} in {counted(len(faults), 'row')}; first at {faults[0]}",
                    meaning="Training stops at such a file, and scoring gives its row an error.",
                    remedy="Replace the files, or empty their cells.",
                    rows=len(faults),
                    details={"examples": faults[:_EXAMPLES]},
                )
        if absent := dataset.counts[f"missing {medium}"]:
            yield Finding(
                f"{medium}.missing",
                "files",
                serious=False,
                evidence=f"{absent:,} of {len(samples):,} rows have no {medium} file here",
                meaning=f"Those rows are used without {medium}.",
                remedy=f"Fetch the whole corpus: deadpan data get {dataset.name}.",
                rows=absent,
            )
