"""Add the posts or clips of a table as items."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from deadpan.apps.corpus.ingest.added import Added, fingerprint
from deadpan.apps.corpus.items import Item, insert_items
from deadpan.apps.corpus.store import Corpus
from deadpan.errors import InputError, warn
from deadpan.io.cells import MEDIA, to_sample
from deadpan.io.columns import CONTENT_ROLES, INPUT_ROLES, fold_name
from deadpan.io.media.source import content_hash
from deadpan.io.table_roles import roles_of
from deadpan.io.tables import Row, open_table
from deadpan.io.tables.base import cell_text
from deadpan.progress import track
from deadpan.sample import Sample

_ROLES = (*INPUT_ROLES, "id", "group")
_LABEL_NAMES = ("label", "sarcasm", "sarcastic", "is_sarcastic")
_ROWS_A_COMMIT = 500
_NAME_LENGTH = 16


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
    labels = [free[name] for name in _LABEL_NAMES if name in free]
    if labels:
        warn(f"{path}: the column {labels[0]!r} is not read; labels come in by import-labels")
    reader = _RowReader(corpus, roles, path.absolute().parent, free.get("context_clip"), labels)
    known: dict[str, str] = dict(map(tuple, corpus.execute("SELECT id, fingerprint FROM items")))
    result, batch = Added(), []
    for row in track(table, "Adding rows", table.count()):
        try:
            item, files = reader.read(row)
            item = replace(item, id=id_prefix + item.id, source=source or item.source or path.stem)
            if known.get(item.id) == item.fingerprint:
                result.present += 1
                continue
            if item.id in known:
                raise InputError(
                    f"the id {item.id!r} is taken by a different item; change it, or keep this "
                    "table's ids apart with `id_prefix`"
                )
            batch.append(reader.store_media(item, files))
            known[item.id] = item.fingerprint
        except InputError as error:
            result.errors.append(f"{table.name}, row {row.number}: {error}")
        if len(batch) == _ROWS_A_COMMIT:
            result.added += insert_items(corpus, batch)
            batch = []
    result.added += insert_items(corpus, batch)
    if not (result.added or result.present or result.errors):
        raise InputError(f"{path} has no rows; add some")
    return result


class _RowReader:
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

    def read(self, row: Row) -> tuple[Item, dict[str, Path | bytes]]:
        """The item, with a hash in place of each medium's name, and the media themselves."""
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
            id=sample.id or content[:_NAME_LENGTH],
            fingerprint=content,
            source=sample.group or "",
            text=sample.text,
            speaker=sample.speaker,
            context=sample.context,
            tags=sample.tags,
            extra=extra,
        )
        return item.with_media(hashes), files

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
