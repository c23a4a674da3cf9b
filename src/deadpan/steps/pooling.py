"""Makes one result of those for a sample's parts."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from deadpan.outputs import HEADS, SARCASM
from deadpan.steps.base import Case, Kit, Part, Step


class Pooling(Step):
    """A head takes the mean of the parts' probabilities; other outputs are the deciding part's."""

    sharpness: float = Field(1, gt=0)  # near 0 the parts' mean decides; if large, the highest
    # Many passages are surer than one. They add this multiple of their log-odds, and this constant.
    gain: float = 0.0
    shift: float = 0.0

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        for case in (case for case in cases if len(case.parts) > 1):
            log_odds, shares = case.outputs[SARCASM][:, 0], np.array([p.share for p in case.parts])
            deciding = int(log_odds.argmax())
            case.found["passage"] = case.parts[deciding].passage
            for name, values in case.outputs.items():
                if len(values) > 1:  # what a stack passed through is pooled already
                    mean = name in HEADS
                    case.outputs[name] = (
                        _mean_logits(values, shares) if mean else values[[deciding]]
                    )
            pooled = pool_log_odds(log_odds, self.sharpness, shares)
            pooled += breadth(case.parts) * (self.gain * pooled + self.shift)
            case.outputs[SARCASM] = np.array([[pooled]])


def pool_log_odds(log_odds: np.ndarray, sharpness: float, shares: np.ndarray) -> float:
    """The log of the mean of the odds, each raised to `sharpness`.

    One sarcastic passage lifts it, as it would the maximum; more plain ones do not.
    """
    return float(np.logaddexp.reduce(sharpness * log_odds + np.log(shares))) / sharpness


def _mean_logits(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    log_chances = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    mean: np.ndarray = np.logaddexp.reduce(log_chances + np.log(shares)[:, None], keepdims=True)
    return mean


def breadth(parts: Sequence[Part]) -> float:
    """0 for texts that are read whole, and 1 - 1/n for a text in n passages."""
    cut = [part.share for part in parts if part.passage]
    return sum(cut) * (1 - 1 / len(cut)) if cut else 0.0
