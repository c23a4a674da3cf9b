"""The one way to load a Dataset, from each of the forms of DATA."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from deadpan.data.corpora import CORPORA, read_corpus
from deadpan.data.labelled import SPLITS, Dataset, Frame, Origin
from deadpan.errors import InputError, warn
from deadpan.io.cells import LABEL_FORMS, SPLIT_NAMES, UNUSED, parse_split, to_sample, unfetched
from deadpan.io.columns import CONTENT_ROLES, find_roles, missing_role
from deadpan.io.encoding import PACKED_SUFFIXES
from deadpan.io.frames import FRAME, frame_columns, frame_head, frame_rows, is_frame
from deadpan.io.own_words import own_words
from deadpan.io.table_roles import roles_of
from deadpan.io.tables import Row, is_table, open_table
from deadpan.progress import note
from deadpan.sample import Sample

DataSource: TypeAlias = str | os.PathLike[str] | Sequence[Sample] | Frame | Dataset


def load_dataset(
    data: DataSource, columns: Mapping[str, str] | None = None, *, need_labels: bool = True
) -> Dataset:
    """Load labelled data.

    Args:
        data: A table, a folder of tables, `NAME:FOLDER` or `NAME` of a public corpus, Samples or
            a data frame.
        columns: Maps roles, such as "text", to column names; "sheet" or "records" to the part
            of a file that holds the table; and "encoding" to a text file's encoding.
        need_labels: If false, rows may lack a label. Otherwise each needs one for sarcasm, or for
            sentiment, or both.

    Raises:
        InputError: It cannot be read; the message gives the file and the row.
    """
    return data if isinstance(data, Dataset) else _read(data, columns or {}, need_labels)


def _read(data: Any, columns: Mapping[str, str], need_labels: bool) -> Dataset:
    if isinstance(data, str) and not Path(data).is_file():
        name, colon, folder = data.partition(":")
        if name.lower() in CORPORA:
            local = folder if colon else data if Path(data).is_dir() else None
            return read_corpus(name.lower(), None if local is None else Path(local).expanduser())
    if is_frame(data):
        builder = _Builder(FRAME, need_labels)
        roles = find_roles(frame_columns(data), columns, FRAME, rows=frame_head(data))
        builder.add(FRAME, frame_columns(data), roles, frame_rows(data), None, None)
        return builder.finish()
    if not isinstance(data, str | os.PathLike):
        return _from_samples(data, need_labels)
    builder = _Builder(os.fspath(data), need_labels)
    for file, split in _tables_at(os.fspath(data)).items():
        table = open_table(file, columns)
        builder.add(
            table.name,
            table.columns,
            roles_of(table, columns),
            table,
            file.absolute().parent,
            split,
        )
        builder.dataset.counts["blank"] += table.blank_rows
        if table.notices:
            note(f"{table.name}: {table.notices:,} notices and messages with no words are left out")
    return builder.finish()


def _tables_at(data: str) -> dict[Path, str | None]:
    """The tables that `data` names, each with the split that its file name gives."""
    path = Path(data).expanduser()
    if not path.exists():
        raise InputError(
            f"{data}: no such file or folder; give a table, a folder of train/valid/test tables, "
            f"or NAME:FOLDER for one of {', '.join(CORPORA)}"
        )
    if not path.is_dir():
        return {path: None}
    tables = sorted(filter(is_table, path.iterdir()))
    exact = {file: SPLIT_NAMES[_stem(file)] for file in tables if _is_split(_stem(file))}
    named = exact or {file: split for file in tables if (split := _split_in_name(file))}
    if len(tables) == 1:
        return {tables[0]: None}
    if not named:
        raise InputError(
            f"{data} holds no tables named train, valid or test; name one table, "
            f"or write NAME:{data} if it is one of {', '.join(CORPORA)}"
        )
    for split in SPLITS:
        files = [file for file in named if named[file] == split]
        if len({file.suffix for file in files}) > 1:
            raise InputError(
                f"{data}: {files[0].name} and {files[-1].name} could each be the {split} split; "
                "keep one of them"
            )
    if unread := [file.name for file in tables if file not in named and _split_in_name(file)]:
        warn(f"{data}: {', '.join(unread)} not read; a split's table is named train, valid or test")
    return {file: named[file] for file in sorted(named, key=lambda file: SPLITS.index(named[file]))}


def _stem(file: Path) -> str:
    return (
        file.name.lower().partition(".")[0] if file.suffix in PACKED_SUFFIXES else file.stem.lower()
    )


def _is_split(word: str) -> bool:
    return word.lower() in SPLIT_NAMES


def _split_in_name(file: Path) -> str | None:
    words = filter(_is_split, re.findall(r"[a-z]+", file.stem.lower()))
    return SPLIT_NAMES.get(next(words, ""))


def _from_samples(data: Iterable[Any], need_labels: bool) -> Dataset:
    expected = "give a path, a list of Samples or a data frame"
    if not isinstance(data, Iterable):
        raise InputError(f"the data is a {type(data).__name__}; {expected}")
    dataset = Dataset("samples", {"all": list(data)})
    for index, sample in enumerate(dataset.splits["all"]):
        if not isinstance(sample, Sample):
            raise InputError(f"item {index} of the data is a {type(sample).__name__}; {expected}")
        if need_labels and sample.label is None and sample.sentiment is None:
            raise InputError(f"sample {index} has no label; give each one label=1 or label=0")
        dataset.origins.setdefault(id(sample), Origin(sample, index, "the samples", index))
        dataset.counts["read"] += 1
    if not dataset.counts:
        raise InputError(f"the data is empty; {expected}")
    return dataset


class _Builder:
    def __init__(self, name: str, need_labels: bool) -> None:
        self.dataset = Dataset(name, {})
        self._need_labels, self._links = need_labels, 0
        self._empty: list[str] = []

    def add(
        self,
        source: str,
        names: Sequence[str],
        roles: Mapping[str, str],
        rows: Iterable[Row],
        folder: Path | None,
        split: str | None,
    ) -> None:
        if self._need_labels and not roles.keys() & {"label", "sentiment"}:
            raise missing_role("label", names, source)
        dataset = self.dataset
        for row in rows:
            dataset.counts["read"] += 1
            try:
                if row.fault:
                    raise InputError(row.fault)
                sample = to_sample(row.cells, roles, folder)
                if self._need_labels and sample.label is None and sample.sentiment is None:
                    raise InputError(f"the label is empty; {LABEL_FORMS}")
                in_column = "split" in roles and split is None
                name = parse_split(row.cells.get(roles["split"])) if in_column else split or "all"
            except InputError as error:
                raise type(error)(f"{source}, row {row.number}: {error}") from None
            if name == UNUSED:
                dataset.counts["filtered"] += 1
                continue
            self._links += bool(unfetched(row.cells, roles))
            has_words = sample.text and own_words(sample.text).strip()
            if not has_words and not any(map(sample.has, CONTENT_ROLES[1:])):
                self._empty.append(f"{source}, row {row.number}")
                continue
            dataset.splits.setdefault(name, []).append(sample)
            dataset.origins[id(sample)] = Origin(sample, len(dataset.origins), source, row.number)

    def finish(self) -> Dataset:
        dataset = self.dataset
        if not dataset.splits:
            raise InputError(f"{dataset.name} has no rows with text or media; add some")
        if self._links:
            warn(f"{dataset.name}: {self._links:,} rows give media as links, which are not fetched")
        if self._empty:
            dataset.counts["empty"] = len(self._empty)
            more = f", nor have {len(self._empty) - 1:,} more" if len(self._empty) > 1 else ""
            warn(f"{self._empty[0]} has no text or media{more}; left out")
        for name in SPLITS:
            if name in dataset.splits:
                dataset.splits[name] = dataset.splits.pop(name)
        return dataset
