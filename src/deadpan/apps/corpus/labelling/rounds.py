"""Rounds of labelling, and where each item stands after them."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum

from deadpan.apps.corpus.items import Item
from deadpan.apps.corpus.store import Corpus
from deadpan.errors import InputError

# Conditions on the items table. The first two terms are those of the index `items_disputed`;
# the plus sign keeps SQLite from choosing the index of the whole queue instead.
DISPUTED = "yes > 0 AND no > 0 AND +is_example = 0"
NOT_FLAGGED = "NOT EXISTS (SELECT 1 FROM standing_flags WHERE item = items.number)"

_STANDINGS = f"""
    SELECT *, NOT ({NOT_FLAGGED}) AS flagged, (
        SELECT label FROM standing_rulings WHERE item = items.number ORDER BY number DESC LIMIT 1
    ) AS ruling FROM items
"""


class State(StrEnum):
    SETTLED = "settled"
    UNSETTLED = "unsettled"
    UNLABELLED = "unlabelled"
    FLAGGED = "flagged"
    EXAMPLE = "example"


@dataclass(frozen=True)
class Standing:
    """An item with each annotator's latest label, and the last ruling on it."""

    item: Item
    labels: dict[str, int]
    ruling: int | None
    flagged: bool
    is_example: bool

    @property
    def label(self) -> int | None:
        """What all annotators say; failing that, the adjudicator; failing that, the majority."""
        yes = sum(self.labels.values())
        no = len(self.labels) - yes
        if self.ruling is not None and bool(yes) == bool(no):
            return self.ruling
        return None if yes == no else int(yes > no)

    @property
    def people(self) -> int:
        return len(self.labels) + (self.ruling is not None)

    @property
    def state(self) -> State:
        if self.is_example:
            return State.EXAMPLE
        if self.flagged:
            return State.FLAGGED
        if self.label is not None:
            return State.SETTLED
        return State.UNSETTLED if self.labels else State.UNLABELLED


def current_round(corpus: Corpus) -> int:
    return corpus.value("SELECT max(number) FROM rounds")


def open_round(corpus: Corpus, only_disagreements: bool = False) -> int:
    """Start the next round, in which everyone labels afresh. Earlier rounds are kept.

    With `only_disagreements`, each person gets those, and what they have not answered yet.
    """
    with corpus.transaction():
        last = current_round(corpus)
        if not corpus.value("SELECT 1 FROM labels WHERE round = ? LIMIT 1", [last]):
            if last == 1:
                raise InputError("round 1 has no labels yet; label it before opening another")
            # An untouched round is opened again, so a repeated command leaves no empty round.
            corpus.execute("DELETE FROM round_items WHERE round = ?", [last])
            last -= 1
        corpus.execute(
            "INSERT INTO rounds VALUES (?1, ?2, 0) "
            "ON CONFLICT (number) DO UPDATE SET partial = ?2, last_item = 0",
            [last + 1, only_disagreements],
        )
        if only_disagreements:
            if not count_disagreements(corpus):
                raise InputError("there are no disagreements to label again")
            corpus.execute(
                f"INSERT INTO round_items SELECT ?, number FROM items WHERE {DISPUTED}", [last + 1]
            )
        return last + 1


def standings(corpus: Corpus) -> list[Standing]:
    """Every item, in the order in which it was added."""
    return _standings(corpus, "ORDER BY number")


def disagreements(corpus: Corpus, limit: int = -1, after: int = 0) -> list[Standing]:
    """The items whose annotators' latest labels differ, settled since or not.

    They come in the queue's order, from behind the item whose number is `after`.
    """
    behind = f"position > coalesce((SELECT position FROM items WHERE number = {after:d}), 0)"
    return _standings(corpus, f"WHERE {DISPUTED} AND {behind} ORDER BY position LIMIT {limit:d}")


def count_disagreements(corpus: Corpus) -> int:
    return corpus.value(f"SELECT count(*) FROM items WHERE {DISPUTED}")


def _standings(corpus: Corpus, selection: str) -> list[Standing]:
    with corpus.transaction(write=False):
        rows = corpus.execute(f"{_STANDINGS} {selection}")
        labels = corpus.execute(
            "SELECT item, name, label FROM latest_labels JOIN people ON people.number = person "
            f"WHERE item IN (SELECT number FROM items {selection}) ORDER BY name"
        )
    by_item: dict[int, dict[str, int]] = defaultdict(dict)
    for item, name, label in labels:
        by_item[item][name] = label
    return [
        Standing(
            Item.from_row(row),
            by_item[row["number"]],
            row["ruling"],
            bool(row["flagged"]),
            bool(row["is_example"]),
        )
        for row in rows
    ]
