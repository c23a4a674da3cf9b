"""From a row's cells to a Sample."""

import ast
import os
import re
import warnings
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

from deadpan.errors import InputError, LimitError
from deadpan.io.columns import MEDIA, fold_name
from deadpan.io.own_words import is_stand_in
from deadpan.io.prose import continues, is_blank, is_link, joined, mended
from deadpan.io.safe_json import parse_json
from deadpan.io.tables.base import cell_text
from deadpan.limits import TEXT_CHARACTERS
from deadpan.outputs import CLASSES
from deadpan.sample import Sample

_MEDIA_SUFFIXES = {
    "image": (
        ".jpg",
        ".jpeg",
        ".png",
        ".webp",
        ".gif",
        ".bmp",
        ".tif",
        ".tiff",
        ".avif",
        ".heic",
        ".heif",
    ),
    "audio": (".wav", ".flac", ".mp3", ".m4a", ".aac", ".ogg", ".opus"),
    "video": (".mp4", ".mkv", ".webm", ".mov", ".avi", ".m4v"),
}
_SARCASTIC = ("sarcastic", "sarcasm", "ironic", "irony")
_LABELS = {
    **dict.fromkeys(("1", "true", "yes", *_SARCASTIC), 1),
    **dict.fromkeys(("0", "false", "no"), 0),
    **{
        f"{no}{gap}{word}": 0
        for no in ("not", "non", "no")
        for gap in ("_", "")
        for word in _SARCASTIC
    },
}
_DECIMAL_LABEL = re.compile(r"([01])(?:[.,]0+)?(?:e[+_]?0+)?")
LABEL_FORMS = "use 1/0, true/false, yes/no or sarcastic/not sarcastic"
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("valid", "validation", "val", "dev"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}
UNUSED = "unused"  # in place of a split's name, it leaves the row out
_SURELY_SHORT = 1000  # characters; to look up the limit takes longer than to read such a row
_LIST_START = re.compile(r"\s*\[\s*[\[\]{\"']")


def medium_of(file: Any) -> str | None:
    """The medium that a file's extension claims."""
    suffix = file.suffix.lower()
    return next((name for name, known in _MEDIA_SUFFIXES.items() if suffix in known), None)


def parse_label(cell: Any) -> int:
    word = fold_name(cell_text(cell)).replace("-", "_")
    if decimal := _DECIMAL_LABEL.fullmatch(word):
        word = decimal[1]
    if word in _LABELS:
        return _LABELS[word]
    found = "the label is empty" if is_blank(cell) else f"{cell_text(cell)[:60]!r} is not a label"
    raise InputError(f"{found}; {LABEL_FORMS}")


def parse_sentiment(cell: Any) -> str:
    if (word := cell_text(cell).strip().casefold()) in CLASSES["sentiment"]:
        return word
    raise InputError(
        f"{cell_text(cell)[:60]!r} is not a sentiment; use negative, neutral or positive"
    )


def parse_number(cell: Any) -> float:
    """With a decimal point or a decimal comma. Raises ValueError for any other cell."""
    return float(str(cell).replace(",", "."))


def parse_split(cell: Any) -> str:
    if (name := fold_name(cell_text(cell))) in SPLIT_NAMES or name == UNUSED:
        return SPLIT_NAMES.get(name, UNUSED)
    raise InputError(
        f"{cell_text(cell)[:60]!r} is not a split; use train, valid or test, "
        "or ignore the column with `columns` split="
    )


def to_sample(
    cells: Mapping[str, Any], roles: Mapping[str, str], folder: Path | None, extra: bool = True
) -> Sample:
    """Media paths are relative to `folder`. With `extra`, the other columns are kept."""
    fields: dict[str, Any] = {"text": text_of(cells, roles)}
    if not extra and len(roles) == 1 and "text" in roles:  # as in most tables
        return Sample(fields["text"])
    skipped = ("text", "split", *(unfetched(cells, roles) if not is_blank(fields["text"]) else ()))
    for role, column in roles.items():
        cell = cells.get(column)
        if role in skipped or is_blank(cell) or is_missing(cell):
            continue
        if role == "label":
            fields[role] = parse_label(cell)
        elif role == "sentiment":
            fields[role] = parse_sentiment(cell)
        elif role in MEDIA:
            fields[role] = _medium(role, cell, folder)
        elif role == "tags":
            fields[role] = _tags(cell)
        elif role == "context":
            fields[role] = _context(cell)
        else:
            fields[role] = name_of(cell)
    if extra:
        used = {
            *(column for role, column in roles.items() if role not in ("language", "sentiment")),
            *(c for c, always in getattr(roles, "fuller", {}).items() if always),
        }
        fields["extra"] = {column: cell for column, cell in cells.items() if column not in used}
    return Sample(**fields)


def text_of(cells: Mapping[str, Any], roles: Mapping[str, str]) -> str | None:
    """The row's text under its title, from a fuller column where the usual one is cut."""
    cell = cells.get(roles["text"]) if "text" in roles else None
    text = cell if isinstance(cell, str) else None if is_missing(cell) else _text(cell)
    for column, always in getattr(roles, "fuller", {}).items():
        whole = cells.get(column)
        if isinstance(whole, str) and whole.strip() and (always or continues(whole, text or "")):
            text = whole
    title = cells.get(column) if (column := getattr(roles, "title", "")) else None
    if isinstance(title, str) and title.strip() and not (text or "").startswith(title):
        text = title if not text or text.isspace() or is_stand_in(text) else f"{title}\n\n{text}"
    if text and len(text) > _SURELY_SHORT:
        TEXT_CHARACTERS.check(len(text), "the text")
    return text and mended(text)


def unfetched(cells: Mapping[str, Any], roles: Mapping[str, str]) -> list[str]:
    """The media that the row gives as links. Beside a text they are passed over."""
    return [role for role in MEDIA if role in roles and is_link(cells.get(roles[role]))]


def is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and cell != cell)


def _text(cell: Any) -> str:
    if isinstance(cell := joined(cell), list | dict):
        raise InputError("the text is a list or an object; give one text for each row")
    return cell.decode("utf-8", "replace") if isinstance(cell, bytes) else cell_text(cell)


def name_of(cell: Any) -> str:
    """An id, speaker or group. A data frame turns whole numbers to floats when one is missing."""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return cell_text(cell).strip()


def _medium(role: str, cell: Any, folder: Path | None) -> Any:
    if isinstance(cell, Mapping):  # as the hub's data sets store media
        if cell.get("array") is not None and cell.get("sampling_rate"):
            return cell["array"], cell["sampling_rate"]
        cell = cell.get("bytes") or cell.get("path")
    if isinstance(cell, Real | list):
        raise InputError(f"the {role} is {cell_text(cell)[:40]}; give the path of one file")
    if not isinstance(cell, str | os.PathLike):
        return cell
    name = os.fspath(cell).strip()
    if is_link(name):
        raise InputError(f"the {role} {name[:80]} is a URL; download it and give its path")
    if "\0" in name:
        raise InputError(f"the {role} {name[:80]!r} is not a path; give the path of one file")
    base = folder or Path()
    if "\\" in name and not os.path.exists(base / name):  # noqa: PTH110 (Path.exists can raise)
        name = name.replace("\\", "/")
    return base / name


def _tags(cell: Any) -> list[str]:
    tags = _as_list(cell, "the tags cell")
    if tags is None:
        return cell_text(cell).replace(",", " ").split()
    return [cell_text(tag).strip() for tag in tags if not is_blank(tag)]


def _context(cell: Any) -> list[Any]:
    turns = _as_list(cell, "the context")
    if turns is not None:
        return [mended(t) if isinstance(t, str) else t for t in turns if not is_blank(t)]
    text = mended(cell_text(cell))
    if re.match(r'\s*\[\s*[{"]', text):
        raise InputError("the context is not valid JSON; give a JSON list, or one turn a line")
    return [line.strip() for line in re.split(r"[\r\n]+", text) if line.strip()]


def _as_list(cell: Any, subject: str) -> list[Any] | None:
    """The list in a cell: a real one, JSON, or the Python notation that pandas writes to CSV."""
    if isinstance(cell, Mapping):
        return [cell]
    if not isinstance(cell, str):
        is_sequence = isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) == 1
        return list(cell) if is_sequence else None
    if not _LIST_START.match(cell):
        return None
    try:
        return list(parse_json(cell, subject))
    except LimitError:
        raise
    except ValueError:
        value = parse_literal(cell)
        return value if isinstance(value, list) else None


def parse_literal(text: str) -> Any:
    """A Python literal, which is parsed and never run; None if `text` is not one."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text.strip())
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
