"""Gathers the weights of every part of an input."""

from deadpan.explain import occlusion
from deadpan.explain.probe import Probe
from deadpan.explain.result import Explanation, Trait
from deadpan.explain.shapley import modality_shares
from deadpan.explain.words import weigh_words
from deadpan.predictor import Predictor
from deadpan.sample import Sample


def explain(detector: Predictor, sample: Sample) -> Explanation:
    """Weigh the parts of `sample`, for any Predictor.

    Raises:
        InputError: `detector` cannot judge the sample.
    """
    detector = detector.pick(sample)
    probe = Probe(detector, sample)
    return Explanation(
        prediction=probe.prediction,
        base_rate=detector.base_rate,
        shares=modality_shares(probe, detector.threshold),
        words=weigh_words(probe) if probe.reads("text") else (),
        picture_words=weigh_words(probe, "picture_text") if probe.reads("picture_text") else (),
        tags=occlusion.weigh_tags(probe) if probe.reads("tags") else (),
        context=occlusion.weigh_turns(probe) if probe.reads("context") else (),
        regions=occlusion.weigh_regions(probe) if probe.reads("image") else (),
        sound=occlusion.weigh_sound(probe) if probe.reads("audio") else (),
        voice=_weigh_voice(probe) if probe.reads("audio") else (),
    )


def _weigh_voice(probe: Probe) -> tuple[Trait, ...]:
    from deadpan.explain.voice import weigh_voice  # it needs the libraries of sound

    return weigh_voice(probe)
