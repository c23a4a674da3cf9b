"""One person's labels in one round, or their rulings as an adjudicator."""

from dataclasses import dataclass

from deadpan.corpus.store import Corpus


@dataclass(frozen=True)
class LabelSheet:
    """`round` is None for rulings, which belong to no round."""

    corpus: Corpus
    person: int
    round: int | None

    def get(self, item: int) -> int | None:
        table, key = self._key(item)
        return self.corpus.value(f"SELECT label FROM {table} WHERE {_matching(key)}", key)

    def put(self, item: int, label: int | None) -> None:
        """Replace the label; None removes it."""
        table, key = self._key(item)
        with self.corpus.transaction():
            self.corpus.execute(f"DELETE FROM {table} WHERE {_matching(key)}", key)
            if label is not None:
                row = key | {"label": label}
                self.corpus.execute(
                    f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row
                )

    def _key(self, item: int) -> tuple[str, dict[str, int]]:
        key = {"person": self.person, "item": item}
        return ("rulings", key) if self.round is None else ("labels", key | {"round": self.round})


def _matching(key: dict[str, int]) -> str:
    return " AND ".join(f"{name} = :{name}" for name in key)
