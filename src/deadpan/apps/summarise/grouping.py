"""What rows are grouped by: a column's values, or the day, week or month of its dates."""

from __future__ import annotations

from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from deadpan.apps.review.scored import Scored, ScoredRow
from deadpan.errors import InputError, warn
from deadpan.io.dates import DATE_NAMES, DateReader
from deadpan.io.tables.base import cell_text
from deadpan.io.text_column import last_name

PERIODS = ("day", "week", "month")


class Key:
    """`order` is "dmy" or "mdy". A key that nobody `asked` for passes over what is no date."""

    def __init__(
        self,
        scored: Scored,
        column: str,
        period: str | None = None,
        order: str | None = None,
        asked: bool = True,
    ) -> None:
        self.column, self.period, self.asked = column, period, asked
        self._scored, self._dates = scored, DateReader(order)
        self._has_looked = order is not None

    @classmethod
    def parse(cls, text: str, scored: Scored, order: str | None) -> Key:
        """`product`, or `created_at:week`."""
        name, colon, period = text.rpartition(":")
        if not colon or text in scored.table.columns:
            return cls(scored, scored.column(text, "`by`"))
        if period.lower() not in PERIODS:
            raise InputError(f"`by` {text}: a date is grouped by {', '.join(PERIODS)}")
        return cls(scored, scored.column(name, "`by`"), period.lower(), order)

    @classmethod
    def for_trends(cls, scored: Scored, order: str | None) -> Key | None:
        """By the usual names of a date, where none was asked for."""
        found = [name for name in scored.own_columns if last_name(name) in DATE_NAMES]
        for key in (
            cls(scored, name, "week", order, asked=False) for name in sorted(found, key=len)
        ):
            head = (ScoredRow(0, 0, cells) for cells in scored.table.head())
            if any(key.of(row) for row, _ in zip(head, range(20), strict=False)):
                return key
        return None

    def of(self, row: ScoredRow) -> str:
        """The row's value; for a date, its ISO day."""
        cell = row.cells.get(self.column)
        if not self.period:
            return cell_text(cell).strip() if cell == cell else ""
        try:
            return self._day(cell)
        except InputError as error:
            if not self.asked:
                return ""
            where = f"{self._scored.table.name}, row {row.number}, {self.column!r}"
            raise InputError(f"{where}: {error}") from None

    def _day(self, cell: Any) -> str:
        if not self._has_looked:
            with suppress(InputError):
                return _iso_day(self._dates(cell))
            self._has_looked = True  # another row may show whether the day comes first
            try:
                self._dates.learn(row.cells.get(self.column) for row in self._scored.table)
            except InputError as error:
                if not self.asked:
                    warn(f"there is no trend: {error}")
                    self._dates = lambda _: None  # type: ignore[assignment]
        return _iso_day(self._dates(cell))

    def named(self, value: str) -> str:
        """A day as its period: itself, the Monday of its week, or its month as 2024-05."""
        if self.period == "week" and value:
            day = date.fromisoformat(value)
            return (day - timedelta(day.weekday())).isoformat()
        return value[:7] if self.period == "month" else value

    def __str__(self) -> str:
        return f"{self.column} ({self.period})" if self.period else self.column


def _iso_day(moment: date | None) -> str:
    return moment.isoformat()[:10] if moment else ""
