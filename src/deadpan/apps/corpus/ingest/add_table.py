"""Add the posts or clips of a table as items."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from deadpan.apps.corpus.ingest.added import Added, fingerprint
from deadpan.apps.corpus.items import Item, insert_items
from deadpan.apps.corpus.store import Corpus
from deadpan.errors import InputError, warn
from deadpan.io.cells import MEDIA, to_sample
from deadpan.io.columns import CONTENT_ROLES, INPUT_ROLES, LABEL_NAMES, fold_name
from deadpan.io.media.source import content_hash
from deadpan.io.table_roles import roles_of
from deadpan.io.tables import Row, open_table
from deadpan.io.tables.base import cell_text
from deadpan.progress import track
from deadpan.sample import Sample

_ROLES = (*INPUT_ROLES, "id", "group")
_ROWS_A_COMMIT = 500
_NAME_LENGTH = 16
# Columns that change between two downloads of one post.
_TALLY = re.compile(r"(^|[_.])(counts?|likes|score|views|(up|down)?votes|retweets|shares|replies)$")


def add_table(
    corpus: Corpus,
    path: Path,
    columns: Mapping[str, str] | None = None,
    source: str | None = None,
    id_prefix: str = "",
) -> Added:
    """A row that cannot be added is reported in `errors`, and the rest go on."""
    table = open_table(path, columns)
    roles = roles_of(table, columns, _ROLES)
    free = {fold_name(name): name for name in table.columns if name not in roles.values()}
    labels = [free[name] for name in LABEL_NAMES if name in free]
    if labels:
        warn(f"{path}: the column {labels[0]!r} is not read; labels come in by import-labels")
    reader = RowReader(corpus, roles, path.absolute().parent, free.get("context_clip"), labels)
    result, errors = Added(), []

    def entries() -> Iterator[tuple[int, _Entry]]:
        for row in track(table, "Adding rows", table.count()):
            try:
                entry, files = reader.read(row, id_prefix, source, path.stem)
                if files and not entry.free_id(corpus):
                    result.present += 1
                else:
                    yield row.number, entry._replace(item=reader.store_media(entry.item, files))
            except InputError as error:
                errors.append((row.number, str(error)))

    ready = entries()
    while batch := list(islice(ready, _ROWS_A_COMMIT)):
        # Ids are checked in the transaction, because another `add` may be taking them.
        with corpus.transaction():
            for number, entry in batch:
                try:
                    if item_id := entry.free_id(corpus):
                        result.added += insert_items(corpus, [replace(entry.item, id=item_id)])
                    else:
                        result.present += 1
                except InputError as error:
                    errors.append((number, str(error)))
    result.errors = [f"{table.name}, row {number}: {error}" for number, error in sorted(errors)]
    if not (result.added or result.present or result.errors):
        raise InputError(f"{path} has no rows; add some")
    return result


class _Entry(NamedTuple):
    """A row as an item. If it came without an id, equal words of another `origin` may have taken
    the one made from its content, and then it gets the `spare_id`."""

    item: Item
    origin: dict[str, str]
    spare_id: str | None

    def free_id(self, corpus: Corpus) -> str | None:
        """The id to store it under, or None if the corpus has it already."""
        item = self.item
        rows = corpus.execute("SELECT * FROM items WHERE id = ?", [item.id])
        if not rows:
            return item.id
        stored = Item.from_row(rows[0])
        if stored.fingerprint != item.fingerprint:
            raise InputError(
                f"the id {item.id!r} is taken by a different item; change it, or keep this "
                "table's ids apart with `id_prefix`"
            )
        theirs = _origin(stored, by_source=True)
        if self.spare_id and any(theirs.get(n, cell) != cell for n, cell in self.origin.items()):
            return _Entry(replace(item, id=self.spare_id), {}, None).free_id(corpus)
        return None


def _origin(item: Item, by_source: bool) -> dict[str, str]:
    """The cells that tell two posts with equal words apart, such as an author or a date."""
    cells = {fold_name(name): cell.strip() for name, cell in item.extra.items()}
    kept = {name: cell for name, cell in cells.items() if not _TALLY.search(name)}
    return kept | ({"group": item.source} if by_source else {})


class RowReader:
    def __init__(
        self,
        corpus: Corpus,
        roles: Mapping[str, str],
        folder: Path,
        context_column: str | None,
        ignored: list[str],
    ) -> None:
        self._corpus, self._roles, self._folder = corpus, roles, folder
        self._context_column = context_column
        self._ignored = {*ignored, context_column}

    def read(
        self, row: Row, id_prefix: str, source: str | None, stem: str
    ) -> tuple[_Entry, dict[str, Path | bytes]]:
        """The entry, with a hash in place of each medium's name, and the media themselves."""
        if row.fault:
            raise InputError(row.fault)
        sample = to_sample(row.cells, self._roles, self._folder)
        if not any(map(sample.has, CONTENT_ROLES)):
            raise InputError("it has no text or media; fill it in or remove it")
        files = self._files(row, sample)
        hashes = {field: content_hash(file)[:_NAME_LENGTH] for field, file in files.items()}
        content = fingerprint(sample.text, sample.speaker, sample.context, sample.tags, hashes)
        extra = {
            name: cell_text(cell)
            for name, cell in sample.extra.items()
            if name not in self._ignored
        }
        item = Item(
            id=id_prefix + (sample.id or content[:_NAME_LENGTH]),
            fingerprint=content,
            source=source or sample.group or stem,
            text=sample.text,
            speaker=sample.speaker,
            context=sample.context,
            tags=sample.tags,
            extra=extra,
        )
        origin = _origin(item, by_source=bool(sample.group and not source))
        spare_id = id_prefix + fingerprint(content, sorted(origin.items()))[:_NAME_LENGTH]
        return _Entry(item.with_media(hashes), origin, None if sample.id else spare_id), files

    def store_media(self, item: Item, files: Mapping[str, Path | bytes]) -> Item:
        if not files:
            return item
        from deadpan.apps.corpus.ingest.playable import (  # text alone needs no PyAV
            store_clip,
            store_picture,
        )

        names = {}
        for field, file in files.items():
            store = store_picture if field == "image" else store_clip
            names[field] = store(self._corpus, file, getattr(item, field))
        return item.with_media(names)

    def _files(self, row: Row, sample: Sample) -> dict[str, Path | bytes]:
        files = {field: getattr(sample, field) for field in MEDIA if sample.has(field)}
        if self._context_column:
            clip = to_sample(row.cells, {"video": self._context_column}, self._folder, extra=False)
            if clip.has("video"):
                files["context_clip"] = clip.video
        for field, file in files.items():
            if not isinstance(file, Path | bytes):
                raise InputError(f"the {field} is not a file; give the path of one")
        return files
