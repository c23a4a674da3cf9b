"""The things to be labelled, and the owner's examples among them."""

import json
import sqlite3
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from deadpan.apps.corpus.store import Corpus
from deadpan.errors import InputError
from deadpan.sample import Sample, Turn

MEDIA_FIELDS = ("image", "audio", "video", "context_clip")
LONGEST_CONTEXT_SECONDS = 30.0
LAST_NUMBER = "last_number"  # a setting: the highest that an item had when some were removed


@dataclass(frozen=True)
class Item:
    """A post or an utterance. Media are names of files in the corpus's media folder."""

    id: str
    fingerprint: str
    source: str
    text: str | None = None
    speaker: str | None = None
    context: tuple[Turn, ...] = ()
    tags: tuple[str, ...] = ()
    extra: dict[str, Any] = field(default_factory=dict)
    image: str | None = None
    audio: str | None = None
    video: str | None = None
    context_clip: str | None = None
    recording: str | None = None
    start: float | None = None
    stop: float | None = None
    number: int = 0  # the database's own key, given when the item is stored

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> "Item":
        values = {name: row[name] for name in cls.__dataclass_fields__}
        values["context"] = tuple(Turn(**turn) for turn in json.loads(row["context"]))
        values["tags"] = tuple(json.loads(row["tags"]))
        values["extra"] = json.loads(row["extra"])
        return cls(**values)

    def with_media(self, names: dict[str, Any]) -> "Item":
        return replace(self, **names)

    def to_sample(self, corpus: Corpus, label: int | None = None) -> Sample:
        return Sample(
            text=self.text,
            image=corpus.media_file(self.image) if self.image else None,
            tags=self.tags,
            audio=corpus.media_file(self.audio) if self.audio else None,
            video=corpus.media_file(self.video) if self.video else None,
            speaker=self.speaker,
            context=self.context,
            label=label,
            group=self.source,
            id=self.id,
            extra=self.extra,
        )


@dataclass(frozen=True)
class Example:
    item: Item
    label: int
    note: str | None


def insert_items(corpus: Corpus, items: list[Item]) -> int:
    """Put the items at the end of the queue. Returns how many had an id that was still free."""
    added = 0
    with corpus.transaction():
        for number, item in enumerate(items, last_number(corpus) + 1):
            row = _row_of(item) | {"number": number, "position": number}
            added += len(
                corpus.execute(
                    f"INSERT INTO items ({', '.join(row)}) VALUES (:{', :'.join(row)}) "
                    "ON CONFLICT (id) DO NOTHING RETURNING number",
                    row,
                )
            )
    return added


def replace_item(corpus: Corpus, item: Item) -> None:
    """Store `item` in place of the one with its id, whose labels and place in the queue stay."""
    row = {name: value for name, value in _row_of(item).items() if name != "number"}
    changes = ", ".join(f"{name} = :{name}" for name in row)
    corpus.execute(f"UPDATE items SET {changes} WHERE id = :id", row)


def _row_of(item: Item) -> dict[str, Any]:
    nested = ("context", "tags", "extra")
    return vars(item) | {name: json.dumps(getattr(item, name), default=asdict) for name in nested}


def last_number(corpus: Corpus) -> int:
    """No number is used twice, or an open page could give its answer to another item."""
    highest = corpus.value("SELECT max(number) FROM items") or 0
    return max(highest, int(corpus.setting(LAST_NUMBER) or 0))


def all_items(corpus: Corpus) -> list[Item]:
    return [Item.from_row(row) for row in corpus.execute("SELECT * FROM items ORDER BY number")]


def item_by_number(corpus: Corpus, number: int) -> Item:
    return Item.from_row(corpus.execute("SELECT * FROM items WHERE number = ?", [number])[0])


def number_of(corpus: Corpus, item_id: str) -> int:
    number = corpus.value("SELECT number FROM items WHERE id = ?", [item_id])
    if number is None:
        raise InputError(
            f"the corpus has no item {item_id!r}; `deadpan corpus items {corpus.folder}` lists ids"
        )
    return number


def set_example(corpus: Corpus, item_id: str, label: int | None, note: str | None = None) -> None:
    """Show an item with its answer under the guidelines. With no label, return it to the queue."""
    corpus.execute(
        "UPDATE items SET is_example = ?, example_label = ?, example_note = ? WHERE number = ?",
        [label is not None, label, note, number_of(corpus, item_id)],
    )


def examples(corpus: Corpus) -> list[Example]:
    rows = corpus.execute("SELECT * FROM items WHERE is_example = 1 ORDER BY number")
    return [Example(Item.from_row(row), row["example_label"], row["example_note"]) for row in rows]


def clear_flags(corpus: Corpus, item_ids: list[str]) -> int:
    with corpus.transaction():
        numbers = [number_of(corpus, item_id) for item_id in item_ids]
        return sum(
            len(corpus.execute("DELETE FROM flags WHERE item = ? RETURNING item", [number]))
            for number in numbers
        )
