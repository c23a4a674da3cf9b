"""Detectors that are made of others. Each saves, loads, exports and pickles like any detector.

A third kind, the stack, has a network of its own, and so comes from training: see the `verdict`
encoder.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from deadpan.detector import Detector
from deadpan.store.manifest import Manifest


def router(members: Mapping[str, Detector], rules: Mapping[str, Sequence[str]]) -> Detector:
    """A detector that sends each sample to one of `members`.

    Args:
        members: By name. The last one takes every sample that no rule claims.
        rules: For the other members, in order, the modalities or the languages that each claims,
            as in `{"voice": ["audio"], "italian": ["it"]}`. "audio" includes a video's sound.

    Raises:
        InputError: A name cannot be a folder's, or a rule names no member.
    """
    claims = {name: list(claimed) for name, claimed in rules.items()}
    return _composed({"step": "route", "rules": claims, "otherwise": [*members][-1]}, members)


def cascade(quick: Detector, careful: Detector, low: float, high: float) -> Detector:
    """A detector that asks `careful` only where `quick` is in doubt or cannot read everything.

    Args:
        quick: Judges first.
        careful: Has the last word.
        low: The probability of `quick` from which it is in doubt.
        high: The probability up to which it is.

    Raises:
        InputError: `low` and `high` are not probabilities in that order.
    """
    step = {"step": "cascade", "quick": "quick", "careful": "careful", "low": low, "high": high}
    return _composed(step, {"quick": quick, "careful": careful})


def _composed(step: dict[str, Any], members: Mapping[str, Detector]) -> Detector:
    return Detector(Manifest(steps=[step]), None, members)
