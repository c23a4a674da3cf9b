"""A description of a data set, including the statistics of MUStARD's Table 1."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from deadpan.data.corpora.mustard import CONTEXT_VIDEO
from deadpan.data.grouping import speaker_of
from deadpan.data.labelled import Dataset
from deadpan.errors import InputError, warn
from deadpan.io.media.source import is_file_source
from deadpan.progress import track
from deadpan.sample import MODALITIES, Sample

_TOKEN = re.compile(r"\w+")
_MEASURES = ("unique_words", "mean_tokens", "max_tokens", "mean_seconds")
_PUBLISHED = {
    "mustard": {
        "utterance": dict(zip(_MEASURES, (1991, 14, 73, 5.22), strict=True)),
        "context": dict(zip(_MEASURES, (3205, 10, 71, 13.95), strict=True)),
    }
}


def describe(dataset: Dataset) -> dict[str, Any]:
    """Counts by split, group and speaker, and the lengths of utterances and their context."""
    samples = dataset.samples
    lines = [sample.text for sample in samples if sample.text]
    turns = [turn.text for sample in samples for turn in sample.context]
    clips = [sample.video or sample.audio for sample in samples]
    context_clips = [sample.extra.get(CONTEXT_VIDEO) for sample in samples]
    description = {
        "data": dataset.name,
        **_tally(samples),
        "counts": {name: count for name, count in dataset.counts.items() if count},
        "splits": {name: _tally(split) for name, split in dataset.splits.items()},
        "utterance": _lengths(lines, clips),
        "context": _lengths(turns, context_clips if dataset.folder else []),
        "groups": _labels_by([sample.group for sample in samples], samples),
        "speakers": _labels_by(list(map(speaker_of, samples)), samples),
    }
    if dataset.name in _PUBLISHED and dataset.folder:
        description["published"] = _PUBLISHED[dataset.name]
    return description


def _tally(samples: Sequence[Sample]) -> dict[str, Any]:
    present = {name: sum(sample.has(name) for sample in samples) for name in MODALITIES}
    return {
        **_labels(samples),
        "modalities": {name: count for name, count in present.items() if count},
    }


def _labels(samples: Sequence[Sample]) -> dict[str, int]:
    labels = Counter(sample.label for sample in samples)
    return {"rows": len(samples), "sarcastic": labels[1], "not_sarcastic": labels[0]}


def _labels_by(names: Sequence[str | None], samples: Sequence[Sample]) -> dict[str, dict[str, int]]:
    members: dict[str, list[Sample]] = {}
    for name, sample in zip(names, samples, strict=True):
        if name:
            members.setdefault(name, []).append(sample)
    return {
        name: _labels(members[name]) for name in sorted(members, key=lambda n: -len(members[n]))
    }


def _lengths(texts: Sequence[str], clips: Iterable[Any]) -> dict[str, float | None]:
    tokens = [_TOKEN.findall(text.lower()) for text in texts]
    seconds = _durations([clip for clip in clips if is_file_source(clip)])
    values = (
        len({token for line in tokens for token in line}) if tokens else None,
        round(fmean(map(len, tokens)), 2) if tokens else None,
        max(map(len, tokens), default=None),
        round(fmean(seconds), 2) if seconds else None,
    )
    return dict(zip(_MEASURES, values, strict=True))


def _durations(clips: Sequence[Any]) -> list[float]:
    if not clips:
        return []
    from deadpan.io.media.clip_info import media_info

    seconds, faults = [], []
    for clip in track(clips, "Reading clips"):
        try:
            seconds.append(media_info(clip).duration)
        except InputError as error:
            faults.append(error)
    if faults:
        warn(f"{len(faults):,} of {len(clips):,} clips have no duration; the first: {faults[0]}")
    return seconds
