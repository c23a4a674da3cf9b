"""What comes out of a detector."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from deadpan.outputs import CLASSES

_ALWAYS_SHOWN = ("sarcastic", "probability", "modalities")


@dataclass(frozen=True)
class Prediction:
    """A verdict.

    Attributes:
        sarcastic: Whether `probability` reaches the detector's threshold.
        probability: That of sarcasm, at the detector's base rate.
        modalities: The inputs that were used.
        truncated: Whether the end of the text was left unread.
        tags: What the tagger saw in the picture.
        transcript: What was heard, when no text was given.
        warnings: Reasons to doubt the verdict.
        passage: The part of a long text that decided.
        picture_text: The words in the picture that were judged, read or given.
        log_odds: Those of `probability`; they still differ where it rounds to 0 or 1.
        sentiment: What the writer really feels: "negative", "neutral" or "positive". It is None
            where the detector has no such output, or there are no words.
        sentiment_score: The probability of positive less that of negative.
        own_words: The words that were judged, where they are not the whole text.
        language: The text's ISO 639-1 code, or None where it is too short to tell.
        overruled: Where a person's label took the detector's place, the probability that it gave.
        reason: None, but in a `NoVerdict`.
    """

    sarcastic: bool
    probability: float
    modalities: tuple[str, ...]
    truncated: bool = False
    tags: tuple[str, ...] = ()
    transcript: str | None = None
    warnings: tuple[str, ...] = ()
    passage: str | None = None
    picture_text: str | None = None
    log_odds: float = field(default=math.nan, compare=False, repr=False)
    sentiment: str | None = None
    sentiment_score: float | None = None
    own_words: str | None = None
    language: str | None = None
    overruled: float | None = None
    reason: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The JSON form: the verdict, and the other fields where they say something."""
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in vars(self).items()
            if name in _ALWAYS_SHOWN or (name != "log_odds" and (value or isinstance(value, float)))
        }


@dataclass(frozen=True)
class NoVerdict(Prediction):
    """What `predict` gives where there is no basis for one: `sarcastic` and `probability` are None.

    Attributes:
        reason: "unsupported_language" if no detector at hand serves the text's language, or
            "detector_unavailable" if the one that does could not be loaded.
    """

    sarcastic: None = None  # type: ignore[assignment]
    probability: None = None  # type: ignore[assignment]
    modalities: tuple[str, ...] = ()


def fields_of_heads(logits: Mapping[str, Sequence[float]]) -> dict[str, Any]:
    """For each head, its likeliest class, and as its score the last class less the first."""
    found: dict[str, Any] = {}
    for name, values in logits.items():
        if not math.isnan(top := max(values)):
            odds = [math.exp(value - top) for value in values]
            found[name] = CLASSES[name][odds.index(1)]
            found[f"{name}_score"] = (odds[-1] - odds[0]) / sum(odds)
    return found
