"""Finds the list of records that holds the prose in nested JSON, and flattens a record."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from deadpan.errors import InputError
from deadpan.io.columns import MEDIA, fold_name
from deadpan.io.conversations.messages import TRANSCRIPTS
from deadpan.io.prose import joined
from deadpan.io.text_column import USUAL, Candidate, Naming, best_candidates, may_be_posts

SAMPLED = 200  # records of each list, and members of each object, that the choice looks at
# A role's own structure, such as a picture as {bytes, path}, stays in one cell.
_KEPT_WHOLE = (*MEDIA, "context")


class RecordList(NamedTuple):
    path: str  # the keys that lead to it, with dots; lists on the way are passed through
    size: int
    text: Candidate | None

    @property
    def is_named(self) -> bool:
        text = self.text
        if text is None or text.naming == Naming.UNKNOWN:
            return False
        return text.is_prose or text.naming < Naming.OTHER

    @property
    def rank(self) -> tuple[int, int]:
        assert self.text is not None
        return len(self.path.split(".")) if self.path else 0, self.text.naming // Naming.OTHER


def flatten(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`{"user": {"name": 1}}` becomes `{"user.name": 1}`. Lists stay as they are."""
    cells: dict[str, Any] = {}
    for key, cell in record.items():
        if isinstance(cell, dict) and cell and (prefix or not is_a_role(key, cell)):
            cells |= flatten(cell, f"{prefix}{key}.")
        else:
            cells[prefix + key] = cell
    return cells


def is_a_role(key: str, fields: Collection[str]) -> bool:
    return fold_name(key) in _KEPT_WHOLE and bool({"bytes", "path", "array", "text"} & set(fields))


def descend(path: str, key: str) -> str | None:
    """What is left of `path` below `key`, or None if it leads elsewhere."""
    return path[len(key) + 1 :] if path == key or path.startswith(f"{key}.") else None


def select(value: Any, path: str) -> Iterator[Any]:
    """The records at `path` within `value`."""
    if isinstance(value, list):
        for item in value:
            yield from select(item, path) if path else [item]
    elif not path:
        yield from [value] if isinstance(value, dict) else ()
    elif isinstance(value, dict):
        for key, inner in value.items():
            if (rest := descend(path, key)) is not None:
                yield from select(inner, rest)


def choose_records(
    roots: Sequence[Any], hints: Collection[str], name: str
) -> tuple[str, list[str]]:
    """The path of the posts, and those of other lists of prose. "" is `roots` themselves."""
    records = [flatten(root) for root in roots if isinstance(root, dict)]
    own = {fold_name(k) for r in records for k, cell in r.items() if isinstance(joined(cell), str)}
    lists = list(_record_lists(records, "", {fold_name(hint) for hint in hints}))
    named = [each for each in lists if each.is_named]
    if len(roots) == 1:  # the envelope of a reply may have a `message` too
        named = [each for each in named if each.path] or named
    # A transcript has its whole text beside the parts of it.
    parts = [each.path for each in named if each.path.rpartition(".")[2] in TRANSCRIPTS]
    if parts and not {*hints} - {"text"}:
        return parts[0], []
    if own & {*USUAL, *MEDIA} and not hints:
        chosen = ""
    elif named:
        best = [each.path for each in named if each.rank == min(other.rank for other in named)]
        if len(best) > 1:
            raise InputError(
                f"{name}: the lists {' and '.join(map(repr, best))} could each hold the posts; "
                "choose one with `records`"
            )
        chosen = best[0]
    else:
        prose = [each for each in lists if each.text and each.text.is_prose]
        weight = {each.path: each.size * each.text.words for each in prose if each.text}
        chosen = max(weight, key=weight.__getitem__) if weight else ""
        if not weight and len(roots) == 1 and len(inner := [e for e in lists if e.path]) == 1:
            chosen = inner[0].path
    return chosen, [
        e.path for e in named if e.path not in ("", chosen) and e.text and e.text.is_prose
    ]


def _record_lists(
    records: list[dict[str, Any]], path: str, hints: set[str]
) -> Iterator[RecordList]:
    columns = list(dict.fromkeys(column for record in records for column in record))
    nested: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for record in records:
        for column, cell in record.items():
            if isinstance(cell, list) and may_be_posts(column, cell):
                nested[column] += [
                    flatten(item) for item in cell[:SAMPLED] if isinstance(item, dict)
                ]
    flat = [column for column in columns if column not in nested]
    hinted = [Candidate(c, Naming.USUAL, 9) for c in flat if fold_name(c) in hints]
    best = hinted or best_candidates(flat, records)
    yield RecordList(path, len(records), best[0] if best else None)
    for column, items in nested.items():
        yield from _record_lists(items[:SAMPLED], f"{path}.{column}" if path else column, hints)
