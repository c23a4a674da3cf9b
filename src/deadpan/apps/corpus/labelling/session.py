"""What one person may see and do on the site: their queue, their answers and undo."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from deadpan.apps.corpus.items import Item, item_by_number
from deadpan.apps.corpus.labelling.corrections import Words, correct
from deadpan.apps.corpus.labelling.labels import LabelSheet
from deadpan.apps.corpus.labelling.people import Person, Role
from deadpan.apps.corpus.labelling.rounds import DISPUTED, NOT_FLAGGED, current_round
from deadpan.apps.corpus.store import Corpus
from deadpan.errors import InputError

# Conditions on the items table.
_MINE = "EXISTS (SELECT 1 FROM {} WHERE item = items.number AND person = :person {})"
_ANSWERED_BY_ME = " OR ".join(_MINE.format(t, "AND round = :round") for t in ("labels", "flags"))
_RULED_BY_ME = " OR ".join(_MINE.format(t, "") for t in ("standing_rulings", "standing_flags"))
_SINCE_FULL_ROUND = "AND round >= :full_round AND round < :round"
_ANSWERED_BEFORE = " OR ".join(_MINE.format(t, _SINCE_FULL_ROUND) for t in ("labels", "flags"))
_IN_ROUND = f"""is_example = 0 AND (:round = :full_round OR EXISTS (
    SELECT 1 FROM round_items WHERE round = :round AND item = items.number
) OR (number > :last_item AND NOT ({_ANSWERED_BEFORE})))"""
# Nobody settles a dispute to which they are a party.
_OTHERS_DISPUTE = f"""{DISPUTED} AND NOT EXISTS (
    SELECT 1 FROM labels WHERE item = items.number AND person = :person
)"""
_OPEN_TIE = f"""yes = no AND {NOT_FLAGGED} AND NOT EXISTS (
    SELECT 1 FROM standing_rulings WHERE item = items.number
)"""

_MY_HISTORY = "person = :person AND round = :round AND role = :role"


class Answer(StrEnum):
    SARCASTIC = "sarcastic"
    NOT_SARCASTIC = "not_sarcastic"
    FLAGGED = "flagged"


_LABEL_OF: dict[Answer | None, int] = {Answer.SARCASTIC: 1, Answer.NOT_SARCASTIC: 0}
ANSWER_OF = {label: answer for answer, label in _LABEL_OF.items()}


class NotYourItemError(InputError):
    def __init__(self) -> None:
        super().__init__("this item is not part of your work")


class AlreadySettledError(InputError):
    def __init__(self) -> None:
        super().__init__("another adjudicator has settled this item")


@dataclass(frozen=True)
class _Work:
    """Conditions for the items that a role may touch, and those of them done and still to do."""

    scope: str
    done: str
    waiting: str


_WORK = {
    Role.ANNOTATOR: _Work(_IN_ROUND, f"({_ANSWERED_BY_ME})", f"NOT ({_ANSWERED_BY_ME})"),
    Role.ADJUDICATOR: _Work(_OTHERS_DISPUTE, done=f"({_RULED_BY_ME})", waiting=_OPEN_TIE),
    Role.MODERATOR: _Work(DISPUTED, done="FALSE", waiting="FALSE"),
}


class Session:
    """A person's view of the current round. It never returns another person's answer."""

    def __init__(self, corpus: Corpus, person: Person) -> None:
        self.corpus = corpus
        self.person = person
        self.round = current_round(corpus)
        self._work = _WORK[person.role]
        rules = person.role == Role.ADJUDICATOR
        self._sheet = LabelSheet(corpus, person.number, None if rules else self.round)
        self._me = {
            "person": person.number,
            "role": person.role,
            "round": self.round,
            "full_round": corpus.value("SELECT max(number) FROM rounds WHERE NOT partial"),
            "last_item": corpus.value("SELECT last_item FROM rounds ORDER BY number DESC"),
        }

    def next_items(self, count: int) -> list[Item]:
        rows = self.corpus.execute(
            f"SELECT * FROM items WHERE {self._work.scope} AND {self._work.waiting} "
            f"ORDER BY position LIMIT {count:d}",
            self._me,
        )
        return [Item.from_row(row) for row in rows]

    def progress(self) -> tuple[int, int]:
        """How many items are done, and how many there are in all."""
        count = f"SELECT count(*) FROM items WHERE {self._work.scope}"
        done = self.corpus.value(f"{count} AND {self._work.done}", self._me)
        if self.person.role == Role.ANNOTATOR:
            return done, self.corpus.value(count, self._me)
        return done, done + self.corpus.value(f"{count} AND {self._work.waiting}", self._me)

    def item(self, number: int) -> Item:
        """An item of this person's work, or an example."""
        self._require(number, f"is_example OR ({self._work.scope})")
        return item_by_number(self.corpus, number)

    def items_among(self, numbers: Iterable[int]) -> list[Item]:
        """Those that are part of this person's work."""
        return [item_by_number(self.corpus, n) for n in numbers if self._meets(n, self._work.scope)]

    def answer_to(self, number: int) -> Answer | None:
        if self._sheet.is_flagged(number):
            return Answer.FLAGGED
        label = self._sheet.get(number)
        return None if label is None else ANSWER_OF[label]

    def answer(self, number: int, answer: Answer) -> None:
        """Record an answer. It is on the disk when this returns."""
        if self.person.role == Role.MODERATOR:
            raise NotYourItemError
        with self.corpus.transaction():
            self._require(number, self._work.scope)
            previous = self.answer_to(number)
            if answer == previous:
                return
            self.corpus.execute(
                "INSERT INTO history (person, role, round, item, previous) "
                "VALUES (:person, :role, :round, :item, :previous)",
                self._me | {"item": number, "previous": previous},
            )
            self._put(number, answer)

    def last_steps(self, count: int) -> list[tuple[Item, Answer | None]]:
        """The latest answers of this round, oldest first: each one's item, and what it replaced."""
        rows = self.corpus.execute(
            f"SELECT item, previous FROM history WHERE {_MY_HISTORY} "
            f"ORDER BY number DESC LIMIT {count:d}",
            self._me,
        )
        return [(item_by_number(self.corpus, n), was and Answer(was)) for n, was in rows[::-1]]

    def undo(self, number: int, previous: Answer | None) -> None:
        """Take back the last answer to an item, which leaves `previous`. A repeat does nothing."""
        with self.corpus.transaction():
            if previous == self.answer_to(number):
                return
            if not self.corpus.execute(
                "DELETE FROM history WHERE number = (SELECT max(number) FROM history "
                f"WHERE {_MY_HISTORY} AND item = :item) RETURNING 1",
                self._me | {"item": number},
            ):
                raise NotYourItemError
            self._put(number, previous)

    def correct(self, number: int, words: Words, seen: Words | None = None) -> list[int]:
        """Mend an item's words for everyone. Returns the items whose context changed with it.

        `seen` is what the person was shown, to catch a conflict.
        """
        with self.corpus.transaction():
            self._require(number, self._work.scope)
            return correct(self.corpus, self.person, number, words, seen)

    def _put(self, number: int, answer: Answer | None) -> None:
        rules = self.person.role == Role.ADJUDICATOR
        if rules and answer and self._sheet.others_ruling(number) is not None:
            raise AlreadySettledError
        self._sheet.put(number, _LABEL_OF.get(answer))
        self._sheet.flag(number, answer == Answer.FLAGGED)

    def _meets(self, number: int, condition: str) -> bool:
        query = f"SELECT 1 FROM items WHERE number = :item AND ({condition})"
        return bool(self.corpus.value(query, self._me | {"item": number}))

    def _require(self, number: int, condition: str) -> None:
        if not self._meets(number, condition):
            raise NotYourItemError
