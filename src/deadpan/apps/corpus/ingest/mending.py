"""Matches a recording's lines with the items that were cut from it before."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from deadpan.apps.corpus.ingest.cuts import Cut
from deadpan.apps.corpus.items import Item
from deadpan.sample import Turn


def earlier_items(cuts: Mapping[str, Cut], items: list[Item]) -> dict[str, Item]:
    """For each cut that has one, the item of much the same time. No item serves two cuts."""
    found: dict[str, Item] = {}
    free = {item.id: item for item in items}
    # Two people may speak at once, so equal words are paired first.
    for by_words in (True, False):
        for name, cut in cuts.items():
            alike = (item for item in free.values() if not by_words or item.text == cut.text)
            fitting = (item for item in alike if _same_time(cut, item))
            if name not in found and (item := next(fitting, None)):
                found[name] = free.pop(item.id)
    return found


def _same_time(cut: Cut, item: Item) -> bool:
    start, stop = item.start or 0, item.stop or 0
    shared = min(stop, cut.span.end) - max(start, cut.span.start)
    longer = max(stop - start, cut.span.end - cut.span.start)
    return 2 * shared > longer or start == cut.span.start


def line_of(said: Item | Cut) -> Turn:
    return Turn(said.text or "", said.speaker)


def mended(cut: Cut, item: Item, corrected: Collection[Turn]) -> Cut | None:
    """What should replace `item`, if its words differ. Annotators' `corrected` lines stay."""
    pairs = list(zip(item.context[::-1], cut.context[::-1], strict=False))
    kept = {new: old for old, new in pairs if old in corrected}
    line = line_of(item) if line_of(item) in corrected else line_of(cut)
    if line == line_of(item) and all(old == new or new in kept for old, new in pairs):
        return None
    context = tuple(kept.get(turn, turn) for turn in cut.context)
    return replace(cut, text=line.text, speaker=line.speaker, context=context)
