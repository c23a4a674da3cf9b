"""What drove a verdict, found by running the model on inputs with parts taken away."""

from __future__ import annotations

from typing import TYPE_CHECKING

from deadpan.detector.explain import occlusion
from deadpan.detector.explain.probe import Probe
from deadpan.detector.explain.result import Explanation
from deadpan.detector.explain.shapley import modality_shares
from deadpan.detector.explain.words import weigh_words
from deadpan.sample import Sample

if TYPE_CHECKING:
    from deadpan.detector.detector import Detector

__all__ = ["Explanation", "explain"]


def explain(detector: Detector, sample: Sample) -> Explanation:
    probe = Probe(detector, sample)
    return Explanation(
        prediction=probe.prediction,
        base_rate=detector.calibration.base_rate,
        shares=modality_shares(probe, detector.threshold),
        words=weigh_words(probe) if probe.reads("text") else (),
        tags=occlusion.weigh_tags(probe) if probe.reads("tags") else (),
        regions=occlusion.weigh_regions(probe) if probe.reads("image") else (),
        sound=occlusion.weigh_sound(probe) if probe.reads("audio") else (),
        context=occlusion.weigh_turns(probe) if probe.reads("context") else (),
    )
