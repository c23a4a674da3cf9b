"""What one person may see and do on the site: their queue, their answers and undo."""

from dataclasses import dataclass
from enum import StrEnum

from deadpan.corpus.items import Item, item_by_number
from deadpan.corpus.labelling.labels import LabelSheet
from deadpan.corpus.labelling.people import Person, Role
from deadpan.corpus.labelling.rounds import DISPUTED, NOT_FLAGGED, current_round
from deadpan.corpus.store import Corpus
from deadpan.errors import InputError
from deadpan.limits import TEXT_CHARACTERS

PAGE_SIZE = 4

# Conditions on the items table.
_FLAGGED_BY_ME = "EXISTS (SELECT 1 FROM flags WHERE item = items.number AND person = :person)"
_RULED_BY_ME = "EXISTS (SELECT 1 FROM rulings WHERE item = items.number AND person = :person)"
_LABELLED_BY_ME = """EXISTS (
    SELECT 1 FROM labels WHERE person = :person AND round = :round AND item = items.number
)"""
_IN_ROUND = """is_example = 0 AND (:whole_round OR EXISTS (
    SELECT 1 FROM round_items WHERE round = :round AND item = items.number
))"""
# Nobody settles a dispute to which they are a party.
_OTHERS_DISPUTE = f"""{DISPUTED} AND NOT EXISTS (
    SELECT 1 FROM labels WHERE item = items.number AND person = :person
)"""
_OPEN_TIE = f"""yes = no AND {NOT_FLAGGED} AND NOT EXISTS (
    SELECT 1 FROM rulings WHERE item = items.number
)"""


class Answer(StrEnum):
    SARCASTIC = "sarcastic"
    NOT_SARCASTIC = "not_sarcastic"
    FLAGGED = "flagged"


_LABEL_OF: dict[Answer | None, int] = {Answer.SARCASTIC: 1, Answer.NOT_SARCASTIC: 0}
ANSWER_OF = {label: answer for answer, label in _LABEL_OF.items()}


class NotYourItemError(InputError):
    def __init__(self) -> None:
        super().__init__("this item is not part of your work")


@dataclass(frozen=True)
class _Work:
    """Conditions for the items that a role may touch, and those of them done and still to do."""

    scope: str
    done: str
    waiting: str


_WORK = {
    Role.ANNOTATOR: _Work(
        _IN_ROUND,
        done=f"({_LABELLED_BY_ME} OR {_FLAGGED_BY_ME})",
        waiting=f"NOT {_LABELLED_BY_ME} AND NOT {_FLAGGED_BY_ME}",
    ),
    Role.ADJUDICATOR: _Work(
        _OTHERS_DISPUTE, done=f"({_RULED_BY_ME} OR {_FLAGGED_BY_ME})", waiting=_OPEN_TIE
    ),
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
        partial = corpus.value("SELECT partial FROM rounds WHERE number = ?", [self.round])
        self._me = {
            "person": person.number,
            "role": person.role,
            "round": self.round,
            "whole_round": not partial,
        }

    def next_items(self) -> list[Item]:
        rows = self.corpus.execute(
            f"SELECT * FROM items WHERE {self._work.scope} AND {self._work.waiting} "
            f"ORDER BY position LIMIT {PAGE_SIZE}",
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

    def answer_to(self, number: int) -> Answer | None:
        flagged = "SELECT 1 FROM flags WHERE item = ? AND person = ?"
        if self.corpus.value(flagged, [number, self.person.number]):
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

    def undo(self) -> Item | None:
        """Take back the last answer of this round, and return its item."""
        with self.corpus.transaction():
            rows = self.corpus.execute(
                "DELETE FROM history WHERE number = (SELECT max(number) FROM history "
                "WHERE person = :person AND round = :round AND role = :role) "
                "RETURNING item, previous",
                self._me,
            )
            if not rows:
                return None
            number, previous = rows[0]
            self._put(number, Answer(previous) if previous else None)
            return item_by_number(self.corpus, number)

    def correct(self, number: int, text: str, speaker: str) -> Item:
        """Mend the transcript or the speaker, for everyone. The old wording is kept on record."""
        TEXT_CHARACTERS.check(max(len(text), len(speaker)), "the correction")
        with self.corpus.transaction():
            self._require(number, self._work.scope)
            item = item_by_number(self.corpus, number)
            if not (text.strip() or item.image or item.audio or item.video):
                raise InputError("this item has only its text, which cannot be empty")
            self.corpus.execute(
                "INSERT INTO corrections (item, person, previous_text, previous_speaker) "
                "VALUES (?, ?, ?, ?)",
                [number, self.person.number, item.text, item.speaker],
            )
            self.corpus.execute(
                "UPDATE items SET text = ?, speaker = ? WHERE number = ?",
                [text if text.strip() else None, speaker.strip() or None, number],
            )
            return item_by_number(self.corpus, number)

    def _put(self, number: int, answer: Answer | None) -> None:
        self._sheet.put(number, _LABEL_OF.get(answer))
        key = [number, self.person.number]
        self.corpus.execute("DELETE FROM flags WHERE item = ? AND person = ?", key)
        if answer == Answer.FLAGGED:
            self.corpus.execute("INSERT INTO flags VALUES (?, ?)", key)

    def _require(self, number: int, condition: str) -> None:
        query = f"SELECT 1 FROM items WHERE number = :item AND ({condition})"
        if not self.corpus.value(query, self._me | {"item": number}):
            raise NotYourItemError
