"""The summary as one page: the trend, the groups compared, and their most sarcastic posts."""

from collections import defaultdict
from datetime import date
from math import ceil
from typing import Any

from deadpan import pages
from deadpan.apps.summarise.scored import Scored
from deadpan.apps.summarise.summary import Group, Summary
from deadpan.apps.summarise.tally import Key
from deadpan.errors import InputError
from deadpan.explain import explain
from deadpan.files import PathLike
from deadpan.io.prose import mended
from deadpan.io.text_column import last_name
from deadpan.predictor import Predictor
from deadpan.progress import track
from deadpan.replacing import write_output
from deadpan.sample import Sample

_MOST_COMPARED, _MOST_IN_DETAIL = 40, 12
_LONGEST_SHOWN = 2000  # characters
_DATE_NAMES = ("created_at", "created_utc", "date", "timestamp", "timestamp_ms", "published_at")


def date_key(scored: Scored) -> Key | None:
    """For a trend where none was asked for."""
    found = [name for name in scored.table.columns if last_name(name) in _DATE_NAMES]
    return Key(min(found, key=len), "week") if found else None


def write_report(summary: Summary, predictor: Predictor, path: PathLike) -> None:
    """`predictor` weighs the words, so it should be the one that scored the table."""
    keys = summary.tally.keys
    plain = [place for place, key in enumerate(keys) if not key.period]
    dated = next((place for place, key in enumerate(keys) if key.period), None)
    everyone = sorted(summary.by(plain), key=lambda group: -group.rows)
    compared = sorted(everyone[:_MOST_COMPARED], key=lambda group: -group.estimate.share)
    detailed = [group for group in compared if group in everyone[:_MOST_IN_DETAIL]]

    series: dict[str, list[Group]] = {}
    if dated is not None:
        series["All rows"] = summary.by([dated])
        periods = defaultdict(list)
        for group in summary.by([*plain, dated]) if plain else ():
            periods[group.values[:-1]].append(group)
        series |= {f" {group.name}": periods[group.values] for group in detailed if plain}
    series = {name: [g for g in groups if g.values[-1]] for name, groups in series.items()}

    examples = defaultdict(list)
    for row in summary.tally.examples.to_pylist():
        examples[tuple(row[str(place)] for place in plain)].append(row)
    posts = [
        (group, [_weighed(predictor, row) for row in examples[group.values] if row["text"].strip()])
        for group in track(detailed, "Weighing words")
    ]
    page = pages.render(
        "summary.html",
        summary=summary,
        name=summary.scored.table.path.name,
        grouped_by=", ".join(str(keys[place]) for place in plain),
        period=None if dated is None else keys[dated].period,
        trend=_trend(series),
        compared=compared if plain else [],
        left_out=len(everyone) - len(compared),
        top=_top(compared),
        posts=posts,
    )
    write_output(path, page)


def _top(groups: list[Group]) -> float:
    """The end of an axis: a whole tenth."""
    return max(ceil(10 * max(group.estimate.high for group in groups)), 1) / 10


def _trend(series: dict[str, list[Group]]) -> dict[str, Any] | None:
    """Charts on the same axes. Places are in hundredths, from the top left."""
    if not (overall := series.get("All rows")):
        return None
    top = _top([group for groups in series.values() for group in groups])

    def day(group: Group) -> int:
        return date.fromisoformat(f"{group.values[-1]}-01"[:10]).toordinal()

    first, last = day(overall[0]), day(overall[-1])

    def point(group: Group) -> dict[str, Any]:
        across = 2 + 96 * (day(group) - first) / (last - first) if last > first else 50
        share, low, high = (round(100 - 100 * value / top, 2) for value in group.estimate[:3])
        return {"group": group, "x": round(across, 2), "share": share, "low": low, "high": high}

    charts = {name: list(map(point, groups)) for name, groups in series.items() if groups}
    return {"top": top, "first": overall[0].name, "last": overall[-1].name, "charts": charts}


def _weighed(predictor: Predictor, row: dict[str, Any]) -> dict[str, Any]:
    text = mended(row["text"])
    try:
        why = explain(predictor, Sample(text))
        words = [(word.text, why.strength(max(word.weight, 0), 3)) for word in why.words]
    except InputError:
        why, words = None, []
    if why and why.prediction.passage and len(text) > _LONGEST_SHOWN:
        return _weighed(predictor, row | {"text": f"… {why.prediction.passage} …"})
    return {"probability": row["probability"], "words": words or [(text[:_LONGEST_SHOWN], 0)]}
