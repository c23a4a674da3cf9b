"""A review: a small corpus beside a scored table, with the rows that were dealt and the labels."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from deadpan.apps.corpus.ingest.add_table import RowReader
from deadpan.apps.corpus.items import Item, insert_items, number_of
from deadpan.apps.corpus.labelling.labels import LabelSheet
from deadpan.apps.corpus.labelling.people import Person, enrol
from deadpan.apps.corpus.labelling.rounds import Standing, State, current_round, standings
from deadpan.apps.corpus.store import DATABASE, Corpus, create_corpus
from deadpan.apps.review.draws import random_draw
from deadpan.apps.review.scored import Scored, ScoredRow
from deadpan.apps.review.sheet import is_same, is_sheet, read_sheet
from deadpan.apps.score.results import JUDGED_CONTEXT, JUDGED_TEXT
from deadpan.data.labelled import CHOSEN
from deadpan.errors import DeadpanError, warn
from deadpan.io.tables import Row
from deadpan.io.tables.base import cell_text
from deadpan.sample import Sample

SUFFIX = ".review"
RANDOM = "random"  # like CHOSEN, why a row was dealt; it is its item's source
_REVIEWER = "reviewer"
_GUIDELINES = Path(__file__).with_name("guidelines.md")
_KEPT_START = 400  # characters
_DRAWN, _DRAW, _SHEETS = "drawn", "draw", "sheets"  # settings
# A table is the one that was drawn from if it has nearly its size, and most of the drawn rows.
_MOST_CHANGED, _LEAST_FOUND = 0.02, 0.9


def review_folder(table: Path) -> Path:
    """`scored.review`, for `scored.csv` and `scored.xlsx` alike."""
    return table if table.suffix == SUFFIX else table.with_suffix(SUFFIX)


def is_review(folder: Path) -> bool:
    return (folder / DATABASE).is_file()


def labels_in(folder: Path) -> dict[str, int]:
    """By row key, the labels of every review in `folder`. The latest review's win."""
    found = {}
    for each in filter(is_review, folder.glob(f"*{SUFFIX}")):
        with Review(each) as review:  # which takes in its sheets, and so may change it
            found[each] = review.labels()
    by_age = sorted(found, key=lambda review: (review / DATABASE).stat().st_mtime)
    return {key: label for each in by_age for key, label in found[each].items()}


class Review(Corpus):
    """An item's id is its row's key. Opening it takes in what its sheets have gained."""

    def __init__(self, folder: Path) -> None:
        if not is_review(folder):
            create_corpus(folder, _GUIDELINES.read_text("utf-8"))
        super().__init__(folder)
        try:
            for name in self._sheets():
                self._take_in(name)
        except BaseException:
            self.close()
            raise

    @property
    def reviewer(self) -> Person:
        return enrol(self, _REVIEWER)

    @property
    def drawn(self) -> int:
        """How many rows of the table's random draw were dealt."""
        return int(self.setting(_DRAWN) or 0)

    def draw_in(self, scored: Scored, count: int) -> list[int]:
        """The places of its random draw, continued to `count` rows.

        Those drawn before are found by their keys, since the table may be sorted or mended since.
        """
        earlier = json.loads(self.setting(_DRAW) or "{}")
        places: dict[str, list[int]] = {key: [] for _, key in earlier.get("rows", ())}
        judged = 0
        for row in (row for row in scored if row.probability is not None):
            judged += 1
            places.get(scored.key(row), []).append(row.place)
        found = []
        for place, key in earlier.get("rows", ()):
            if free := places[key]:
                found.append(free.pop(free.index(place) if place in free else 0))
        is_same_table = abs(judged - earlier.get("of", 0)) <= _MOST_CHANGED * judged
        is_same_table &= len(found) >= _LEAST_FOUND * len(earlier.get("rows", ()))
        found = found if is_same_table else []
        taken = set(found)
        further = (p for p in random_draw(scored, count + len(found)) if p not in taken)
        return [*found, *further][:count]

    def remember_draw(self, scored: Scored, places: Sequence[int]) -> None:
        rows, judged = scored.at(places), sum(row.probability is not None for row in scored)
        draw = {"of": judged, "rows": [(place, scored.key(rows[place])) for place in places]}
        with self.transaction():
            self.remember(_DRAW, json.dumps(draw))
            self.remember(_DRAWN, str(max(self.drawn, len(places))))

    def standings(self) -> dict[str, Standing]:
        return {each.item.id: each for each in standings(self)}

    def labels(self) -> dict[str, int]:
        settled = (each for each in standings(self) if each.state == State.SETTLED)
        return {each.item.id: int(each.label or 0) for each in settled}

    def samples(self) -> list[Sample]:
        """The labelled rows. The group of each says why it was dealt."""
        settled = (each for each in standings(self) if each.state == State.SETTLED)
        return [each.item.to_sample(self, each.label) for each in settled]

    def add(self, scored: Scored, dealt: Iterable[tuple[ScoredRow, str]]) -> None:
        """Queue the rows that it lacks. A chosen one that the draw has reached becomes random."""
        roles = {**scored.roles, "text": JUDGED_TEXT}
        roles |= {"context": JUDGED_CONTEXT} if JUDGED_CONTEXT in scored.table.columns else {}
        reader = RowReader(self, roles, scored.path.absolute().parent, None, [])
        known, items = self.standings(), {}
        with self.transaction():
            for row, why in dealt:
                if (key := scored.key(row)) not in known and key not in items:
                    words = scored.words(row)
                    cells = row.cells | {JUDGED_TEXT: words}
                    item = _with_media(reader, Row(row.number, cells), key)
                    items[key] = replace(item, id=key, source=why, text=words, extra={})
                elif why == RANDOM and key in known:
                    self.execute("UPDATE items SET source = ? WHERE id = ?", [RANDOM, key])
            insert_items(self, list(items.values()))

    def watch(self, path: Path, scored: Scored) -> None:
        """From now on, the labels that a person writes into this sheet count."""
        rows = read_sheet(path, scored.named_encoding).rows_in(scored)
        self.add(scored, ((row, CHOSEN) for row in rows.values() if row.probability is not None))
        name = os.path.relpath(path.resolve(), self.folder.resolve().parent)
        column = scored.roles.get("text", "")
        with self.transaction():
            sheets, known = self._sheets(), self.standings()
            dealt = {
                str(place): [key, cell_text(row.cells.get(column))[:_KEPT_START]]
                for place, row in rows.items()
                if (key := scored.key(row)) in known
            }
            sheets[name] = {"taken": {}} | sheets.get(name, {}) | {"column": column, "rows": dealt}
            if scored.named_encoding:
                sheets[name]["encoding"] = scored.named_encoding
            self.remember(_SHEETS, json.dumps(sheets))
        self._take_in(name)

    def _sheets(self) -> dict[str, dict[str, Any]]:
        """By path: the key and the text's start at each place, and the labels last taken."""
        return dict(json.loads(self.setting(_SHEETS) or "{}"))

    def _take_in(self, name: str) -> None:
        """Only changed cells count, so an old sheet never undoes a later answer on the page."""
        path, encoding = self.folder.resolve().parent / name, self._sheets()[name].get("encoding")
        if not path.is_file() or not is_sheet(path, encoding):
            return
        sheet = read_sheet(path, encoding)
        with self.transaction():
            record = (sheets := self._sheets())[name]
            answers = LabelSheet(self, self.reviewer.number, current_round(self))
            for place, label in sheet.labels.items():
                key, start = record["rows"].get(str(place), (None, ""))
                # Another table's sheet may have taken this one's name.
                is_ours = key and is_same(sheet.cells[place].get(record["column"]), start)
                if is_ours and record["taken"].get(key) != label:
                    answers.put(number := number_of(self, key), label)
                    answers.flag(number, False)
                    record["taken"][key] = label
            if sheets != self._sheets():
                self.remember(_SHEETS, json.dumps(sheets))


def _with_media(reader: RowReader, row: Row, key: str) -> Item:
    try:
        entry, files = reader.read(row, "", None, "")
        return reader.store_media(entry.item, files)
    except (DeadpanError, ImportError) as error:
        warn(f"row {row.number} is shown by its words alone: {error}")
        return Item(key, key, "")
