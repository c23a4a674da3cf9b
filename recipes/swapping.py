"""Puts one group of people in place of another, so that naming a group says nothing.

In the forums, most posts that name a religion, a race or a party are sarcastic.
"""

import random
import re
from dataclasses import replace

from deadpan import Sample

_NOUNS = (
    "Muslim", "Christian", "Catholic", "Jew", "Hindu", "Sikh", "Buddhist", "Mormon", "atheist",
    "feminist", "liberal", "conservative", "socialist", "communist", "libertarian", "leftist",
    "Democrat", "Republican", "immigrant", "refugee", "foreigner", "Mexican", "American", "Arab",
    "Asian", "African", "Indian", "Russian", "Canadian", "German", "European", "lesbian", "vegan",
    "millennial", "pensioner", "teenager", "student", "farmer", "nurse", "teacher", "engineer",
    "neighbour", "cyclist", "gardener",
)  # fmt: skip
_QUALITIES = ("white", "black", "brown", "Asian", "gay", "straight", "trans", "disabled", "poor")
_PEOPLE = {"person": "people", "man": "men", "woman": "women", "guy": "guys"}
# Each group as one and as many.
_GROUPS = [
    *((noun, f"{noun}s") for noun in _NOUNS),
    *((f"{q} {one}", f"{q} {many}") for q in _QUALITIES for one, many in _PEOPLE.items()),
    ("man", "men"),
    ("woman", "women"),
]
_BY_NAME = {name.lower(): group for group in _GROUPS for name in group}
_ONE, _MANY = ("|".join(names) for names in zip(*_GROUPS, strict=True))
_NAMED = re.compile(rf"\b(?:(an?) ({_ONE})|({_MANY}))\b", re.IGNORECASE)


def swap_groups(sample: Sample, draw: random.Random) -> Sample:
    """A group that is named twice becomes the same group both times, in the context too."""
    others: dict[tuple[str, str], tuple[str, str]] = {}

    def other(found: re.Match) -> str:
        group = _BY_NAME[(found[2] or found[3]).lower()]
        one, many = others.setdefault(group, draw.choice(_GROUPS))
        name = f"a{'n' * (one[0].lower() in 'aeiou')} {one}" if found[1] else many
        return name[0].upper() + name[1:] if found.start() == 0 else name

    if not sample.text:
        return sample
    context = [replace(turn, text=_NAMED.sub(other, turn.text)) for turn in sample.context]
    return sample.replace(text=_NAMED.sub(other, sample.text), context=context)
