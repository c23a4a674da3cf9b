"""From the lines in a picture to its prose: in reading order, less a screenshot's furniture."""

import re
from collections.abc import Sequence

from deadpan.backends.ocr import Box

# Spaces are optional throughout, since small type often loses them.
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[a-z]*(?:y|ch|il|e|st|er)|t)?"
_UNIT = r"[smhdwy]|mo|yr|(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|month|year)s?"
_TIME = (
    rf"\d+ ?(?:{_UNIT})(?:\.? ?ago|\b)|\d+:\d\d(?: ?[ap]\.?m\b\.?)?|\d+[/.-]\d+[/.-]\d+"
    rf"|{_MONTH}\.? ?\d+|\d+ ?{_MONTH}\b|just now|yesterday at|today at"
)
_BUTTONS = (
    r"(?:re)?(?:tweet|post)s?|quotes?|likes?|views?|repl(?:y|ies)|comments?|shares?|bookmarks?"
    r"|follow(?:ing|ers)?|points?|upvotes?|votes?|awards?|edited|subscribe|report|delivered"
    r"|translate|twitter (?:for|web) ?\w+|show (?:more|this thread)|see more|lte|wi-?fi"
)
_ACCOUNT = r"@ ?\w+(?:\.\w+)*|\b[ur]/\w+"
_ADDRESS = r"(?:https?://)?(?:[\w-]+\.)+(?:com|net|org|co|ly|me)\b\S*"
_COUNTER = rf"\d[\d.,]*(?: ?[kmg]?(?:{_BUTTONS})?(?![a-z]))?|(?<![a-z])(?:{_BUTTONS})(?![a-z])"
_FURNITURE = re.compile(rf"{_ADDRESS}|{_ACCOUNT}|{_TIME}|{_COUNTER}", re.IGNORECASE)
_LETTERS = re.compile(r"[^\W\d_]{2}")
_REPLYING = re.compile(r"replying to ?@|posted by ?u/", re.IGNORECASE)
# An author's name, and then their handle or the post's age.
_BYLINE = re.compile(rf"(?P<name>.{{0,40}}?)(?:(?:{_ACCOUNT})|[·•] ?(?={_TIME}))(?P<rest>.*)", re.I)
_UNDER_A_NAME = re.compile(rf"{_ACCOUNT}|{_TIME}", re.IGNORECASE)
_LONGEST_NAME = 4  # words


def prose_of(lines: Sequence[Box]) -> str:
    rows = [row for block in _blocks(_rows(lines)) for row in block]
    bare = [_is_furniture(row.text) for row in rows]
    kept = [
        row.text
        for place, row in enumerate(rows)
        if not bare[place] and not _heads_a_post(rows[place : place + 2], bare[place + 1 :])
    ]
    return " ".join(kept)


def _is_furniture(text: str) -> bool:
    if _REPLYING.match(text) or not _LETTERS.search(_FURNITURE.sub(" ", text)):
        return True
    byline = _BYLINE.fullmatch(text)
    if byline is None or _LETTERS.search(_FURNITURE.sub(" ", byline["rest"])):
        return False
    return bool(_UNDER_A_NAME.search(text, byline.end("name") + 1))


def _heads_a_post(rows: Sequence[Box], bare_below: Sequence[bool]) -> bool:
    """Whether the first of `rows` is an author's name: a post follows, and so does a handle."""
    if all(bare_below):
        return False
    text = rows[0].text
    if (byline := _BYLINE.fullmatch(text)) and _is_furniture(byline["rest"]):
        return _is_name(byline["name"])
    below = rows[1]
    close = below.top - rows[0].bottom < _height(rows[0]) / 2
    is_short = len(text.split()) <= _LONGEST_NAME
    return is_short and close and bare_below[0] and bool(_UNDER_A_NAME.match(below.text))


def _is_name(text: str) -> bool:
    words = text.split()
    return len(words) <= _LONGEST_NAME and not any(word[0].islower() for word in words)


def _height(line: Box) -> float:
    return line.bottom - line.top


def _rows(lines: Sequence[Box]) -> list[Box]:
    """Joins the pieces of one row of text, but not across the gap between two panels."""
    rows: list[Box] = []
    for line in sorted(lines, key=lambda line: line.left):
        for place, row in enumerate(rows):
            height = min(_height(row), _height(line))
            level = abs(row.top + row.bottom - line.top - line.bottom) < 0.8 * height
            alike = max(_height(row), _height(line)) < 1.6 * height
            if level and alike and line.left - row.right < height:
                text, right = f"{row.text} {line.text}", max(row.right, line.right)
                rows[place] = row._replace(text=text, right=right)
                break
        else:
            rows.append(line)
    return sorted(rows, key=lambda row: row.top)


def _blocks(rows: Sequence[Box]) -> list[list[Box]]:
    """Paragraphs, from the top; those that start level with each other, from the left."""
    blocks: list[list[Box]] = []
    for row in rows:
        above = (
            block
            for block in blocks
            if row.top - block[-1].bottom < _height(row)
            and min(row.right, block[-1].right) > max(row.left, block[-1].left)
        )
        if found := next(above, None):
            found.append(row)
        else:
            blocks.append([row])
    bands: list[list[list[Box]]] = []
    for block in blocks:
        if bands and block[0].top < bands[-1][0][0].bottom - _height(block[0]) / 2:
            bands[-1].append(block)
        else:
            bands.append([block])
    return [block for band in bands for block in sorted(band, key=lambda block: block[0].left)]
