"""The unit of bulk work. One process and a cluster score the same shards, and so agree."""

import hashlib
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from deadpan import __version__
from deadpan.data.cells import MEDIA, to_sample
from deadpan.data.columns import CONTENT_ROLES
from deadpan.data.tables import Row
from deadpan.detector import storage
from deadpan.detector.auto import Detectors
from deadpan.errors import InputError, LimitError
from deadpan.media.source import content_hash
from deadpan.predictor import Predictor
from deadpan.sample import Sample
from deadpan.scoring.inputs import Source
from deadpan.scoring.threads import Threads

# A shard is full at this many plain rows. Media and long cells count for more, so that a shard
# is seconds of work and a bounded amount of memory.
SHARD_WEIGHT = 512
_MEDIA_WEIGHTS = {"image": 4, "audio": 8, "video": 8}
_CHARACTERS_A_WEIGHT = 8192
_DECIMALS = 6


class Outcome(NamedTuple):
    """A row's verdict; or its error, and the `cause` under which the summary counts it."""

    probability: float | None = None
    predicted: int | None = None
    error: str | None = None
    cause: str | None = None
    warnings: Sequence[str] = ()
    picture_text: str | None = None


@dataclass(frozen=True)
class Scorer:
    """Which detector scores, and how. It is what a cluster's workers are sent."""

    model: str | None = None
    threshold: float | None = None
    base_rate: float | None = None
    device: str | None = None
    version: str = field(default="", repr=False)
    ocr: bool = field(default=True, repr=False)  # it counts in `version`

    @classmethod
    def resolve(cls, model: str | None, **options: Any) -> "Scorer":
        """Check the name, and note the state of everything else that decides a verdict."""
        if model and model.startswith(storage.LANGUAGE_MODEL):
            # Its own cache resumes it, so no journal is trusted.
            return cls(model, version=uuid4().hex, **options)
        folders = [storage.locate(name) for name in ([model] if model else storage.BUNDLED)]
        if model:
            storage.read_manifest(folders[0])
            if model not in storage.BUNDLED and Path(model).exists():
                model = str(Path(model).resolve())
        files = [_file_state(file) for folder in folders for file in sorted(folder.rglob("*"))]
        limits = sorted(item for item in os.environ.items() if item[0].startswith("DEADPAN_MAX_"))
        limits += [] if options.get("ocr", True) else [("ocr", "off")]
        return cls(model, version=_digest((__version__, files, limits)), **options)

    def __call__(self, samples: Sequence[Sample]) -> list[Outcome]:
        with _loading:
            predictor = _load(self)
        return outcomes_of(predictor, samples)


def outcomes_of(predictor: Predictor, samples: Sequence[Sample]) -> list[Outcome]:
    results = predictor.try_many(samples)
    return [
        failure(result, _cause(sample))
        if isinstance(result, InputError)
        else Outcome(
            round(result.probability, _DECIMALS),
            int(result.sarcastic),
            warnings=result.warnings,
            picture_text=result.picture_text,
        )
        for sample, result in zip(samples, results, strict=True)
    ]


_loading = threading.Lock()  # a worker's threads share one detector


@lru_cache(maxsize=1)
def _load(scorer: Scorer) -> Detectors:
    return Detectors(
        scorer.model,
        threshold=scorer.threshold,
        base_rate=scorer.base_rate,
        device=scorer.device,
        ocr=scorer.ocr,
    )


def failure(error: InputError, cause: str) -> Outcome:
    return Outcome(
        error=str(error), cause="past a limit" if isinstance(error, LimitError) else cause
    )


def _cause(sample: Sample) -> str:
    media = [getattr(sample, name) for name in MEDIA if sample.has(name)]
    if any(isinstance(source, Path) and not os.path.lexists(source) for source in media):
        return "missing file"
    return "undecodable" if media else "unusable"


@dataclass
class Shard:
    """Consecutive rows of one table, each with its Sample or, if it has none, its Outcome."""

    source: Source
    rows: list[Row] = field(default_factory=list)
    inputs: list[Sample | Outcome] = field(default_factory=list)

    @property
    def samples(self) -> list[Sample]:
        return [sample for sample in self.inputs if isinstance(sample, Sample)]

    def key(self, scorer: Scorer) -> str:
        """Equal only where the outcomes are: an edited cell, file or detector changes it."""
        contents = [
            (s.text, s.tags, s.speaker, s.context, [_file_state(getattr(s, m)) for m in MEDIA])
            for s in self.samples
        ]
        return _digest((scorer, scorer.version, contents))


def cut_into_shards(sources: Iterable[Source], threads: Threads | None = None) -> Iterator[Shard]:
    for source in sources:
        shard, weight = Shard(source), 0
        for row in source.table:
            shard.rows.append(row)
            shard.inputs.append(item := _read(row, source, threads))
            size = sum(len(cell) for cell in row.cells.values() if isinstance(cell, str | bytes))
            weight += max(1 + size // _CHARACTERS_A_WEIGHT, _media_weight(item))
            if weight >= SHARD_WEIGHT:
                yield shard
                shard, weight = Shard(source), 0
        if shard.rows:
            yield shard


def _read(row: Row, source: Source, threads: Threads | None) -> Sample | Outcome:
    if row.fault:
        return Outcome(error=row.fault, cause="malformed")
    try:
        sample = to_sample(row.cells, source.roles, source.folder, extra=False)
    except InputError as error:
        return failure(error, "malformed")
    if any(map(sample.has, CONTENT_ROLES)):
        above = threads.above(source, row.cells) if threads and not sample.context else None
        return sample.replace(context=above) if above else sample
    wanted = " or ".join(role for role in CONTENT_ROLES if role in source.roles)
    return Outcome(error=f"the row is empty; give its {wanted}", cause="empty")


def _media_weight(item: Sample | Outcome) -> int:
    return sum(weight for name, weight in _MEDIA_WEIGHTS.items() if getattr(item, name, None))


def _file_state(source: Any) -> Any:
    if not isinstance(source, Path):
        return source and content_hash(source)
    try:
        status = source.stat()
    except (OSError, ValueError):
        return str(source)
    return str(source), status.st_size, status.st_mtime_ns, status.st_mode


def _digest(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]
