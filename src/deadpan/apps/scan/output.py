"""A scan as a file: JSON, a table, marked subtitles, or a page that plays each moment."""

import html
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import pysubs2

from deadpan.apps.scan.timeline import timeline
from deadpan.apps.scan.verdicts import Verdict
from deadpan.apps.score.results import COLUMNS, added_columns
from deadpan.errors import InputError, require
from deadpan.io.tables import FORMATS, write_table
from deadpan.predictor import Predictor
from deadpan.replacing import write_output

# Brackets make it a sound cue, so marked subtitles can be scanned again.
MARK = "[sarcastic]"
_SUBTITLES = (".srt", ".vtt", ".ass")
_SUFFIXES = (".html", *_SUBTITLES, *FORMATS)
_LINE_COLUMNS = {"start": float, "stop": float, "speaker": str, "addressee": str, "text": str}


def check_format(output: Path) -> None:
    if output.is_dir() or output.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{output}: name a file that ends in one of {', '.join(_SUFFIXES)}")
    if FORMATS.get(output.suffix.lower()) == "parquet":
        require("pyarrow")  # now, and not after the scan


def write_scan(
    verdicts: Sequence[Verdict],
    recording: Path,
    output: Path,
    detector: Predictor,
    warnings: Iterable[str] = (),
) -> None:
    """The format follows the suffix of `output`. A timeline also shows `warnings`."""
    check_format(output)
    suffix = output.suffix.lower()
    if suffix == ".json":
        text = json.dumps([verdict.to_dict() for verdict in verdicts], indent=2) + "\n"
    elif suffix in _SUBTITLES:
        text = _marked_subtitles(verdicts, suffix.removeprefix("."))
    elif suffix == ".html":
        text = timeline(verdicts, recording, output, detector.threshold, warnings)
    else:
        return _write_table(verdicts, output, detector.heads)
    write_output(output, text)


def _write_table(verdicts: Sequence[Verdict], output: Path, heads: set[str]) -> None:
    rows = [verdict.to_dict() | {"stop": verdict.line.end} for verdict in verdicts]
    types = _LINE_COLUMNS | {name: COLUMNS[name].kind for name in added_columns(heads)}
    write_table(output, list(types), [{n: row.get(n) for n in types} for row in rows], types=types)


def _marked_subtitles(verdicts: Sequence[Verdict], kind: str) -> str:
    subtitles = pysubs2.SSAFile()
    for verdict in verdicts:
        line = verdict.line
        event = pysubs2.SSAEvent(start=round(line.start * 1000), end=round(line.end * 1000))
        text = f"{MARK} {line.text}" if verdict.sarcastic else line.text
        if kind == "ass":
            event.name = (line.speaker or "").replace(",", " ")
        elif line.speaker:
            text = f"{line.speaker}: {text}"
        event.text = html.escape(text, quote=False) if kind == "vtt" else text
        subtitles.append(event)
    return subtitles.to_string(kind, keep_ssa_tags=True)
