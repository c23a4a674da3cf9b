"""One person's labels and flags in one round, or their rulings as an adjudicator."""

from dataclasses import dataclass

from deadpan.apps.corpus.store import Corpus

_KEY = "person = :person AND item = :item AND round = :round"
_LAST_ROUND_OF_ITEM = """SELECT coalesce(
    (SELECT max(round) FROM labels WHERE item = ?), (SELECT max(number) FROM rounds)
)"""


@dataclass(frozen=True)
class LabelSheet:
    """`round` is None for rulings, each of which belongs to the round that it settles."""

    corpus: Corpus
    person: int
    round: int | None

    def get(self, item: int) -> int | None:
        return self.corpus.value(f"SELECT label FROM {self._table} WHERE {_KEY}", self._key(item))

    def put(self, item: int, label: int | None) -> None:
        """Replace the label; None removes it."""
        self._replace(self._table, item, None if label is None else {"label": label})

    def others_ruling(self, item: int) -> int | None:
        """The latest ruling on the item that another person made and that still holds."""
        return self.corpus.value(
            "SELECT label FROM standing_rulings WHERE item = ? AND person != ? ORDER BY -number",
            [item, self.person],
        )

    def is_flagged(self, item: int) -> bool:
        return bool(self.corpus.value(f"SELECT 1 FROM flags WHERE {_KEY}", self._key(item)))

    def flag(self, item: int, flagged: bool) -> None:
        self._replace("flags", item, {} if flagged else None)

    @property
    def _table(self) -> str:
        return "rulings" if self.round is None else "labels"

    def _key(self, item: int) -> dict[str, int]:
        in_round = self.round or self.corpus.value(_LAST_ROUND_OF_ITEM, [item])
        return {"person": self.person, "item": item, "round": in_round}

    def _replace(self, table: str, item: int, values: dict[str, int] | None) -> None:
        with self.corpus.transaction():
            key = self._key(item)
            self.corpus.execute(f"DELETE FROM {table} WHERE {_KEY}", key)
            if values is not None:
                row = key | values
                self.corpus.execute(
                    f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row
                )
