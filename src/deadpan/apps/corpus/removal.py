"""Takes items out of a corpus, with all that belongs to them alone."""

import json
from collections.abc import Iterable, Sequence

from deadpan.apps.corpus.items import LAST_NUMBER, MEDIA_FIELDS, last_number, number_of
from deadpan.apps.corpus.store import Corpus
from deadpan.errors import InputError

_CHOSEN = "IN (SELECT value FROM json_each(?))"
_TABLES_BY_ITEM = ("labels", "rulings", "flags", "history", "corrections", "round_items")
_MEDIA = ", ".join(MEDIA_FIELDS)


def remove_items(
    corpus: Corpus, ids: Sequence[str], source: str | None = None, with_labels: bool = False
) -> int:
    """Remove the items with these ids and those of `source`: all of them, or on an error none."""
    with corpus.transaction():
        numbers = [number_of(corpus, item_id) for item_id in ids]
        of_source = corpus.execute("SELECT number FROM items WHERE source = ?", [source])
        if source is not None and not of_source:
            known = corpus.execute("SELECT DISTINCT source FROM items LIMIT 15")
            listed = ", ".join(repr(row[0]) for row in known) or "none"
            raise InputError(f"no item has the source {source!r}; the corpus has {listed}")
        chosen = [json.dumps(numbers + [row[0] for row in of_source])]
        labelled = corpus.execute(
            f"SELECT id FROM items WHERE number {_CHOSEN} "
            "AND number IN (SELECT item FROM labels UNION SELECT item FROM rulings)",
            chosen,
        )
        if labelled and not with_labels:
            others = f" and {len(labelled) - 1:,} more" if labelled[1:] else ""
            raise InputError(
                f"the labels on {labelled[0][0]!r}{others} would be lost, so nothing was removed; "
                "add `with_labels` to remove those too"
            )
        corpus.remember(LAST_NUMBER, str(last_number(corpus)))
        for table in _TABLES_BY_ITEM:
            corpus.execute(f"DELETE FROM {table} WHERE item {_CHOSEN}", chosen)
        gone = corpus.execute(
            f"DELETE FROM items WHERE number {_CHOSEN} RETURNING {_MEDIA}", chosen
        )
        corpus.execute("DELETE FROM finished_recordings")  # so that `add` can cut them again
    remove_unused_media(corpus, (name for row in gone for name in row))
    return len(gone)


def remove_unused_media(corpus: Corpus, names: Iterable[str | None]) -> None:
    """Delete those of the files that no item uses."""
    used = {name for row in corpus.execute(f"SELECT {_MEDIA} FROM items") for name in row}
    unused = set(names) - used
    for file in corpus.media.glob("*"):
        if file.name in unused:
            file.unlink(missing_ok=True)
