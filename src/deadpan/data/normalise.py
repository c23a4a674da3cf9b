"""One form for raw text and for MMSD's tokenised text.

A detector records the version that it was trained with. Its meaning is therefore frozen: a change
of behaviour is a new version beside the old.
"""

import html
import random
import re
import unicodedata
import zlib
from collections.abc import Callable
from functools import lru_cache, partial

_URL = re.compile(r"(?:https?://|www\.|pic\.twitter\.com/)\S+|<url>", re.IGNORECASE)
_MENTION = re.compile(r"(?<![\w@])@\w+|<user>")
_ADDRESSEES = re.compile(r"^(?:(?:@\w+|<user>) )+")
_MMSD_EMOJI = re.compile(r"\bemoji_\d+\b")
_MMSD_NUMBERS = (*range(1, 31), *range(1, 11), *range(1, 6), 40, 50, 100, *(2016, 2017, 2018) * 2)
_NUMBER = re.compile(r"<num>|(?<![\w.,])\d+(?:[.,]\d+)*(?!\w)")
_CLITIC = re.compile(r"(?<=\w) ?' ?(s|t|m|d|re|ve|ll|all)\b")
_LONG_RUN = re.compile(r"(\D)\1{3,}")
_TOKEN = re.compile(r"\w+(?:['-]\w+)*|\.{2,}|[:;]-?[)(/]|[:;]-?[dp]\b|\S")
_CASED_CLITIC = re.compile(r"(?<=\w) ?' ?(s|t|m|d|re|ve|ll|all)\b", re.IGNORECASE)
_SPLIT_NEGATION = re.compile(r"(?<=\w) (n't)\b", re.IGNORECASE)
_CASED_TOKEN = re.compile(r"\w+(?:['-]\w+)*|[:;]-?[)(/]|[:;]-?[dDpP]\b|\S")
_LITERAL_TOKEN = re.compile(
    r"(?<![\w/])[/\\][sS](?:arc(?:asm)?)?\b|</?3+\b"
    r"|(?<![\w.!?])[-+$£€]?\d+(?:[.,:/]\d+)*\w*(?:['-]\w+)*"
    r"|\w+(?:['-]\w+)*|[:;]-?[)(/]|[:;]-?[dDpP]\b|\S"
)
_MOCKING = re.compile(r"\b(?=[A-Z]?[a-z]{1,2}[A-Z]{1,2}(?:[a-z]{1,2}[A-Z]|[a-z]?\b))(?<!')")
_RAISED = re.compile(r"\b(?=[A-Z]{2,}(?![a-z]))(?<!')")
_INNER_CAPITAL = re.compile("[A-Z](?<=[A-Za-z].)")
_PLACEHOLDER = re.compile(r"\bURL\b")
_SHOUTED = re.compile(r"\b(?=[A-Z]{2,}(?![a-z])|(?:[A-Z]?[a-z]+[A-Z]+){2})(?<!')")
_CLOSING, _OPENING = frozenset(".,!?;:)]%/"), frozenset("#@([$/")
_QUOTES = str.maketrans("‘’ʼ`“”„–—", "''''\"\"\"--")
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
    r"\ud800-\udfff\U0001f3fb-\U0001f3ff]"
)


@lru_cache(maxsize=64)
def normalise(text: str, keep_emoji_codes: bool = False) -> str:
    """Lower-case tokens between single spaces; names and numbers made generic.

    Links, and the handles that open a reply, are dropped.
    Spacing is discarded whole, because in MMSD it marks where the label's hashtag was cut.
    """
    text = _INVISIBLE.sub("", html.unescape(text)).replace("´", "'")
    text = unicodedata.normalize("NFKC", text).translate(_QUOTES)
    text = " ".join(_URL.sub(" ", text).lower().split())
    text = _MENTION.sub(" @ user ", _ADDRESSEES.sub("", text))
    if not keep_emoji_codes:  # nobody published which emoji each stands for
        text = _MMSD_EMOJI.sub(" ", text)
    text = _NUMBER.sub(" 5 ", text)
    text = _CLITIC.sub(r"'\1", _LONG_RUN.sub(r"\1\1\1", text))
    return " ".join(_name_emoji(token) for token in _TOKEN.findall(text))


def _name_emoji(token: str) -> str:
    """Word-piece vocabularies have no emoji, but they do have the words of their names."""
    if len(token) == 1 and unicodedata.category(token) == "So":
        name = unicodedata.name(token, "").lower().replace("regional indicator symbol letter", "")
        return " ".join(name.split()) or token
    return token


def normalise_cased(text: str) -> str:
    """As `normalise`, but case stays, and the tokens are joined again as a person writes them.

    A tokenised text and its raw form come out the same, so spacing cannot tell a corpus or a label.
    """
    text = _INVISIBLE.sub("", html.unescape(text)).replace("´", "'")
    text = unicodedata.normalize("NFKC", text).translate(_QUOTES)
    text = " ".join(_PLACEHOLDER.sub(" ", _URL.sub(" ", text)).split())
    text = _MENTION.sub(" @user ", _ADDRESSEES.sub("", text))
    text = _NUMBER.sub(" 5 ", _MMSD_EMOJI.sub(" ", text))
    text = _SPLIT_NEGATION.sub(r"\1", _CASED_CLITIC.sub(r"'\1", text))
    return _LONG_RUN.sub(r"\1\1\1", _join(_CASED_TOKEN.findall(text)))


def _join(tokens: list[str]) -> str:
    pieces: list[str] = []
    previous, in_quotes = "", False
    for token in tokens:
        word = token if token.isascii() else _name_emoji(token)
        if word != token == previous:  # a row of one emoji says no more than the first
            continue
        closes = token in _CLOSING or (token == '"' and in_quotes)
        opened = previous in _OPENING or (previous == '"' and in_quotes)
        pieces.append(word if closes or opened or not pieces else f" {word}")
        previous, in_quotes = token, in_quotes != (token == '"')
    return "".join(pieces)


def normalise_marked(text: str) -> str:
    """For an encoder that ignores case: a mark stands before each SHOUTED or mOcKiNg word."""
    return _SHOUTED.sub("^", normalise_cased(text)).lower()


def without_pointers(text: str) -> str:
    """Less its links and addressees. It knows no language's spelling, and so suits them all."""
    text = _INVISIBLE.sub("", html.unescape(text)).replace("´", "'")
    text = unicodedata.normalize("NFKC", text).translate(_QUOTES)
    # Looking for a mark is far quicker than a search, and most posts lack these.
    if "/" in text or "<" in text or "ww." in text.lower():
        text = _URL.sub(" ", text)
    text = " ".join((_PLACEHOLDER.sub(" ", text) if "URL" in text else text).split())
    if "@" in text or "<" in text:
        text = " ".join(_MENTION.sub(" @user ", _ADDRESSEES.sub("", text)).split())
    return text


def normalise_literal(text: str) -> str:
    """As `normalise_cased`, but numbers stay as they are, and so do marks such as /s and <3."""
    text = without_pointers(text)
    text = _MMSD_EMOJI.sub(" ", text) if "emoji_" in text else text
    text = _with_mmsds_numbers(text) if "<num>" in text else text
    if " '" in text or "' " in text or " n'" in text.lower():
        text = _SPLIT_NEGATION.sub(r"\1", _CASED_CLITIC.sub(r"'\1", text))
    return _LONG_RUN.sub(r"\1\1\1", _join(_LITERAL_TOKEN.findall(text)))


def _with_mmsds_numbers(text: str) -> str:
    """Only sarcastic posts of MMSD2.0 have `<num>`, so each becomes a number as in the others."""
    draw = random.Random(zlib.crc32(text.encode(errors="replace")))
    return re.sub(
        "<num>", lambda _: str(_MMSD_NUMBERS[int(draw.random() * len(_MMSD_NUMBERS))]), text
    )


def normalise_literal_marked(text: str) -> str:
    """For an encoder that ignores case: ^ stands before a SHOUTED word, and ~ before a mOcKiNg."""
    text = normalise_literal(text)
    if _INNER_CAPITAL.search(text):
        text = _RAISED.sub("^", _MOCKING.sub("~", text))
    return text.lower()


def collapse_spacing(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", text).split())


NORMALISERS: dict[str, Callable[[str], str]] = {
    "v1": normalise,
    "v1-codes": partial(normalise, keep_emoji_codes=True),
    "v2": normalise_cased,
    "v2-marked": normalise_marked,
    "v3": normalise_literal,
    "v3-marked": normalise_literal_marked,
    "any-language": without_pointers,
    "spacing": collapse_spacing,
}
