"""Mending an item's words, there and wherever they are another item's context."""

import json
from dataclasses import asdict, dataclass

from deadpan.apps.corpus.items import LONGEST_CONTEXT_SECONDS, Item, item_by_number
from deadpan.apps.corpus.labelling.people import Person
from deadpan.apps.corpus.store import Corpus
from deadpan.errors import InputError
from deadpan.limits import TEXT_CHARACTERS
from deadpan.sample import Turn

_LONGEST_NAME = 200


@dataclass(frozen=True)
class Words:
    text: str | None
    speaker: str | None


class ConflictError(InputError):
    """`words` are those that the item has now."""

    def __init__(self, words: Words) -> None:
        super().__init__("someone else has corrected this item since you opened it")
        self.words = words


def correct(
    corpus: Corpus, person: Person, number: int, words: Words, seen: Words | None
) -> list[int]:
    """The old words are kept on record. Returns the items whose context has changed."""
    with corpus.transaction():
        item = item_by_number(corpus, number)
        old, new = Words(item.text, item.speaker), _checked(words, item)
        if new == old:
            return []
        if seen not in (None, old):
            raise ConflictError(old)
        corpus.execute(
            "INSERT INTO corrections (item, person, previous_text, previous_speaker) "
            "VALUES (?, ?, ?, ?)",
            [number, person.number, old.text, old.speaker],
        )
        quoting = _quoting(corpus, item)
        for later, place in quoting:
            turns = list(later.context)
            named = turns[place].speaker == old.speaker
            turns[place] = Turn(new.text or "", new.speaker if named else None)
            context = json.dumps(turns, default=asdict)
            corpus.execute("UPDATE items SET context = ? WHERE number = ?", [context, later.number])
        corpus.execute(
            "UPDATE items SET text = ?, speaker = ? WHERE number = ?",
            [new.text, new.speaker, number],
        )
        return [later.number for later, _ in quoting]


def _checked(words: Words, item: Item) -> Words:
    text, speaker = words.text or "", (words.speaker or "").strip()
    TEXT_CHARACTERS.check(len(text), "the correction")
    if len(speaker) > _LONGEST_NAME:
        raise InputError(f"the speaker's name is too long; keep it to {_LONGEST_NAME} characters")
    if any("\ud800" <= character <= "\udfff" for character in text + speaker):
        raise InputError("the correction holds half an emoji; delete it or type it again")
    if not (text.strip() or item.image or item.audio or item.video):
        raise InputError("this item has only its text, which cannot be empty")
    return Words(text if text.strip() else None, speaker or None)


def _quoting(corpus: Corpus, item: Item) -> list[tuple[Item, int]]:
    """Each item that has this one among its earlier turns, and the place of that turn.

    A turn holds only words, and "Yes." is said often, so what comes before it must agree too.
    """
    same_origin = "source = ? AND recording IS ? AND number != ?"
    origin = [item.source, item.recording, item.number]
    rows = corpus.execute(
        f"SELECT * FROM items WHERE {same_origin} AND instr(context, ?)",
        [*origin, json.dumps(item.text or "")],
    )
    twins = corpus.execute(
        f"SELECT * FROM items WHERE {same_origin} AND text = ?", [*origin, item.text]
    )
    sayers = [item, *map(Item.from_row, twins)]
    found = []
    for later in map(Item.from_row, rows):
        # Of several with the same words, the latest turn is the nearest item's.
        near = sorted(sayers, key=lambda each: _distance(each, later))
        for place in reversed(range(len(later.context))):
            sayer = next((each for each in near if _could_be(each, later, place)), None)
            if sayer is item:
                found.append((later, place))
                break
            near = [each for each in near if each is not sayer]
    return found


def _distance(earlier: Item, later: Item) -> tuple[bool, float]:
    gap = (later.start or 0) - (earlier.start or 0) or later.number - earlier.number
    return gap <= 0, abs(gap)


def _could_be(item: Item, later: Item, place: int) -> bool:
    turn, before = later.context[place], later.context[:place]
    seconds = (later.start or 0) - (item.start or 0)
    return (
        0 <= seconds <= LONGEST_CONTEXT_SECONDS
        and turn.text == (item.text or "")
        and turn.speaker in (None, item.speaker)
        and all(a.text == b.text for a, b in zip(before[::-1], item.context[::-1], strict=False))
    )
