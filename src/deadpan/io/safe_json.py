"""JSON from outside, within the limit on nesting."""

import json
import re
import sys
from itertools import accumulate
from typing import Any

from deadpan.limits import JSON_DEPTH


class _Decoder(json.JSONDecoder):
    def raw_decode(self, s: str, idx: int = 0) -> tuple[Any, int]:
        try:
            return super().raw_decode(s, idx)
        except json.JSONDecodeError:
            raise
        except ValueError:  # Python converts no integer of more than 4,300 digits
            return json.JSONDecoder(parse_int=_int_or_text, **_LENIENT).raw_decode(s, idx)


def _int_or_text(digits: str) -> int | str:
    return int(digits) if len(digits) <= sys.get_int_max_str_digits() else digits


# NaN and Infinity are how pandas and Python write a missing number.
_LENIENT: dict[str, Any] = {"strict": False, "parse_constant": lambda name: None}
DECODER = _Decoder(**_LENIENT)
_STRING = re.compile(r'"(?:[^"\\]++|\\.?)*+"?', re.DOTALL)
_BRACKET = re.compile(r"[][{}]")


def check_depth(text: str, subject: str, outer_levels: int = 0) -> None:
    most = text.count("[") + text.count("{") + outer_levels
    if most <= 2 or most <= JSON_DEPTH.value:  # a flat record needs no look at the limit
        return
    steps = (1 if mark in "[{" else -1 for mark in _BRACKET.findall(_STRING.sub("", text)))
    JSON_DEPTH.check(max(accumulate(steps), default=0) + outer_levels, subject)


def parse_json(text: str, subject: str) -> Any:
    """Raises `LimitError` past the depth limit, and `ValueError` if `text` is not JSON."""
    check_depth(text, subject)
    return DECODER.decode(text)
