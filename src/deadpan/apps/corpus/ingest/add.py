"""Add files of either kind: tables and recordings."""

from collections.abc import Mapping
from pathlib import Path

from deadpan.apps.corpus.ingest.add_table import add_table
from deadpan.apps.corpus.ingest.added import Added
from deadpan.apps.corpus.ingest.cuts import CutOptions
from deadpan.apps.corpus.store import Corpus
from deadpan.errors import InputError, warn
from deadpan.files import remove_dead_drafts
from deadpan.io.media.source import open_source
from deadpan.io.tables import is_table
from deadpan.progress import note

_MAYBE_TABLES = ("", ".tab", ".dat", ".xls")
_SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa", ".sbv", ".en.srt", ".en.vtt")


def add_files(
    corpus: Corpus,
    files: list[Path],
    *,
    source: str | None,
    subtitles: Path | None,
    cutting: CutOptions,
    columns: Mapping[str, str],
    id_prefix: str,
) -> Added:
    recordings = [file for file in files if _is_recording(file)]
    if subtitles and len(recordings) > 1:
        raise InputError(
            "`subtitles` serves one recording; add them one by one, or give each its "
            "subtitles under its own name, as episode.srt beside episode.mp4"
        )
    if not recordings and (subtitles or cutting != CutOptions()):
        warn("the options for cutting do nothing to a table, whose clips are kept as they are")
    remove_dead_drafts(corpus.media)
    total = Added()
    for file in files:
        if file in recordings:
            # Imported here, because a table may not need PyAV.
            from deadpan.apps.corpus.ingest.add_recording import add_recording

            beside = subtitles or _sidecar(file)
            total += add_recording(corpus, file, beside, source, cutting, columns.get("encoding"))
        else:
            total += add_table(corpus, file, columns, source, id_prefix)
    return total


def _is_recording(file: Path) -> bool:
    open_source(file).close()
    if is_table(file, loosely=True):
        return False
    if file.suffix.lower() in _SUBTITLE_SUFFIXES:
        raise InputError(f"{file} holds subtitles; add the recording, with `subtitles` {file}")
    from deadpan.io.media.clip_info import media_info

    try:
        media_info(file)
    except InputError:
        if file.suffix.lower() in _MAYBE_TABLES:
            return False
        raise
    return True


def _sidecar(recording: Path) -> Path | None:
    for suffix in _SUBTITLE_SUFFIXES:
        if (beside := recording.with_name(recording.stem + suffix)).is_file():
            note(f"Using the subtitles in {beside.name!r}")
            return beside
    return None
