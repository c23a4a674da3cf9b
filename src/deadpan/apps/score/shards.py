"""The unit of bulk work. One process and a cluster score the same shards, and so agree."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deadpan.apps.score.inputs import Source
from deadpan.apps.score.results import RowResult, failure, result_of
from deadpan.apps.score.threads import Threads
from deadpan.errors import InputError
from deadpan.io.cells import MEDIA, to_sample
from deadpan.io.columns import CONTENT_ROLES
from deadpan.io.media.source import content_hash
from deadpan.io.tables import Row
from deadpan.predictor import Predictor
from deadpan.sample import Sample

# A shard is full at this many plain rows. Media and long cells count for more, so that a shard
# is seconds of work and a bounded amount of memory.
SHARD_WEIGHT = 512
_MEDIA_WEIGHT = 16
_CHARACTERS_A_WEIGHT = 8192


@dataclass
class Shard:
    """Consecutive rows of one table, each with its Sample or, if it has none, its result."""

    source: Source
    rows: list[Row] = field(default_factory=list)
    records: list[dict[str, Any]] = field(default_factory=list)  # their cells, still nested
    inputs: list[Sample | RowResult] = field(default_factory=list)

    @property
    def samples(self) -> list[Sample]:
        return [sample for sample in self.inputs if isinstance(sample, Sample)]

    def key(self, judged_by: str) -> str:
        """Equal only where the results are: an edited cell, file or detector changes it."""
        media = [name for name in MEDIA if name in self.source.roles]
        contents = [
            (s.text, s.tags, s.speaker, s.context, *(_file_state(getattr(s, m)) for m in media))
            if len(self.source.roles) > 1 or media or s.context
            else s.text
            for s in self.samples
        ]
        languages = [sample.language for sample in self.samples]
        judged = (judged_by, media, contents, languages)
        return hashlib.sha256(ascii(judged).encode()).hexdigest()[:32]


def score_samples(predictor: Predictor, samples: Sequence[Sample]) -> list[RowResult]:
    """A shard is one chunk of the predictor's."""
    return [
        failure(result, _cause(sample)) if isinstance(result, InputError) else result_of(result)
        for sample, result in zip(samples, predictor.judge(samples), strict=True)
    ]


def _cause(sample: Sample) -> str:
    media = [getattr(sample, name) for name in MEDIA if sample.has(name)]
    if any(isinstance(source, Path) and not os.path.lexists(source) for source in media):
        return "missing file"
    return "undecodable" if media else "unusable"


def cut_into_shards(sources: Iterable[Source], threads: Threads | None = None) -> Iterator[Shard]:
    for source in sources:
        shard, weight, table = Shard(source), 0, source.table
        media = [name for name in MEDIA if name in source.roles]
        for record in table.records():
            shard.records.append(record.cells)
            shard.rows.append(row := table.flat(record))
            shard.inputs.append(item := _read(row, source, threads))
            size = sum([len(cell) for cell in row.cells.values() if isinstance(cell, (str, bytes))])
            files = sum(getattr(item, name, None) is not None for name in media) if media else 0
            weight += max(1 + size // _CHARACTERS_A_WEIGHT, _MEDIA_WEIGHT * files)
            if weight >= SHARD_WEIGHT:
                yield shard
                shard, weight = Shard(source), 0
        if shard.rows:
            yield shard


def _read(row: Row, source: Source, threads: Threads | None) -> Sample | RowResult:
    if row.fault:
        return RowResult(error=row.fault, cause="malformed")
    try:
        sample = to_sample(row.cells, source.roles, source.folder, extra=False)
    except InputError as error:
        return failure(error, "malformed")
    if sample.has("text") or any(map(sample.has, CONTENT_ROLES)):
        sample = sample.replace(language=source.language) if source.language else sample
        above = threads.above(source, row.number) if threads and not sample.context else None
        return sample.replace(context=above) if above else sample
    wanted = " or ".join(role for role in CONTENT_ROLES if role in source.roles)
    return RowResult(error=f"the row is empty; give its {wanted}", cause="empty")


def _file_state(source: Any) -> Any:
    if not isinstance(source, Path):
        return source and content_hash(source)
    try:
        status = source.stat()
    except (OSError, ValueError):
        return str(source)
    return str(source), status.st_size, status.st_mtime_ns, status.st_mode
