"""Which language a text is in, by Compact Language Detector 2. It stays quiet when in doubt."""

import re
import unicodedata
from functools import cache

import pycld2

from deadpan.errors import InputError
from deadpan.sample import Sample

ENGLISH = "en"

_READ = 600  # characters
_NOT_PROSE = re.compile(r"https?://\S+|www\.\S+|<\w+>|[@#]\w+|\b\w*\d\w*")
_LATIN_WORD = re.compile(r"[a-zß-ɏḀ-ỿ]{2,}")
_OTHER_LETTER = re.compile(r"[^\W\d_a-zª-ʯḀ-ỿ]")
# Fewer say too little. English needs fewer, since a wrong guess of it costs no verdict.
_FEWEST_WORDS, _FEWEST_ENGLISH_WORDS, _FEWEST_OTHER_LETTERS = 4, 3, 4
_SHORT = 6  # words; with fewer, a guess must stand when the library is told to expect English
_LEAST_SCORE, _MOST_ENGLISH = 280, 35  # the library's own score; a percentage of the text
# Slang and names are often taken for a small language, so any but these needs more evidence.
_WIDELY_POSTED = frozenset(
    {"ca", "cs", "da", "de", "es", "fi", "fr", "hr", "hu", "id", "it", "ms", "nl", "no", "pl"}
    | {"pt", "ro", "sk", "sv", "sw", "tl", "tr", "vi"}
)
_WORDS_FOR_A_SMALL_LANGUAGE, _SCORE_FOR_A_SMALL_LANGUAGE = 6, 600
_LARGER_NEIGHBOURS = {"ms": "id", "jw": "id", "su": "id", "gl": "pt", "nn": "no"}
_CODES = {"sco": ENGLISH, "iw": "he", "jw": "jv", "in": "id", "nb": "no", "fil": "tl"}


def language_of(text: str) -> str | None:
    """An ISO 639-1 code, or None where the text is too short to tell."""
    prose = text[:_READ] if text.isascii() else _plain_letters(text[:_READ])
    prose = _NOT_PROSE.sub(" ", prose).lower()
    words = len(set(_LATIN_WORD.findall(prose)))
    others = set() if prose.isascii() else set(_OTHER_LETTER.findall(prose))
    if len(others) >= _FEWEST_OTHER_LETTERS and len(_OTHER_LETTER.findall(prose)) > 2 * words:
        code, _, _ = _detect(_LATIN_WORD.sub(" ", prose))
        return parse_language(code)
    if words < _FEWEST_ENGLISH_WORDS:
        return None
    code, score, english = _detect(prose)
    if code in _LARGER_NEIGHBOURS:
        code, score, english = _detect(prose, _LARGER_NEIGHBOURS[code])
    if english > _MOST_ENGLISH:
        return ENGLISH
    if code != ENGLISH and words < _SHORT and _detect(prose, ENGLISH)[0] == ENGLISH:
        return None
    if code in _WIDELY_POSTED:
        sure = words >= _FEWEST_WORDS and score >= _LEAST_SCORE
    else:
        sure = words >= _WORDS_FOR_A_SMALL_LANGUAGE and score >= _SCORE_FOR_A_SMALL_LANGUAGE
    return parse_language(code) if sure else None


def given_language(sample: Sample) -> str | None:
    return parse_language(sample.language) if sample.language else None


def _plain_letters(text: str) -> str:
    """Styled letters as plain ones, and nothing that the library would refuse."""
    return "".join(c if c.isprintable() else " " for c in unicodedata.normalize("NFKC", text))


def _detect(prose: str, hint: str | None = None) -> tuple[str, float, int]:
    """The likeliest language's code and score, and how much of the text is English."""
    try:
        found = pycld2.detect(prose, isPlainText=True, bestEffort=True, hintLanguage=hint)[2]
    except pycld2.error:  # a control character
        found = pycld2.detect(_plain_letters(prose), isPlainText=True, bestEffort=True)[2]
    english = sum(share for _, code, share, _ in found if code in (ENGLISH, "sco"))
    return found[0][1], found[0][3], english


def language_code(name: str | None) -> str | None:
    """The code for a language that the user typed, which unlike a table's cell must be one."""
    code = parse_language(name) if name else None
    if name is not None and not code:
        raise InputError(f"`language` takes an ISO 639-1 code, such as en or pt, not {name[:60]!r}")
    return code


@cache
def parse_language(name: str) -> str | None:
    """The ISO 639-1 code for `pt-BR`, `PT` or `Portuguese`. None for the rest, such as `und`."""
    word = re.split("[-_ ]", name.strip().lower())[0]
    known = {title.lower(): code for title, code in pycld2.LANGUAGES} | _CODES
    code = _CODES.get(known.get(word, word), known.get(word, word)).partition("-")[0]
    return code if len(code) == 2 and code in {*known.values()} - {"un", "xx"} else None
