"""An explanation. Every weight and share is in log-odds, and is positive towards sarcasm."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from deadpan.prediction import Prediction


@dataclass(frozen=True)
class ModalityShare:
    """A modality's Shapley value, and the verdict that it gives alone, if it gives any."""

    modality: str
    share: float
    probability_alone: float | None = None
    sarcastic_alone: bool | None = None


@dataclass(frozen=True)
class Word:
    text: str
    weight: float


@dataclass(frozen=True)
class Region:
    """Edges are fractions of the upright picture's width and height."""

    left: float
    top: float
    right: float
    bottom: float
    weight: float


@dataclass(frozen=True)
class SoundSpan:
    """In seconds."""

    start: float
    end: float
    weight: float


@dataclass(frozen=True)
class Trait:
    """Of the voice: its pitch, pace or loudness, and what that was compared with."""

    name: str
    text: str
    weight: float


@dataclass(frozen=True)
class WeightedTurn:
    text: str
    speaker: str | None
    weight: float


@dataclass(frozen=True)
class Explanation:
    """The shares add up to the verdict's log-odds less those of `base_rate`.

    `detector` names the one that judged, and `unread` the inputs that played no part.
    """

    prediction: Prediction
    base_rate: float
    shares: tuple[ModalityShare, ...]
    words: tuple[Word, ...] = ()
    tags: tuple[Word, ...] = ()
    regions: tuple[Region, ...] = ()
    sound: tuple[SoundSpan, ...] = ()
    context: tuple[WeightedTurn, ...] = ()
    picture_words: tuple[Word, ...] = ()
    voice: tuple[Trait, ...] = ()
    detector: str = ""
    threshold: float = 0.5
    unread: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The prediction's JSON form with the weights added; its `tags` become weighted ones."""
        lists = ("shares", "words", "tags", "regions", "sound", "context", "picture_words", "voice")
        weights = {name: [asdict(part) for part in getattr(self, name)] for name in lists}
        judged_by = {name: getattr(self, name) for name in ("detector", "threshold", "base_rate")}
        return self.prediction.to_dict() | judged_by | {"unread": list(self.unread)} | weights

    def strength(self, weight: float, levels: int) -> int:
        """How deep a colour `weight` deserves beside the other weights, from 0 to `levels`."""
        return round(levels * abs(weight) / self._largest)

    @cached_property
    def _largest(self) -> float:
        parts: Any = (
            *self.words,
            *self.picture_words,
            *self.tags,
            *self.regions,
            *self.sound,
            *self.voice,
            *self.context,
        )
        # The floor keeps a set of negligible weights from being painted as strong ones.
        return max([0.25, *(abs(part.weight) for part in parts)])
