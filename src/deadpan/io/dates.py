"""Dates as people, spreadsheets and programs write them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any

from deadpan.errors import InputError
from deadpan.io.cells import parse_number

# The usual names of a column of dates, in order of preference.
DATE_NAMES = (
    *("time", "timestamp", "date", "created_at", "created_utc", "timestamp_ms", "published_at"),
    *("created", "datetime", "posted_at", "review_date", "submitted_at"),
)
_COUNTED = re.compile(r"(\d{5}|\d{9,19})([.,]\d+)?")  # Excel's days, or Unix time
_FIGURES = re.compile(r"(?<![\d:])(\d{4}|\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4}|\d\d?)(?![\d:])")
_MORNING = r"a\.? ?m\b\.?|vorm\.|morgens|in the morning|上午|凌晨|早上|午前|오전|ص"
_LATER = r"p\.? ?m\b\.?|nachm\.|abends|in the (?:afternoon|evening)|下午|中午|晚上|午後|오후|م"
_HALF_DAY = rf"(?i:(?:{_MORNING})|(?:{_LATER}))"
_ZONE = r"(?: ?[A-Z]{1,5}\b)?(?: ?[+-]\d\d?:?\d{0,2})?(?: \(.*\))?"
_CLOCK = re.compile(
    rf"({_HALF_DAY})? ?(?<![\d.])(\d\d?)[:.h](\d\d)(?:[:.](\d\d)(?:[.,]\d+)?)?(?!\d)"
    rf" ?({_HALF_DAY})?{_ZONE}"
)
# In English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = [
    tuple(names.split())
    for names in (
        "jan january januar jänner janvier janv enero ene gennaio gen janeiro januari",
        "feb february februar février févr febrero febbraio fevereiro fev februari",
        "mar march märz mär mrz mars marzo março maart mrt",
        "apr april avril avr abril abr aprile",
        "may mai mayo maggio mag maio mei",
        "jun june juni juin junio giugno giu junho",
        "jul july juli juillet juil julio luglio lug julho",
        "aug august août agosto ago augustus",
        "sep sept september septembre septiembre settembre set setembro",
        "oct october oktober okt octobre octubre ottobre ott outubro out",
        "nov november novembre noviembre novembro",
        "dec december dezember dez décembre déc diciembre dic dicembre dezembro",
    )
]
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_DIRECTION_MARKS = dict.fromkeys([0x200E, 0x200F, 0x61C])


class DateReader:
    """Reads one column's cells. `order` is "dmy" or "mdy", for dates such as 03/05/2024."""

    def __init__(self, order: str | None = None) -> None:
        self.order = order

    def learn(self, cells: Iterable[Any]) -> None:
        """Settle the order of day and month from the first cell that shows it."""
        unclear = None
        for cell in () if self.order else cells:
            if isinstance(cell, str) and (found := _FIGURES.search(_plain(cell))):
                if order := _order_shown(found):
                    self.order = order
                    return
                unclear = unclear or (found[0] if _needs_order(found) else None)
        if unclear:
            raise _unclear(unclear)

    def __call__(self, cell: Any) -> datetime | None:
        """The day and time as they are written, with no zone. Unix time is read as UTC."""
        if isinstance(cell, datetime):
            return cell.replace(tzinfo=None)
        if cell is None or cell != cell or not (text := str(cell).strip()):
            return None
        with suppress(ValueError, OverflowError):
            if _COUNTED.fullmatch(text):
                return _counted(parse_number(text))
            with suppress(ValueError):
                return datetime.fromisoformat(text).replace(tzinfo=None)
            if isinstance(moment := _written(text, self.order), datetime):
                return moment
        if (found := _FIGURES.search(_plain(text))) and self._lacks_order(found):
            raise _unclear(found[0])
        raise InputError(f"{text[:40]!r} is not a date; write it as 2024-05-03")

    def _lacks_order(self, found: re.Match[str]) -> bool:
        return not (self.order or _order_shown(found)) and _needs_order(found)


def _plain(text: str) -> str:
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text.translate(_DIRECTION_MARKS))
    return _EAST_ASIAN.sub(r"\1-\2-\3 ", text)


def _order_shown(found: re.Match[str]) -> str | None:
    if len(found[1]) == 4:
        return None
    if int(found[3]) > 12:
        return "mdy"
    return "dmy" if int(found[1]) > 12 or found[2] == "." else None


def _needs_order(found: re.Match[str]) -> bool:
    return len(found[1]) < 4 and int(found[1]) != int(found[3])


def _unclear(text: str) -> InputError:
    return InputError(
        f"{text!r} may have the day or the month first; say which with `dates` dmy or `dates` mdy"
    )


def _counted(number: float) -> datetime:
    if number < 1e5:
        return datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400))
    while number >= 1e11:  # milliseconds, or finer still
        number /= 1000
    return datetime(1970, 1, 1) + timedelta(seconds=number)


@lru_cache(maxsize=4096)
def _written(text: str, order: str | None) -> datetime:
    """The time of day is cut out first, so that the slow parser sees each day only once."""
    text = _plain(text)
    figures = _FIGURES.search(text)
    rest = text.replace(figures[0], " ", 1) if figures else text
    hour = minute = second = 0
    if clock := _CLOCK.search(rest):
        hour, minute, second = (int(part or 0) for part in clock.group(2, 3, 4))
        if half := clock[1] or clock[5]:
            hour = hour % 12 + 12 * bool(hour > 12 or re.match(_LATER, half, re.IGNORECASE))
        rest = rest.replace(clock[0], " ", 1)
    day = _in_figures(figures, order) if figures else _in_words(rest.strip())
    if day is None:
        raise ValueError(text)
    return datetime(day.year, day.month, day.day, hour, minute, second)


def _in_figures(found: re.Match[str], order: str | None) -> date | None:
    first, second, last = map(int, found.group(1, 3, 4))
    if len(found[1]) == 4:
        return date(first, second, last)
    order = order or _order_shown(found)
    if len(found[4]) == 1 or (not order and _needs_order(found)):
        return None
    year = last if len(found[4]) == 4 else last + (2000 if last < 69 else 1900)  # as POSIX has it
    return date(year, first, second) if order == "mdy" else date(year, second, first)


@lru_cache(maxsize=16_384)
def _in_words(text: str) -> date | None:
    """A part that the text lacks is taken from the default, and so differs between two."""
    from dateutil.parser import parse, parserinfo

    words = type("Words", (parserinfo,), {"MONTHS": _MONTHS})(dayfirst=not text[:4].isdecimal())
    days = {
        parse(text[:100].replace(".", " "), words, default=each, fuzzy=True, ignoretz=True).date()
        for each in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    }
    return days.pop() if len(days) == 1 else None
