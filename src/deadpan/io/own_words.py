"""Reduces a cell to the words that its writer wrote."""

import re

from deadpan.sample import Sample, Turn

_TERMINAL_CODE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b[()][0-9A-Z]"
)
_POINTER = re.compile(
    r"(?:https?://|www\.)\S+|(?:@|/?\b[ur]/)[\w.-]+[:,]?|^RT\b|<(?:url|user)>", re.I
)
_STAND_IN = re.compile(
    r"\s*[\[<(]\s*(?:deleted|removed|unavailable|\w+ omitted)(?: by \w+)?\s*[\]>)]\s*", re.I
)


def own_words(text: str) -> str:
    return _TERMINAL_CODE.sub("", text)


def with_own_words(sample: Sample) -> Sample:
    text = sample.text and own_words(sample.text)
    context = tuple(Turn(own_words(turn.text), turn.speaker) for turn in sample.context)
    unchanged = text == sample.text and context == sample.context
    return sample if unchanged else sample.replace(text=text, context=context)


def has_no_words(text: str) -> bool:
    """Whether it is only links and handles, or what a site leaves in place of a post."""
    return bool(text.strip()) and (
        bool(_STAND_IN.fullmatch(text)) or not _POINTER.sub("", text).strip()
    )
