"""A journal of finished shards."""

from collections.abc import Sequence

from deadpan import journal
from deadpan.scoring.shards import Outcome

FORMAT_VERSION = journal.FORMAT_VERSION


class Journal(journal.Journal):
    def __init__(self, job: Sequence[str]) -> None:
        super().__init__(job, "scoring")

    def recall(self, key: str) -> list[Outcome] | None:
        rows = super().recall(key)
        return rows and [Outcome(*row) for row in rows]
