"""Deals the rows of a review, and says how far it has come."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from deadpan.apps.corpus.labelling.rounds import State
from deadpan.apps.review.draws import most_telling
from deadpan.apps.review.scored import Scored, ScoredRow
from deadpan.apps.review.sheet import write_sheet
from deadpan.apps.review.store import RANDOM, Review, labels_in
from deadpan.data.labelled import CHOSEN
from deadpan.errors import InputError

ROUND = 100  # rows of each kind
_SPARE = 3  # times as many rows are drawn, since some repeat another's words


def deal(review: Review, scored: Scored, chosen: int | None, random: int | None) -> None:
    """Bring it to so many rows of each kind. With neither, a finished review gets another round."""
    if not scored.roles:
        raise InputError(
            f"{scored.table.name} has no text to show; name it with `columns` text=NAME"
        )
    known, counts = review.standings(), progress(review)
    is_due = not known or (chosen is None and random is None and not counts["waiting"])
    step = ROUND * is_due
    chosen = counts[CHOSEN] + step if chosen is None else chosen
    random = review.drawn + step if random is None else random

    draw = review.draw_in(scored, max(random, review.drawn))
    drawn = scored.at(draw)
    asked = known.keys() | labels_in(review.folder.absolute().parent).keys()
    taken = asked | set(map(scored.key, drawn.values()))
    picked: dict[str, ScoredRow] = {}
    if (wanted := chosen - counts[CHOSEN]) > 0:
        free = (
            row for row in scored if row.probability is not None and scored.key(row) not in taken
        )
        for row in most_telling(free, _SPARE * wanted):
            if len(picked) < wanted:
                picked.setdefault(scored.key(row), row)
    fresh = [drawn[place] for place in draw if scored.key(drawn[place]) not in asked]
    reached = [(row, RANDOM) for row in drawn.values() if scored.key(row) in known]
    review.add(scored, [*reached, *_shuffled_together(fresh, [*picked.values()])])
    review.remember_draw(scored, draw)
    if not review.standings():
        raise InputError(f"{scored.table.name} has no row to deal")


def _shuffled_together(
    drawn: list[ScoredRow], picked: list[ScoredRow]
) -> Iterator[tuple[ScoredRow, str]]:
    """Each kind in its own order and spread evenly, so that a person may stop at any point."""
    spread = [
        ((index + 0.5) / len(rows), row.place, row, why)
        for rows, why in ((drawn, RANDOM), (picked, CHOSEN))
        for index, row in enumerate(rows)
    ]
    return ((row, why) for _, _, row, why in sorted(spread))


def deal_into_sheet(review: Review, scored: Scored, output: Path) -> None:
    """Write every row that was dealt, in the order of the queue and with the labels so far."""
    places: dict[str, int] = {}
    known, labels = review.standings(), review.labels()
    for row in scored:
        if row.probability is not None and (key := scored.key(row)) in known:
            places.setdefault(key, row.place)
    given = {places[key]: label for key, label in labels.items() if key in places}
    write_sheet(scored, [places[key] for key in known if key in places], output, labels=given)
    review.watch(output, scored)


def progress(review: Review) -> dict[str, int]:
    """How many rows were dealt of each kind, and how many are labelled and waiting."""
    found = review.standings().values()
    kinds, states = Counter(each.item.source for each in found), Counter(e.state for e in found)
    return {
        RANDOM: kinds[RANDOM],
        CHOSEN: kinds[CHOSEN],
        "labelled": states[State.SETTLED],
        "sarcastic": sum(review.labels().values()),
        "waiting": states[State.UNLABELLED],
    }
