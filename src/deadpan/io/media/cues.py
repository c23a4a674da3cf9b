"""From the cues of a subtitle file to lines of dialogue: words only, one speaker a line."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from deadpan.io.prose import ends_sentence


@dataclass(frozen=True)
class Line:
    """Something said in a recording. Times are in seconds."""

    start: float
    end: float
    text: str
    speaker: str | None = None
    opens_turn: bool = field(default=False, compare=False, repr=False)  # as a dash says


_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
# Only the tags of subtitle formats are markup: "a <b and c> d" would be text.
_MARKUP = re.compile(
    r"</?(?:[ibusc]|em|strong|ruby|rt)(?:\.[^<>\s]*)?>|</?(?:font|span|lang)\b[^<>]*>|</v>"
    r"|\{(?:\\|[a-z]:|/?[ibu](?=\}))[^{}]*\}|[\u200b\u200e\u200f\u202a-\u202e\ufeff]",
    re.IGNORECASE,
)
_VOICE = re.compile(r"<v(?:\.[^<>\s]*)?\s([^<>]*)>")
_SOUND = re.compile(
    r"\[[^\[\]]*\]|\([^()]*\)|[♪♫][^♪♫]*(?:[♪♫]|\Z)|^(?:\*[^*\n]*\*|#[^#\n]*#)$", re.MULTILINE
)
_NEW_TURN = re.compile(r"(?:[-‐–—](?![-\d])|>>+)\s*")
_TURN_WITHIN_ROW = re.compile(r"(?<=[.?!\])])\s-(?=\s?[A-Z])")
_NAME = r"[^\W\d_][\w.'’#-]{0,24}(?: [\w.'’#&-]{1,24}){0,2}"
_PREFIX = re.compile(rf"\[?({_NAME})\]?(?: ?[(\[][^()\[\]]*[)\]])? ?:(?!\d|/)\s*")
# From this share of cues on, "Word:" is how the file names its speakers.
_NAMING_SHARE = 0.2
# A meeting's transcript opens nearly every cue with whatever its members called themselves.
_ANY_PREFIX, _MEETING_SHARE = re.compile(r"([^:?!\[\]\n]{1,60}): +"), 0.8
_TRAILING_OFF = ("...", "…")
_LONGEST_PAUSE, _LONGEST_OVERLAP, _LONGEST_SENTENCE = 1.0, 0.25, 15  # seconds


def spoken_lines(cues: Iterable[Line]) -> list[Line]:
    """Lines in order of time. Markup, speakers' names and sound cues leave the text.

    A cue with two speakers becomes two lines. Overlapping cues merge only if they say the same.
    """
    ordered = sorted(cues, key=lambda cue: cue.start)
    plain = list(_unrolled(replace(cue, text=_without_markup(cue.text)) for cue in ordered))
    named = _named_as_in_a_meeting(plain)
    names = _speaker_names(plain)  # a second speaker may begin within a cue
    lines: list[Line] = []
    for line in sorted((turn for cue in named for turn in _turns(cue, names)), key=_start):
        last = lines[-1] if lines else None
        if (
            last
            and line.start < last.end
            and (line.text, line.speaker) == (last.text, last.speaker)
        ):
            lines[-1] = replace(last, end=max(last.end, line.end))
        else:
            lines.append(line)
    return lines


def whole_sentences(lines: Iterable[Line]) -> Iterator[Line]:
    """Join the pieces of a sentence, as captions and Whisper cut them."""
    held = None
    for line in lines:
        if held and _is_near(held, line) and runs_on(held, line):
            held = replace(held, end=max(held.end, line.end), text=f"{held.text} {line.text}")
            continue
        if held:
            yield held
        held = line
    if held:
        yield held


def runs_on(line: Line, following: Line) -> bool:
    """Whether `following` finishes the sentence of `line`, by their words and speakers."""
    if following.opens_turn or following.speaker not in (None, line.speaker):
        return False
    if line.text.endswith(_TRAILING_OFF):
        return following.text[:1].islower() or following.text.startswith(_TRAILING_OFF)
    return not ends_sentence(line.text)


def _is_near(line: Line, following: Line) -> bool:
    pause, length = following.start - line.end, following.end - line.start
    return -_LONGEST_OVERLAP <= pause < _LONGEST_PAUSE and length <= _LONGEST_SENTENCE


def _named_as_in_a_meeting(cues: list[Line]) -> list[Line]:
    found = [_ANY_PREFIX.match(cue.text) for cue in cues]
    names = [match[1] for match in found if match]
    if len(names) < _MEETING_SHARE * len(cues) or len(set(names)) == len(names):
        return cues
    return [
        replace(cue, text=cue.text[match.end() :], speaker=_SOUND.sub("", match[1]).strip())
        if match and not _NEW_TURN.match(cue.text)
        else cue
        for cue, match in zip(cues, found, strict=True)
    ]


def _start(line: Line) -> float:
    return line.start


def _without_markup(text: str) -> str:
    text = _MARKUP.sub("", _BREAK.sub("\n", text))
    rows = (" ".join(row.split()) for row in _VOICE.sub(r"\n\g<0>", text).splitlines())
    return "\n".join(filter(None, rows))


def _unrolled(cues: Iterable[Line]) -> Iterator[Line]:
    """Rolling captions open each cue with the last row of the one before. Keep each row once."""
    last_row, last_end = None, 0.0
    for cue in cues:
        rows = cue.text.split("\n")
        flashes = cue.end - cue.start < 0.05
        rolled = rows[0] == last_row and cue.start <= last_end and (len(rows) > 1 or flashes)
        yield replace(cue, text="\n".join(rows[1:])) if rolled else cue
        last_row, last_end = rows[-1], cue.end


def _speaker_names(cues: list[Line]) -> set[str]:
    """The prefixes that name a speaker: "HOUSE:" does, and a lone "Newsflash:" is dialogue."""
    rows = (row for cue in cues for row in _rows(cue.text))
    found = (_PREFIX.match(_after(_NEW_TURN, row)[1]) for row in rows)
    counts = Counter(match[1] for match in found if match)
    titled = {
        name: count
        for name, count in counts.items()
        if not any(word[0].islower() for word in name.split())
    }
    customary = sum(titled.values()) >= _NAMING_SHARE * len(cues)
    return {
        name
        for name, count in counts.items()
        if name.isupper() or (name in titled and (count > 1 or customary))
    }


def _rows(text: str) -> list[str]:
    return (_TURN_WITHIN_ROW.sub("\n-", text) if _NEW_TURN.match(text) else text).split("\n")


def _after(pattern: re.Pattern[str], row: str) -> tuple[re.Match[str] | None, str]:
    match = pattern.match(row)
    return match, row[match.end() :] if match else row


def _turns(cue: Line, names: set[str]) -> Iterator[Line]:
    turns: list[tuple[str | None, list[str]]] = [(cue.speaker, [])]
    for whole_row in _rows(cue.text):
        voice, row = _after(_VOICE, whole_row)
        dash, row = _after(_NEW_TURN, html.unescape(row).strip())
        prefix, rest = _after(_PREFIX, row)
        if prefix and prefix[1] in names:
            turns.append((prefix[1], [rest]))
        elif voice:
            turns.append((html.unescape(voice[1]).strip(), [row]))
        elif dash and turns[-1][1]:
            turns.append((None, [row]))
        else:
            turns[-1][1].append(row)
    said = [(who, " ".join(_SOUND.sub(" ", "\n".join(rows)).split())) for who, rows in turns]
    said = [(who, text) for who, text in said if text.strip("-‐–—:♪♫#*_ ")]
    # Speakers share the cue's time by the length of what they say.
    total, done = sum(len(text) for _, text in said), 0
    duration = max(cue.end - cue.start, 0)
    for speaker, text in said:
        opens_turn = done > 0 or bool(_NEW_TURN.match(cue.text))
        start = cue.start + duration * done / total
        done += len(text)
        end = cue.start + duration * done / total
        yield Line(round(start, 3), round(end, 3), text, speaker or None, opens_turn)
