"""JSON from outside, within the limit on nesting."""

import json
import re
from itertools import accumulate
from typing import Any

from deadpan.limits import JSON_DEPTH

# NaN and Infinity are how pandas and Python write a missing number.
DECODER = json.JSONDecoder(strict=False, parse_constant=lambda name: None)
_STRING = re.compile(r'"(?:[^"\\]++|\\.?)*+"?', re.DOTALL)
_BRACKET = re.compile(r"[][{}]")


def check_depth(text: str, subject: str, outer_levels: int = 0) -> None:
    if text.count("[") + text.count("{") + outer_levels <= JSON_DEPTH.value:
        return
    steps = (1 if mark in "[{" else -1 for mark in _BRACKET.findall(_STRING.sub("", text)))
    JSON_DEPTH.check(max(accumulate(steps), default=0) + outer_levels, subject)


def parse_json(text: str, subject: str) -> Any:
    """Raises `LimitError` past the depth limit, and `ValueError` if `text` is not JSON."""
    check_depth(text, subject)
    return DECODER.decode(text)
