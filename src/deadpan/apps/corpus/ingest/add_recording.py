"""Cut a recording into items."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from deadpan.apps.corpus.ingest import laughter
from deadpan.apps.corpus.ingest.added import Added, fingerprint
from deadpan.apps.corpus.ingest.clip_cutter import ClipCutter
from deadpan.apps.corpus.ingest.cuts import Cut, CutOptions, Span, plan_cuts
from deadpan.apps.corpus.ingest.mending import (
    as_stored,
    earlier_items,
    line_of,
    mended,
    same_words,
)
from deadpan.apps.corpus.ingest.playable import clip_suffix
from deadpan.apps.corpus.items import MEDIA_FIELDS, Item, insert_items, replace_item
from deadpan.apps.corpus.removal import remove_unused_media
from deadpan.apps.corpus.store import Corpus
from deadpan.apps.scan.lines import recording_lines
from deadpan.apps.scan.speakers import SpeakerOptions, is_numbered
from deadpan.errors import InputError, warn
from deadpan.io.media.audio import stream_audio
from deadpan.io.media.clip_info import MediaInfo, check_recording_length, media_info
from deadpan.io.media.source import content_hash
from deadpan.io.media.subtitles import Line
from deadpan.progress import progress

_SHORTEST_CLIP_SECONDS = 0.1
_IDS_SHOWN = 10


def add_recording(
    corpus: Corpus,
    path: Path,
    subtitles: Path | None,
    source: str | None,
    options: CutOptions,
    speakers: SpeakerOptions,
    encoding: str | None = None,
) -> Added:
    """Each item is stored as soon as it is cut, so after a kill the same call does the rest."""
    info = media_info(path)
    check_recording_length(info.duration, str(path))
    if not info.has_audio and not options.every_line:
        raise InputError(f"{path} has no sound track to find laughter in; use `every_line`")
    recording = content_hash(path)
    words = subtitles and content_hash(subtitles) + (encoding or "")
    chosen = [speakers] if speakers != SpeakerOptions() else []
    run = fingerprint(recording, words, options, *chosen)
    before = corpus.value("SELECT items FROM finished_recordings WHERE fingerprint = ?", [run])
    if before is not None:
        return Added(present=before)

    rows = corpus.execute("SELECT * FROM items WHERE recording = ?", [recording])
    stored = list(map(Item.from_row, rows))
    heard = recording_lines(path, subtitles, by_cue=True, encoding=encoding, speakers=speakers)
    lines = _within(path, info.duration, as_stored(_own_numbers(heard, recording), stored))
    laughs = laughter.find_laughter(_listen(path, info)) if info.has_audio else []
    cuts = plan_cuts(lines, laughs, options)
    if not lines:
        warn(f"{path}: no speech was found, so nothing was cut; check the subtitles")
    elif not cuts:
        warn(
            f"{path}: no line is followed by laughter; for a show with no audience use `every_line`"
        )
    # Every line, since an earlier run may have cut more than this one is asked to.
    every_cut = plan_cuts(lines, laughs, replace(options, every_line=True))
    named = dict(_with_ids(every_cut, path, recording, {item.id for item in stored}))
    earlier = earlier_items(named, stored)
    wanted = set(cuts)
    new = {name: cut for name, cut in named.items() if cut in wanted and name not in earlier}
    # Whisper's guesses and a recording's own track never replace words that the user gave.
    changed = _mendings(corpus, path, named, earlier, stored) if subtitles or chosen else {}
    known = {item.id: item for item in stored}
    if not subtitles:
        changed = {n: cut for n, cut in changed.items() if same_words(cut, known[n])}
    if changed:
        corpus.execute("DELETE FROM finished_recordings")  # earlier subtitles are no longer there
    added = _cut(corpus, path, info, recording, source or path.stem, new | changed, known)
    remove_unused_media(corpus, (getattr(known[n], f) for n in changed for f in MEDIA_FIELDS))
    if cuts:
        corpus.execute("INSERT OR IGNORE INTO finished_recordings VALUES (?, ?)", [run, len(cuts)])
    as_they_were = sum(named[n] in wanted and item.id not in changed for n, item in earlier.items())
    return Added(added, as_they_were + len(new) - added, len(laughs), mended=len(changed))


def _mendings(
    corpus: Corpus, path: Path, cuts: dict[str, Cut], earlier: dict[str, Item], stored: list[Item]
) -> dict[str, Cut]:
    """By their ids, the cuts that replace `stored` items whose words the subtitles have changed."""
    numbers = {row[0] for row in corpus.execute("SELECT item FROM corrections")}
    corrected = {line_of(item) for item in stored if item.number in numbers}
    lines = {item.id: (line_of(item), line_of(cuts[name])) for name, item in earlier.items()}
    matched = set(lines.values())
    mendings = ((item.id, mended(cuts[n], item, corrected, matched)) for n, item in earlier.items())
    changed = {name: cut for name, cut in mendings if cut}
    for ids, remark in (
        (
            [name for name, (old, new) in lines.items() if old != new and old in corrected],
            "keep an annotator's correction in place of the subtitles' words",
        ),
        (
            [item.id for item in stored if item.id not in lines],
            "match no line of the subtitles; `deadpan corpus remove` takes them out",
        ),
    ):
        if ids:
            more = f" and {len(ids) - _IDS_SHOWN:,} more" if ids[_IDS_SHOWN:] else ""
            warn(f"{path}: these items {remark}: {' '.join(ids[:_IDS_SHOWN])}{more}")
    return changed


def _own_numbers(lines: Iterable[Line], recording: str) -> Iterator[Line]:
    """Speaker 1 of one recording must not pass for Speaker 1 of the next."""
    for line in lines:
        numbered = is_numbered(line.speaker)
        yield replace(line, speaker=f"{line.speaker} ({recording[:6]})") if numbered else line


def _within(path: Path, duration: float, lines: list[Line]) -> list[Line]:
    lines = [replace(line, end=min(line.end, duration)) for line in lines]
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


def _with_ids(
    cuts: list[Cut], path: Path, recording: str, taken: set[str]
) -> Iterator[tuple[str, Cut]]:
    """The file's name, a little of its hash and the millisecond: `s01e02_3fa9c1_0061250`."""
    name = re.sub(r"\W+", "-", path.stem).strip("-")[:40] or "clip"
    for cut in cuts:
        stem = f"{name}_{recording[:6]}_{round(cut.span.start * 1000):07d}"
        ids = (f"{stem}_{ordinal}" if ordinal > 1 else stem for ordinal in count(1))
        taken.add(free := next(each for each in ids if each not in taken))
        yield free, cut


def _cut(
    corpus: Corpus,
    path: Path,
    info: MediaInfo,
    recording: str,
    source: str,
    cuts: dict[str, Cut],
    known: dict[str, Item],
) -> int:
    """Store each cut under its id, which may be a `known` item's. Returns how many were new."""
    if not cuts:
        return 0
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
        for item_id, cut in sorted(cuts.items(), key=lambda pair: pair[1].span):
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
            if item_id in known:
                replace_item(corpus, replace(item, source=known[item_id].source))
            else:
                added += insert_items(corpus, [item])
            advance(1)
    return added
