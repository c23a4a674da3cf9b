"""Lays out the charts of shares over time. Places are in hundredths, from the top left."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import groupby
from math import ceil
from typing import NamedTuple

from deadpan.apps.summarise.summary import Group, Summary

_STRAY_SHARE, _STRAY_GAP = 0.02, 10  # of the rows; periods
_MOST_TICKS, _LAST_TICK = 5, 88  # further right, its label would not fit


class Point(NamedTuple):
    group: Group
    step: int  # periods from the first
    x: float
    share: float
    low: float
    high: float


class Trend(NamedTuple):
    top: float  # the share at the top of every chart
    periods: list[str]  # those with rows, less the strays
    ticks: list[tuple[float, str]]
    width: float  # of one period
    charts: dict[str, list[list[Point]]]  # each in runs, which end where a period has no rows
    strays: int  # rows dated far from the rest, or not at all


def axis_top(groups: Sequence[Group]) -> float:
    """A whole tenth."""
    return max(ceil(10 * max(group.estimate.high for group in groups)), 1) / 10


def trend_of(summary: Summary, detailed: Sequence[Group]) -> Trend | None:
    """A chart for all rows, and one for each of the `detailed` groups, on the same axes."""
    if not (when := summary.when) or not (dated := [g for g in summary.by([when]) if g.values[0]]):
        return None

    def step(group: Group) -> int:
        day = date.fromisoformat(f"{group.values[-1]}-01"[:10])
        steps = {"day": day.toordinal(), "week": day.toordinal() // 7}
        return steps.get(when.period or "", 12 * day.year + day.month)

    overall = _without_strays(dated, list(map(step, dated)))
    periods, first, last = [g.values[0] for g in overall], step(overall[0]), step(overall[-1])
    own: dict[tuple[str, ...], list[Group]] = defaultdict(list)
    for group in summary.by([*summary.plain, when]) if summary.plain else ():
        own[group.values[:-1]] += [group] * (periods[0] <= group.values[-1] <= periods[-1])
    series = {"All rows": overall} | {
        f" {g.name}": own[g.values] for g in detailed if own[g.values]
    }
    top, width = (
        axis_top([g for groups in series.values() for g in groups]),
        100 / (last - first + 1),
    )

    def point(group: Group) -> Point:
        heights = (round(100 - 100 * value / top, 2) for value in group.estimate[:3])
        return Point(group, step(group), round((step(group) - first + 0.5) * width, 2), *heights)

    def runs(groups: list[Group]) -> list[list[Point]]:
        numbered = groupby(enumerate(map(point, groups)), lambda pair: pair[1].step - pair[0])
        return [[each for _, each in run] for _, run in numbered]

    ticks: list[tuple[float, str]] = []
    for each in map(point, overall):
        if not ticks or ticks[-1][0] + 100 / _MOST_TICKS <= each.x <= _LAST_TICK:
            ticks.append((each.x, each.group.values[0]))
    strays = summary.whole.rows - sum(group.rows for group in overall)
    return Trend(top, periods, ticks, width, {n: runs(g) for n, g in series.items()}, strays)


def _without_strays(groups: list[Group], steps: list[int]) -> list[Group]:
    """A few rows beyond a gap that is longer than all the rest are misdated, as 1970 is."""
    few = max(_STRAY_SHARE * sum(group.rows for group in groups), 1)
    for cut in sorted(range(1, len(steps)), key=lambda cut: steps[cut - 1] - steps[cut])[:1]:
        parts = [slice(cut), slice(cut, None)]
        rows = [sum(group.rows for group in groups[part]) for part in parts]
        large = parts[rows[1] > rows[0]]
        is_far = steps[cut] - steps[cut - 1] > max(steps[large][-1] - steps[large][0], _STRAY_GAP)
        if is_far and min(rows) <= few:
            return _without_strays(groups[large], steps[large])
    return groups
