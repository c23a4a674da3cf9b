"""The summary as one page."""

from typing import Any

from deadpan import pages
from deadpan.apps.summarise import sentences
from deadpan.apps.summarise.summary import Summary
from deadpan.apps.summarise.trend import axis_top, trend_of
from deadpan.errors import InputError
from deadpan.explain import explain
from deadpan.files import PathLike
from deadpan.io.prose import mended
from deadpan.predictor import Predictor
from deadpan.progress import track
from deadpan.replacing import write_output
from deadpan.sample import Sample

_MOST_COMPARED, _MOST_IN_DETAIL = 40, 12
_LONGEST_SHOWN = 2000  # characters


def write_report(summary: Summary, predictor: Predictor, path: PathLike) -> None:
    """`predictor` weighs the words, so it should be the one that scored the table."""
    everyone = sorted(summary.by(summary.plain), key=lambda group: -group.rows)
    compared = sorted(everyone[:_MOST_COMPARED], key=lambda group: -group.estimate.share)
    detailed = [group for group in compared if group in everyone[:_MOST_IN_DETAIL]]
    posts = [
        (
            group,
            [(quote, _weighed(predictor, quote.text)) for quote in quotes if quote.text.strip()],
        )
        for group in track(detailed, "Weighing words")
        for quotes in [summary.tally.examples[group.values]]
    ]
    page = pages.render(
        "summary.html",
        summary=summary,
        sentences=sentences,
        name=summary.scored.path.name,
        grouped_by=", ".join(map(str, summary.plain)),
        trend=trend_of(summary, detailed),
        compared=compared if summary.plain else [],
        groups=len(everyone),
        top=axis_top(compared),
        posts=posts,
    )
    write_output(path, page)


def _weighed(predictor: Predictor, text: str) -> list[tuple[str, Any]]:
    """Each word, with how strongly it speaks for sarcasm."""
    try:
        why = explain(predictor, Sample(text := mended(text)))
    except InputError:
        return [(text[:_LONGEST_SHOWN], 0)]
    if why.prediction.passage and len(text) > _LONGEST_SHOWN:
        return _weighed(predictor, f"… {why.prediction.passage} …")
    words = [(word.text, why.strength(max(word.weight, 0), 3)) for word in why.words]
    return words or [(text[:_LONGEST_SHOWN], 0)]
