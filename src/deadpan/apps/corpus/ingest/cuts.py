"""Decide where to cut a recording, from its lines and its laughs."""

from bisect import bisect_right
from dataclasses import dataclass, replace

from deadpan.apps.corpus.ingest.laughter import Laugh
from deadpan.apps.corpus.items import LONGEST_CONTEXT_SECONDS
from deadpan.io.media.cues import Line, runs_on
from deadpan.sample import Turn

# All in seconds.
_SHORTEST_LINE = 0.3
_SNAP = 0.3  # a subtitle's time is believed when a laugh overlaps it by no more than this
_LAUGH_DELAY = 2.0  # how long after a line its laugh may begin
_SPEECH_AFTER_LAUGH = 1.0  # a line that goes on this long after a laugh was only interrupted
_PAUSE_IN_UTTERANCE = 2.0
_LONGEST_UTTERANCE = 20.0
_PAUSE_IN_SCENE = 10.0


@dataclass(frozen=True, order=True)
class Span:
    start: float
    end: float


@dataclass(frozen=True)
class Cut:
    span: Span
    text: str
    speaker: str | None
    context: tuple[Turn, ...]
    context_span: Span | None


@dataclass(frozen=True)
class CutOptions:
    every_line: bool = False
    keep_laughter: bool = False
    context_turns: int = 4


@dataclass(frozen=True)
class _Utterance:
    line: Line
    laugh: Laugh | None  # the one that answers it


def plan_cuts(lines: list[Line], laughs: list[Laugh], options: CutOptions) -> list[Cut]:
    """A cut for each utterance that draws a laugh, or for every one, in order of time."""
    lines = sorted(lines, key=lambda line: line.start)
    utterances = _join(_without_laughter(lines, laughs))
    cuts = []
    for index, utterance in enumerate(utterances):
        line, laugh = utterance.line, utterance.laugh
        if laugh is None and not options.every_line:
            continue
        end = max(line.end, laugh.end) if laugh and options.keep_laughter else line.end
        earlier = utterances[max(index - options.context_turns, 0) : index]
        before = _same_scene([each.line for each in earlier], line)
        context_span = Span(before[0].start, min(before[-1].end, line.start)) if before else None
        if context_span and context_span.end - context_span.start < _SHORTEST_LINE:
            context_span = None
        context = tuple(Turn(turn.text, turn.speaker) for turn in before)
        cuts.append(Cut(Span(line.start, end), line.text, line.speaker, context, context_span))
    return cuts


def _without_laughter(lines: list[Line], laughs: list[Laugh]) -> list[_Utterance]:
    """Give each laugh to the line before it, and trim subtitles that linger over a laugh."""
    spoken = [_Utterance(line, None) for line in lines]
    starts = [line.start for line in lines]
    for laugh in laughs:
        index = bisect_right(starts, laugh.start - _SHORTEST_LINE) - 1
        if index >= 0 and _answers(laugh, lines[index]):
            line, first = spoken[index].line, spoken[index].laugh or laugh
            if line.end > first.start + _SNAP:
                line = replace(line, end=first.start)
            spoken[index] = _Utterance(line, Laugh(first.start, laugh.end))
        if index + 1 < len(lines):
            line, start = spoken[index + 1].line, laugh.end - _SNAP
            if line.start < start < line.end - _SPEECH_AFTER_LAUGH:
                spoken[index + 1] = _Utterance(replace(line, start=start), None)
    return spoken


def _answers(laugh: Laugh, line: Line) -> bool:
    return laugh.start - _LAUGH_DELAY <= line.end <= laugh.end + _SPEECH_AFTER_LAUGH


def _join(spoken: list[_Utterance]) -> list[_Utterance]:
    joined: list[_Utterance] = []
    for each in spoken:
        if joined and joined[-1].laugh is None and _goes_on(joined[-1].line, each.line):
            first, line = joined.pop().line, each.line
            text = f"{first.text} {line.text}"
            whole = Line(first.start, line.end, text, first.speaker or line.speaker)
            each = _Utterance(whole, each.laugh)
        joined.append(each)
    return joined


def _goes_on(first: Line, second: Line) -> bool:
    """Whether one speaker says both. Unless the subtitles name the second, the sentence tells."""
    if second.start - first.end > _PAUSE_IN_UTTERANCE:
        return False
    if second.end - first.start > _LONGEST_UTTERANCE:
        return False
    if second.speaker and not second.by_voice:
        return second.speaker.casefold() == (first.speaker or "").casefold()
    return runs_on(first, second)


def _same_scene(earlier: list[Line], line: Line) -> list[Line]:
    """The last of the `earlier` lines, back to a long pause or the length of a context."""
    kept = [line]
    for turn in reversed(earlier):
        too_long = len(kept) > 1 and line.start - turn.start > LONGEST_CONTEXT_SECONDS
        if too_long or kept[0].start - turn.end > _PAUSE_IN_SCENE:
            break
        kept.insert(0, turn)
    return kept[:-1]
