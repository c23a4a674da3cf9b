"""Scores an uploaded table as `deadpan score` would, but never opens the files that it names."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from starlette.datastructures import UploadFile

from deadpan.data.cells import MEDIA
from deadpan.data.columns import KNOWN_NAMES, PARTS, fold_name
from deadpan.data.tables import FORMATS, is_table, open_table
from deadpan.errors import InputError, reword
from deadpan.predictor import Predictor
from deadpan.sample import Sample
from deadpan.scoring.bulk import score_tables
from deadpan.scoring.inputs import open_source
from deadpan.scoring.runners import InProcess, Pending
from deadpan.scoring.shards import Scorer, outcomes_of

_NO_MEDIA = dict.fromkeys(MEDIA, "")
_FIELDS = {"columns": "the text column field"}
_FIELDS |= {part: f"the command's option for the {part}" for part in PARTS}


class ScoredTable(NamedTuple):
    file: Path
    name: str
    summary: dict[str, Any]


class _Loaded(InProcess):
    """Scores with the detectors that the server already holds."""

    def __init__(self, detectors: Predictor) -> None:
        self._detectors = detectors

    def submit(self, scorer: Scorer, samples: Sequence[Sample]) -> Pending:
        return lambda: outcomes_of(self._detectors, samples)


def score_upload(
    detectors: Predictor, upload: UploadFile, text_column: str | None, folder: Path
) -> ScoredTable:
    """Work in the empty `folder`. The sender's name for the file is only ever shown."""
    name = re.split(r"[/\\]", upload.filename or "")[-1][-200:] or "table"
    stem, suffix = os.path.splitext(name)  # noqa: PTH122 (it is not a path)
    known = [
        s for s in re.findall(r"\.\w+", name.lower())[-2:] if is_table(Path(f"a{s}"), loosely=True)
    ]
    suffix = suffix.lower() if suffix.lower() in FORMATS else ".csv"
    given, scored = folder / f"given{''.join(known) or suffix}", folder / f"scored{suffix}"
    with given.open("wb") as copy:
        shutil.copyfileobj(upload.file, copy)
    try:
        chosen = _NO_MEDIA | ({"text": text_column} if text_column else {})
        table = open_table(given, chosen)
        table.name = name
        summary = score_tables(
            [open_source(table, chosen, folder)], scored, Scorer(), _Loaded(detectors)
        )
    except InputError as error:
        message = str(error).replace(str(given), name).replace(str(scored), name)
        message = reword(re.sub(r"(?<=`columns`) text(=NAME)?", "", message), _FIELDS)
        raise type(error)(message) from None
    known = [folded for column in table.columns if (folded := fold_name(column)) in KNOWN_NAMES]
    counts = {"rows": summary.read, "sarcastic": summary.sarcastic}
    counts["errors"] = summary.read - summary.scored
    ignored = sorted({column for column in known if column.startswith(tuple(MEDIA))})
    return ScoredTable(scored, f"{stem}-scored{suffix}", counts | {"ignored_columns": ignored})
