"""Matches a recording's lines with the items that were cut from it before."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from deadpan.apps.corpus.ingest.cuts import Cut
from deadpan.apps.corpus.items import Item
from deadpan.apps.scan.speakers import is_numbered
from deadpan.io.media.cues import Line
from deadpan.io.prose import ends_sentence
from deadpan.sample import Turn


def as_stored(lines: Iterable[Line], items: list[Item]) -> list[Line]:
    """A new guess at the voices neither cuts nor joins stored items, which may have labels."""
    items = sorted(items, key=lambda item: item.start or 0)
    return [part for line in _uncut(lines, items) for part in _parted(line, items)]


def _parted(line: Line, items: list[Item]) -> Iterator[Line]:
    for item in items if line.by_voice else ():
        before, own, after = line.text.partition(item.text or "\n")
        for time, said, rest in ((item.start, before, own + after), (item.stop, own, after)):
            if (
                own
                and rest
                and time
                and line.start < time < line.end
                and ends_sentence(said.strip())
            ):
                yield replace(line, end=time, text=said.strip())
                line = replace(line, start=time, text=rest.strip())
    yield line


def _uncut(lines: Iterable[Line], items: list[Item]) -> list[Line]:
    whole: list[Line] = []
    for line in lines:
        if whole and line.by_voice and whole[-1].end == line.start:
            text = f"{whole[-1].text} {line.text}"
            around = (item for item in items if (item.start or 0) < line.start < (item.stop or 0))
            if any(text in (item.text or "") for item in around):
                line = replace(whole.pop(), end=line.end, text=text)
        whole.append(line)
    return whole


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


def same_words(cut: Cut, item: Item) -> bool:
    pairs = zip(item.context[::-1], cut.context[::-1], strict=False)
    return cut.text == item.text and all(old.text == new.text for old, new in pairs)


def _best_known(new: str | None, old: str | None) -> str | None:
    """A name beats a numbered voice, and that beats no speaker. Of two alike, the new one wins."""
    return max(new, old, key=lambda speaker: (speaker is not None, not is_numbered(speaker)))


def mended(
    cut: Cut, item: Item, corrected: Collection[Turn], matched: Collection[tuple[Turn, Turn]]
) -> Cut | None:
    """What should replace `item`, if its words differ. Annotators' `corrected` lines stay.

    `matched` has the old and the new line of every item that has a cut.
    """

    def merged(old: Turn, new: Turn) -> Turn:
        if old in corrected:
            return old
        is_same_line = old.text == new.text or (old, new) in matched
        return Turn(new.text, _best_known(new.speaker, old.speaker)) if is_same_line else new

    pairs = list(zip(item.context[::-1], cut.context[::-1], strict=False))
    turns, line = [merged(*pair) for pair in pairs], merged(line_of(item), line_of(cut))
    if line == line_of(item) and turns == [old for old, _ in pairs]:
        return None
    context = (*cut.context[: len(cut.context) - len(turns)], *turns[::-1])
    return replace(cut, text=line.text, speaker=line.speaker, context=context)
