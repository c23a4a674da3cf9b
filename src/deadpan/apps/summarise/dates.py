"""Dates as people have them, by day, week or month.

Arrow first cuts each cell down to its day, so that Python reads only the few distinct days.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deadpan.errors import InputError

PERIODS = ("day", "week", "month")

_ZONE = r"\s*(Z|UTC|GMT)?([+-]\d{2}:?(\d{2})?)?"
_TIME = r"[T ,]+(at )?\d{1,2}:\d{2}(:\d{2}([.,]\d+)?)?\s*([AaPp][Mm])?" + _ZONE
_WEEKDAY = r"^(Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? "
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})[-/.] ?(\d{4}|\d{2})")
_SPELLED = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%d %b %y", "%Y%m%d")
_EXCEL_EPOCH = -25_569  # in days from 1970


def day_texts(cells: pa.Array) -> pa.Array:
    """Each cell without its time of day. Excel's and Unix's numbers become ISO days."""
    numeric = pc.match_substring_regex(cells, r"^(\d{5}|\d{9,19})([.,]\d+)?$")
    numbers = pc.replace_substring(pc.if_else(numeric, cells, "0"), ",", ".")
    values = numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)
    # Seconds, or thousandths of them once, twice or three times over.
    thousands = np.searchsorted([1e11, 1e14, 1e17], values)
    days = np.where(values < 1e5, values + _EXCEL_EPOCH, values / 1000.0**thousands / 86_400)
    counted = pa.array(np.floor(days).astype(np.int32)).cast(pa.date32()).cast(pa.string())
    written = pc.replace_substring_regex(pc.replace_substring_regex(cells, _TIME, ""), _WEEKDAY, "")
    return pc.if_else(numeric, counted, written)


def periods_of(
    texts: Collection[str], period: str, order: str | None, column: str
) -> dict[str, str]:
    """For each of `day_texts`, its ISO day, the Monday of its week, or its month as 2024-05."""
    order = order or _order_of(texts, column)
    periods = {"": ""}
    for text in filter(None, texts):
        if (day := _day(text, order)) is None:
            raise InputError(f"{text[:40]!r} in {column!r} is not a date; write it as 2024-05-03")
        start = day - timedelta(day.weekday()) if period == "week" else day
        periods[text] = start.isoformat()[: 7 if period == "month" else 10]
    return periods


def _order_of(texts: Collection[str], column: str) -> str:
    found = [match for text in texts if (match := _YEAR_LAST.fullmatch(text))]
    if any(int(match[1]) > 12 or match[2] == "." for match in found):
        return "dmy"
    if any(int(match[3]) > 12 for match in found):
        return "mdy"
    if unclear := next((m[0] for m in found if int(m[1]) != int(m[3])), None):
        raise InputError(
            f"{unclear!r} in {column!r} may have the day or the month first; "
            "say which with `dates` dmy or `dates` mdy"
        )
    return "dmy"


def _day(text: str, order: str) -> date | None:
    with suppress(ValueError):
        if match := _YEAR_FIRST.fullmatch(text):
            return date(int(match[1]), int(match[2]), int(match[3]))
        if match := _YEAR_LAST.fullmatch(text):
            day, month = (match[1], match[3]) if order == "dmy" else (match[3], match[1])
            return date(int(match[4]) + 2000 * (len(match[4]) == 2), int(month), int(day))
    words = " ".join(re.sub(r"(?<=\d)(st|nd|rd|th)\b|[,.-]", " ", text).split())
    for form in _SPELLED:
        with suppress(ValueError):
            return datetime.strptime(words, form).date()
    return None
