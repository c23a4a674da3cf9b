"""Cut a recording into items."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from deadpan.apps.corpus.ingest import laughter
from deadpan.apps.corpus.ingest.added import Added, fingerprint
from deadpan.apps.corpus.ingest.clip_cutter import ClipCutter
from deadpan.apps.corpus.ingest.cuts import Cut, CutOptions, Span, plan_cuts
from deadpan.apps.corpus.ingest.playable import clip_suffix
from deadpan.apps.corpus.items import Item, insert_items
from deadpan.apps.corpus.store import Corpus
from deadpan.apps.scan.lines import recording_lines
from deadpan.errors import InputError, warn
from deadpan.io.media.audio import stream_audio
from deadpan.io.media.clip_info import MediaInfo, check_recording_length, media_info
from deadpan.io.media.source import content_hash
from deadpan.io.media.subtitles import Line
from deadpan.progress import progress

_SHORTEST_CLIP_SECONDS = 0.1


def add_recording(
    corpus: Corpus,
    path: Path,
    subtitles: Path | None,
    source: str | None,
    options: CutOptions,
    encoding: str | None = None,
) -> Added:
    """Each item is stored as soon as it is cut, so after a kill the same call does the rest."""
    info = media_info(path)
    check_recording_length(info.duration, str(path))
    if not info.has_audio and not options.every_line:
        raise InputError(f"{path} has no sound track to find laughter in; use `every_line`")
    recording = content_hash(path)
    run = fingerprint(recording, subtitles and content_hash(subtitles) + (encoding or ""), options)
    before = corpus.value("SELECT items FROM finished_recordings WHERE fingerprint = ?", [run])
    if before is not None:
        return Added(present=before)

    lines = _lines_within(path, subtitles, info.duration, encoding)
    laughs = laughter.find_laughter(_listen(path, info)) if info.has_audio else []
    cuts = plan_cuts(lines, laughs, options)
    if not lines:
        warn(f"{path}: no speech was found, so nothing was cut; check the subtitles")
    elif not cuts:
        warn(
            f"{path}: no line is followed by laughter; for a show with no audience use `every_line`"
        )
    known = corpus.execute("SELECT start, stop FROM items WHERE recording = ?", [recording])
    known_spans = np.array([tuple(row) for row in known]).reshape(-1, 2)
    new = {
        item_id: cut
        for item_id, cut in _with_ids(cuts, path, recording)
        if not _is_among(cut.span, known_spans)
    }
    added = _cut(corpus, path, info, recording, source or path.stem, new) if new else 0
    if cuts:
        corpus.execute("INSERT OR IGNORE INTO finished_recordings VALUES (?, ?)", [run, len(cuts)])
    return Added(added, len(cuts) - added, len(laughs))


def _lines_within(
    path: Path, subtitles: Path | None, duration: float, encoding: str | None
) -> list[Line]:
    lines = [
        replace(line, end=min(line.end, duration))
        for line in recording_lines(path, subtitles, by_cue=True, encoding=encoding)
    ]
    kept = [line for line in lines if line.end - line.start >= _SHORTEST_CLIP_SECONDS]
    if len(kept) < len(lines):
        warn(
            f"{path}: {len(lines) - len(kept)} of {len(lines)} lines have no length or lie past "
            "its end, and were left out; check that the subtitles belong to it"
        )
    return kept


def _listen(path: Path, info: MediaInfo) -> Iterator[np.ndarray]:
    with progress("Listening for laughter (seconds)", round(info.duration)) as advance:
        for piece in stream_audio(path, laughter.RATE):
            yield piece
            advance(len(piece) / laughter.RATE)


def _with_ids(cuts: list[Cut], path: Path, recording: str) -> Iterator[tuple[str, Cut]]:
    """The file's name, a little of its hash and the millisecond: `s01e02_3fa9c1_0061250`."""
    name = re.sub(r"\W+", "-", path.stem).strip("-")[:40] or "clip"
    seen: Counter[int] = Counter()
    for cut in cuts:
        start = round(cut.span.start * 1000)
        seen[start] += 1
        ordinal = f"_{seen[start]}" if seen[start] > 1 else ""
        yield f"{name}_{recording[:6]}_{start:07d}{ordinal}", cut


def _is_among(span: Span, known: np.ndarray) -> bool:
    """Whether an earlier cut has much the same time, as with other options or other subtitles."""
    starts, ends = known.T
    shared = np.minimum(ends, span.end) - np.maximum(starts, span.start)
    return bool(np.any(2 * shared > np.maximum(ends - starts, span.end - span.start)))


def _cut(
    corpus: Corpus, path: Path, info: MediaInfo, recording: str, source: str, cuts: dict[str, Cut]
) -> int:
    spans = {span for cut in cuts.values() for span in (cut.span, cut.context_span) if span}
    names: dict[Span, str] = {}

    def clip(span: Span) -> str:
        if span not in names:
            times = f"{round(span.start * 1000)}_{round(span.end * 1000)}"
            names[span] = f"{recording[:16]}_{times}{clip_suffix(info.has_video)}"
            cutter.write(span, corpus.media / names[span])
        return names[span]

    added = 0
    with ClipCutter(path, list(spans)) as cutter, progress("Cutting clips", len(cuts)) as advance:
        for item_id, cut in cuts.items():
            item = Item(
                id=item_id,
                fingerprint=fingerprint(recording, cut.span),
                source=source,
                text=cut.text,
                speaker=cut.speaker,
                context=cut.context,
                context_clip=clip(cut.context_span) if cut.context_span else None,
                video=clip(cut.span) if info.has_video else None,
                audio=None if info.has_video else clip(cut.span),
                recording=recording,
                start=cut.span.start,
                stop=cut.span.end,
            )
            added += insert_items(corpus, [item])
            advance(1)
    return added
