"""Pairs what happened in one text with the reaction of another, for the teacher to grade.

A small detector learns that "Great job" is sarcastic only after bad news if it meets the phrase
after many kinds of news. The corpora and the twins are too few for that.
"""

import random
from collections import Counter
from collections.abc import Iterable, Sequence

from deadpan import Sample
from recipes.corpora import PRAISING, SENTENCE_END

KINDS = ("customers", "numbers", "everyday", "plain")  # of twins; these need no context
_PAIRS = 30_000
_EVENT_WORDS, _REACTION_WORDS = range(6, 30), range(1, 7)
_WRITTEN_EVENTS, _REACTION_FIRST = 0.5, 0.3  # shares of the pairs


def crossed(written: Sequence[Sample], told: Sequence[Sample]) -> list[str]:
    """`written` are twins, and `told` are real posts about what happened to their writers."""
    draw = random.Random(0)
    reactions = _reactions(written)
    of_twins = _sentences((s for s in written if not s.label), _EVENT_WORDS)
    of_twins += _sentences((s for s in written if SENTENCE_END.search(s.text)), _EVENT_WORDS)
    of_posts, texts = _sentences(told, _EVENT_WORDS), {}
    for _ in range(min(_PAIRS, len(reactions) * len(of_posts))):
        event = draw.choice(of_twins if draw.random() < _WRITTEN_EVENTS else of_posts)
        pair = [event, draw.choice(reactions)]
        first, second = reversed(pair) if draw.random() < _REACTION_FIRST else pair
        texts[f"{first}{'.' * first[-1].isalnum()} {second}"] = None
    return list(texts)


def _reactions(written: Sequence[Sample]) -> list[str]:
    """Short sentences that fit many events, since they praise or recur."""
    short = _sentences((s for s in written if SENTENCE_END.search(s.text)), _REACTION_WORDS)
    forms = Counter(each.lower().strip(".!?") for each in short)
    return [s for s in short if PRAISING.search(s) or forms[s.lower().strip(".!?")] > 1]


def _sentences(rows: Iterable[Sample], words: range) -> list[str]:
    split = (each for row in rows if not row.context for each in SENTENCE_END.split(row.text))
    return list(dict.fromkeys(each for each in split if len(each.split()) in words))
