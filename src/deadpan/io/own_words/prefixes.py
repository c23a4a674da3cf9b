"""The time and the name that chat logs and transcripts put before a message."""

import re

_DAY = r"\d{1,4}[-/.年] ?\d\d?[-/.月] ?\d{1,4}[.日]?|\d\d?[- ][^\W\d]{3,9}\.?[- ]\d{2,4}"
_HALF_DAY = r"[AaPp]\.?\s?[Mm]\.?|[^\W\d]{1,6}\.?|in the \w+|at night|d[ae] (?:la )?\w+"
_CLOCK = rf"\d\d?(?:[:.]|\s?h\s?)\d\d(?:[:.]\d\d)?(?:[.,]\d+)?(?:\s?(?:{_HALF_DAY}))??"
_DATED = rf"(?:{_DAY})[,،]?[\sT](?:[^\W\d]{{1,5}}\.?\s?)?{_CLOCK}"
_TIME = rf"(?P<time>{_DATED}|{_CLOCK}(?:, (?:{_DAY}))?)"
_SPAN = r"(?:\s?(?:-+>|[-–])\s?[\d:.,]+)?"
_WRITER = r"(?P<writer>[^\s:\"“<>\[|][^\t:\"“|]{0,59}?)"
_SAYS = r"[:：](?:\s|$)"
_NUMBERED = r"\[?(?P<writer>(?i:speaker)[_ ]?(?:\d+|[A-Z]))\]?"

# These leave no doubt. In the first, a line with a time and no writer is a notice.
STAMPED = re.compile(rf"(?P<time>{_DATED})(?:\s+[-–]\s+|:\s+)(?:{_WRITER}{_SAYS})?")
BRACKETED = re.compile(rf"[\[(]{_TIME}{_SPAN}[\])](?:\s+|$)(?:(?:{_WRITER}){_SAYS})?")
NUMBERED = re.compile(rf"{_NUMBERED}(?: ?[\[(]{_TIME}[\])])?{_SAYS}")
# These count only where a file has several lines of one kind.
OTHERS = [
    re.compile(pattern)
    for pattern in (
        rf"\[?{_TIME}\]? <[ @+]?(?P<writer>[^\s<>]+)> ",  # IRC
        rf"\[(?P<time>{_DATED})\] {_WRITER}\s*$",  # Discord
        rf"{_TIME}\s+From\s+{_WRITER}(?:\s+[Tt]o\s[^:]+)? ?{_SAYS}",  # Zoom
        rf"{_TIME}{_SPAN}(?:\s+[|–-]\s+|\s+(?![a-z]+ )){_WRITER}{_SAYS}",
        rf"{_WRITER},? [\[(]{_TIME}[\])](?:{_SAYS}|$)",
        rf"{_WRITER}(?: {{2,}}| [—–-] ){_TIME}\s*$",
    )
]
NAMED = re.compile(r"\[?(?P<writer>[^\W\d_][\w.'’-]{0,24}(?: [\w.'’-]{1,24}){0,2})\]?:\s")
_BARRED = re.compile(rf"{_TIME}\s+\|\s+{_WRITER}{_SAYS}")


def without_prefix(text: str) -> str:
    """For a cell that holds one line of a log. A name with no time, as in "Note:", stays."""
    if text[:1] in "[(S" or text[:1].isdigit():
        for pattern in (STAMPED, BRACKETED, NUMBERED, _BARRED):
            if (found := pattern.match(text)) and found["writer"] and text[found.end() :].strip():
                return text[found.end() :]
    return text
