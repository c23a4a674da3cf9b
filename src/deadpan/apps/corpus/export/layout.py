"""Where an export's media go, and the further files of MUStARD's own layout."""

import filecmp
import json
import pickle
import re
from collections.abc import Callable, Mapping
from enum import StrEnum
from pathlib import Path

from deadpan.apps.corpus.ingest.added import fingerprint
from deadpan.apps.corpus.items import MEDIA_FIELDS, Item, all_items
from deadpan.apps.corpus.labelling.rounds import Standing
from deadpan.apps.corpus.store import Corpus

_TRANSCRIPTS, _FOLDS = "sarcasm_data.json", "split_indices.p"
_UNNAMED = "PERSON"
_STORED_MEDIUM = re.compile(r"media/[0-9a-f]{16}(_\d+_\d+)?\.\w+")
_MUSTARD_PLACES = {
    "video": "utterances_final/{}",
    "audio": "utterances_audio/{}",
    "context_clip": "context_final/{}_c",
}


class Layout(StrEnum):
    TABLE = "table"
    MUSTARD = "mustard"


def place_of(item: Item, field: str, layout: Layout) -> str:
    """The path of one of an item's media, relative to the export."""
    name = getattr(item, field)
    if layout == Layout.MUSTARD and field in _MUSTARD_PLACES:
        return _MUSTARD_PLACES[field].format(_key(item)) + Path(name).suffix
    return f"media/{name}"


def exported_files(corpus: Corpus, folder: Path) -> Callable[[str], bool]:
    """Tells an export's own media in `folder` from files that a person added or changed."""
    originals = {
        place_of(item, field, layout): corpus.media / name
        for item in all_items(corpus)
        for field in MEDIA_FIELDS
        if (name := getattr(item, field))
        for layout in Layout
    }

    def is_exported(name: str) -> bool:
        if name in originals and originals[name].exists() and (folder / name).exists():
            return filecmp.cmp(originals[name], folder / name, shallow=False)
        return name == _FOLDS or bool(_STORED_MEDIUM.fullmatch(name))  # of a removed item

    return is_exported


def write_mustard(
    folder: Path, kept: list[Standing], fold_of: Mapping[str | None, str] | None
) -> None:
    entries = {
        _key(standing.item): {
            "utterance": standing.item.text or "",
            "speaker": standing.item.speaker or _UNNAMED,
            "context": [turn.text for turn in standing.item.context],
            "context_speakers": [turn.speaker or _UNNAMED for turn in standing.item.context],
            "show": standing.item.source,
            "sarcasm": bool(standing.label),
        }
        for standing in kept
    }
    (folder / _TRANSCRIPTS).write_text(json.dumps(entries, indent=4), encoding="utf-8")
    if fold_of:
        folds = [fold_of[standing.item.id] for standing in kept]
        pairs = [
            (
                [index for index, fold in enumerate(folds) if fold != tested],
                [index for index, fold in enumerate(folds) if fold == tested],
            )
            for tested in sorted(set(folds))
        ]
        # MUStARD's code expects a pickle here. This one holds only lists of integers.
        (folder / _FOLDS).write_bytes(pickle.dumps(pairs, protocol=2))


def _key(item: Item) -> str:
    """The id, if it can be a file's name; else something like it that can."""
    safe = re.sub(r"[^\w-]", "-", item.id)[:60]
    return safe if safe == item.id else f"{safe}-{fingerprint(item.id)[:8]}"
