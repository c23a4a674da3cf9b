"""A guess at whom each line is said to: a name that it calls, else the turn that it answers."""

import re
from collections.abc import Iterator, Mapping, Sequence

from deadpan.apps.scan.speakers import is_numbered
from deadpan.io.media.cues import Line

_PAUSE_IN_SCENE = 10  # seconds
_NAME = r"(?:(?:Dr|Mrs?|Ms|Prof)\.? |(?:Doctor|Professor|Miss) )?(?P<name>[^\W\d_][\w-]+)"
_GREETING = r"\b(?i:hey|hi|hello|bye|thanks|thank you|sorry|good (?:morning|night))"
_CALL_WITHIN = re.compile(rf"(?:(?P<before>[\w'’]+),|{_GREETING}) {_NAME}(?=[,.?!…]|$)")
_CALL_AT_START = re.compile(rf"(?:^|[.?!…] ){_NAME}(?=[,?!])")
_NO_NAMES = """
    god gosh jesus christ lord ok okay tv monday tuesday wednesday thursday friday saturday sunday
    dr mr mrs ms prof
"""
_MID_SENTENCE = re.compile(r"[\w,] $")


def addressees(lines: Sequence[Line]) -> list[str | None]:
    """None for a line that calls nobody and opens a scene."""
    known = _known_names(lines)
    found: list[str | None] = []
    answered, last = None, None
    for line in lines:
        if last is None or line.start - last.end > _PAUSE_IN_SCENE:
            answered = None
        elif (last.speaker or "").casefold() != (line.speaker or "").casefold():
            answered = last.speaker
        others = (name for name in _called(line.text, known) if name != line.speaker)
        found.append(next(others, answered))
        last = line
    return found


def _known_names(lines: Sequence[Line]) -> dict[str, str]:
    """By a word in lower case, whom it calls. "Penny" calls PENNY, and "Lee" calls Ann Lee."""
    speakers = dict.fromkeys(s for line in lines if (s := line.speaker) and not is_numbered(s))
    known = {name.casefold(): name for line in lines for name in _plain_calls(line.text)}
    owners: dict[str, list[str]] = {}
    for speaker in speakers:
        for word in speaker.casefold().split():
            owners.setdefault(word, []).append(speaker)
    return known | {word: each[0] for word, each in owners.items() if len(each) == 1}


def _plain_calls(text: str) -> Iterator[str]:
    """A capital shows a name only within a sentence: "Well, ..." opens one as "Ann, ..." does."""
    for call in _CALL_WITHIN.finditer(text):
        name = call["name"]
        if name[0].isupper() and not name.isupper() and name.lower() not in _NO_NAMES.split():
            yield name


def _called(text: str, known: Mapping[str, str]) -> Iterator[str]:
    within = (call for call in _CALL_WITHIN.finditer(text) if not _is_in_list(call))
    for call in sorted([*_CALL_AT_START.finditer(text), *within], key=lambda call: call.start()):
        if call["name"][0].isupper() and (name := known.get(call["name"].casefold())):
            yield name


def _is_in_list(call: re.Match[str]) -> bool:
    """As in "to Paris, France" or "with Ann, Bo, and Cy"."""
    before = call["before"] or ""
    named = before.istitle() and len(before) > 1 and before.lower() not in _NO_NAMES.split()
    return named and bool(_MID_SENTENCE.search(call.string[: call.start()]))
