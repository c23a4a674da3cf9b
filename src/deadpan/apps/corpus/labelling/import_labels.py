"""Take in labels that were made elsewhere: a table of `id`, `annotator` and `label`."""

from collections import Counter
from pathlib import Path
from typing import Any

from deadpan.apps.corpus.labelling.labels import LabelSheet
from deadpan.apps.corpus.labelling.people import Role, enrol, everyone, name_key
from deadpan.apps.corpus.labelling.rounds import current_round
from deadpan.apps.corpus.store import Corpus
from deadpan.errors import InputError, warn
from deadpan.io.cells import parse_label, to_sample
from deadpan.io.columns import USUAL_NAMES, fold_name
from deadpan.io.prose import is_blank
from deadpan.io.tables import Row, Table, read_table
from deadpan.io.tables.base import cell_text
from deadpan.progress import track

_NAMES = {
    "id": ("id",),
    "annotator": ("annotator", "rater", "coder"),
    "label": USUAL_NAMES["label"],
    "round": ("round",),
}
_MOST_ROUNDS = 100

_Key = tuple[str, int | None, int]  # annotator, round (None for a ruling), item


def import_labels(
    corpus: Corpus,
    path: Path,
    round_number: int | None = None,
    rulings: bool = False,
    encoding: str | None = None,
) -> dict[str, int]:
    """Import every row or, if one is wrong, none. Returns counts of what the rows did.

    A row goes to the round in its `round` column, else to `round_number`, else to the current one.
    """
    table = read_table(
        path, [name for names in _NAMES.values() for name in names], encoding=encoding
    )
    reader = _LabelReader(corpus, table, round_number or current_round(corpus), rulings)
    labels: dict[_Key, int] = {}
    counts = Counter(dict.fromkeys(("imported", "changed", "unchanged", "blank"), 0))
    for row in table:
        try:
            if (entry := reader.read(row)) is None:
                counts["blank"] += 1
                continue
            key, label = entry
            counts["unchanged"] += key in labels
            if labels.setdefault(key, label) != label:
                raise InputError(
                    f"{key[0]} has given this item the other label in an earlier row; "
                    "keep one, or tell them apart in a `round` column"
                )
        except InputError as error:
            raise InputError(f"{table.name}, row {row.number}: {error}") from None
    if not labels:
        raise InputError(f"{table.name} has no labels; give a row for each id and annotator")

    role = Role.ADJUDICATOR if rulings else Role.ANNOTATOR
    overruled = 0
    with corpus.transaction():
        for number in range(2, max(key[1] or 1 for key in labels) + 1):
            corpus.execute("INSERT OR IGNORE INTO rounds (number) VALUES (?)", [number])
        people = {name: enrol(corpus, name, role) for name in dict.fromkeys(k[0] for k in labels)}
        for (name, in_round, item), label in track(labels.items(), "Importing labels"):
            sheet = LabelSheet(corpus, people[name].number, in_round)
            before = sheet.get(item)
            if before != label:
                overruled += rulings and sheet.others_ruling(item) not in (None, label)
                sheet.put(item, label)
            counts[
                "imported" if before is None else "unchanged" if before == label else "changed"
            ] += 1
    if overruled:
        warn(f"{table.name}: {overruled:,} of these rulings overrule another adjudicator's")
    return dict(counts)


class _LabelReader:
    def __init__(self, corpus: Corpus, table: Table, default_round: int, rulings: bool) -> None:
        self._default_round, self._rulings = default_round, rulings
        self._folder = corpus.folder
        self._numbers = dict(map(tuple, corpus.execute("SELECT id, number FROM items")))
        self._names = [person.name for person in everyone(corpus)]
        self._spellings = {name_key(name): name for name in reversed(self._names)}
        self._columns = {}
        for role, names in _NAMES.items():
            found = [column for column in table.columns if fold_name(column) in names]
            if len(found) > 1:
                raise InputError(
                    f"{table.name}: {found[0]!r} and {found[1]!r} could each be the {role}; "
                    "rename one of them"
                )
            if found:
                self._columns[role] = found[0]
            elif role != "round":
                raise InputError(
                    f"{table.name} has no {role} column; its header must name id, annotator, label"
                )

    def read(self, row: Row) -> tuple[_Key, int] | None:
        """None for a row whose label is still blank."""
        if row.fault:
            raise InputError(row.fault)
        cells = {role: row.cells.get(column) for role, column in self._columns.items()}
        if is_blank(cells["label"]):
            return None
        # Read as `add` reads an id, so that 7 and 7.0 from a spreadsheet are one.
        names = to_sample(cells, {"id": "id", "speaker": "annotator"}, None, extra=False)
        if names.id not in self._numbers:
            raise InputError(
                f"the corpus has no item {names.id or ''!r}; add it first, or see "
                f"`deadpan corpus items {self._folder}`"
            )
        if not names.speaker:
            raise InputError("the annotator is empty; give a name")
        in_round = None if self._rulings else self._round(cells.get("round"))
        name = names.speaker
        if name not in self._names:
            name = self._spellings.setdefault(name_key(name), name)
        return (name, in_round, self._numbers[names.id]), parse_label(cells["label"])

    def _round(self, cell: Any) -> int:
        text = str(self._default_round) if is_blank(cell) else cell_text(cell).strip()
        number = text.removesuffix(".0")
        if not (number.isdecimal() and len(number) < 4 and 1 <= int(number) <= _MOST_ROUNDS):
            raise InputError(f"{text[:20]!r} is not a round; use a number from 1 to {_MOST_ROUNDS}")
        return int(number)
