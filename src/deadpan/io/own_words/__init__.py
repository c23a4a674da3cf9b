"""Reduces a text to the words that its writer wrote. An ordinary post is returned as it is."""

import re

from deadpan.errors import NothingToJudgeError
from deadpan.sample import Sample, Turn

# All that is ever taken out has one of these, or starts with the second.
_MAYBE_MARKED = re.compile(r"[<>&\[`{\n\r\x1b\x9b_*~\\]|--")
_MAYBE_PREFIXED = re.compile(r"\(?\d{1,4}[:./-]|SPEAKER|Speaker|##")
_POINTER = re.compile(
    r"(?:https?://|www\.)\S+|(?:@|/?\b[ur]/)[\w.-]+[:,]?|^RT\b|<(?:url|user)>", re.I
)
_STAND_IN = re.compile(
    r"\s*[\[<(]\s*(?:deleted|removed|unavailable|\w+ omitted)(?: by \w+)?\s*[\]>)]\s*", re.I
)


def own_words(text: str) -> str:
    """Without markup, code, quotations, a signature, or a time and name in front."""
    if not _MAYBE_MARKED.search(text) and not _MAYBE_PREFIXED.match(text):
        return text
    from deadpan.io.own_words import markup, prefixes, replies  # their patterns are slow to build

    given = text.replace("\r\n", "\n")
    words = prefixes.without_prefix(markup.as_plain_text(given))
    words = markup.without_inline_marks(replies.latest_reply(words))
    return text if words == given else words.strip()


def with_own_words(sample: Sample) -> Sample:
    """Raises NothingToJudgeError if that leaves nothing of it."""
    text = sample.text and own_words(sample.text)
    if text is sample.text and not sample.context:
        return sample
    if sample.text and not text and {*sample.modalities} <= {"text", "context", "speaker"}:
        raise NothingToJudgeError("nothing to judge: it is all quotation, code or markup")
    turns = [(own_words(turn.text), turn) for turn in sample.context]
    context = tuple(Turn(words, turn.speaker) for words, turn in turns if words or not turn.text)
    unchanged = text == sample.text and context == sample.context
    return sample if unchanged else sample.replace(text=text, context=context)


def is_stand_in(text: str) -> bool:
    """Whether it is what a site leaves in place of a post, such as [deleted]."""
    return bool(_STAND_IN.fullmatch(text))


def has_no_words(text: str) -> bool:
    """Whether it is only links and handles, or a stand-in."""
    return bool(text.strip()) and (is_stand_in(text) or not _POINTER.sub("", text).strip())
