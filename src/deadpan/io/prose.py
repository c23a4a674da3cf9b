"""What a cell holds: a count, a link or someone's words; and those words as they were meant."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

_LINK = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")
_NUMBER = re.compile(r"[-+]?\d[\d.,]*[kKM%]?|true|false", re.IGNORECASE)
_WORD = re.compile(r"(?<!\S)[\"'“(]?[^\W\d_]+(?:['’-][^\W\d_]+)*[^\w\s]*(?!\S)")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{2}")  # Thai, Japanese, Chinese
_ADDRESSEES = re.compile(r"^(?:@\w+ )+")
_CUT_MARKS = re.compile(r"^RT @\w+: |(?:(?:…|\.\.\.)\s*+)?(?:https?://\S{0,200}+)?$")
# Mojibake has two such characters in a row, or a control code, or lost its second to a space.
_MAYBE_GARBLED = re.compile(r"[\x80-\u25ff](?:[\x80-\u25ff\ufffd ?]|(?<=[\x80-\x9f]))")
# Trained detectors cut their passages at these, so they must not change.
_STOP, _CLOSER = "[.!?…]", "[\"'”’)]"
BETWEEN_SENTENCES = re.compile(rf"(?<={_STOP})\s+|(?<={_STOP}{_CLOSER})\s+|\n\s*\n")
_SENTENCE_END = re.compile(rf"(?:{_STOP}|[。！？♪—]|--)(?:{_CLOSER}|\])*$")


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def is_number(cell: Any) -> bool:
    """A count, an amount or a flag, also when it is written as text."""
    return isinstance(cell, Real) or (
        isinstance(cell, str) and bool(_NUMBER.fullmatch(cell.strip()))
    )


def is_link(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_LINK.match(cell.strip()))


def joined(cell: Any) -> Any:
    """A text that comes in pieces, as chat exports give formatted text, in one. Else `cell`."""
    if not isinstance(cell, list) or not any(isinstance(piece, Mapping) for piece in cell):
        return cell
    pieces = [piece.get("text") if isinstance(piece, Mapping) else piece for piece in cell]
    return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else cell  # type: ignore[arg-type]


def word_count(cell: Any) -> int:
    """Links, dates, numbers and codes are not words."""
    if not isinstance(text := joined(cell), str):
        return 0
    return len(_WORD.findall(text[:1000])) + len(_UNSPACED.findall(text[:1000]))


def mean_words(cells: Sequence[Any]) -> float:
    """Over the cells that are filled."""
    counts = [word_count(cell) for cell in cells if not is_blank(cell)]
    return sum(counts) / len(counts) if counts else 0.0


def continues(whole: str, cut: str) -> bool:
    """Whether `cut` is the start of `whole`, less the marks that a site leaves where it cuts."""
    start = _CUT_MARKS.sub("", cut).rstrip()
    if "…" in cut:  # X leaves the addressees out of a long post's whole text
        start, whole = _ADDRESSEES.sub("", start), _ADDRESSEES.sub("", whole)
    return bool(start) and len(whole) > len(start) and whole.startswith(start)


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-8:]))


def mended(text: str) -> str:
    """UTF-8 that some tool read as Latin-1 or cp1252, as `cafÃ©`, put right."""
    if text.isascii() or not _MAYBE_GARBLED.search(text):
        return text
    from ftfy import fix_encoding

    return str(fix_encoding(text))
