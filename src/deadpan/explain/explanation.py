"""Gathers the weights of every part of an input."""

from collections.abc import Collection
from dataclasses import replace

from deadpan.explain import occlusion
from deadpan.explain.result import Explanation, Trait
from deadpan.explain.shapley import modality_shares
from deadpan.explain.variants import Variants, verdict_on
from deadpan.explain.words import weigh_words
from deadpan.predictor import Predictor
from deadpan.sample import Sample

_LABEL_SET_ASIDE = "a person's label decides this row; this is the verdict without that label"


def explain(detector: Predictor, sample: Sample) -> Explanation:
    """Weigh the parts of `sample`, for any Predictor.

    Raises:
        InputError: `detector` cannot judge the sample.
    """
    is_labelled = detector.remembers(sample)
    sample = sample.replace(masked={*sample.masked, "labels"})  # which would hide the reasons
    # A router gives the verdict, but every variant must go to the same member of it.
    prediction, detector = verdict_on(detector, sample), detector.pick(sample)
    variants = Variants(detector.giver_of(prediction, sample), sample, prediction)
    warnings = (*prediction.warnings, *[_LABEL_SET_ASIDE] * is_labelled)
    return Explanation(
        prediction=replace(prediction, warnings=warnings),
        base_rate=detector.base_rate,
        shares=modality_shares(variants, detector.threshold),
        words=weigh_words(variants) if variants.reads("text") else (),
        picture_words=weigh_words(variants, "picture_text")
        if variants.reads("picture_text")
        else (),
        tags=occlusion.weigh_tags(variants) if variants.reads("tags") else (),
        context=occlusion.weigh_turns(variants) if variants.reads("context") else (),
        regions=occlusion.weigh_regions(variants) if variants.reads("image") else (),
        sound=occlusion.weigh_sound(variants) if variants.reads("audio") else (),
        voice=_weigh_voice(variants) if variants.reads("audio") else (),
        detector=detector.name,
        threshold=detector.threshold,
        unread=_unread(sample, variants.prediction.modalities),
    )


def _unread(sample: Sample, read: Collection[str]) -> tuple[str, ...]:
    """Of a video whose sound was heard, only the frames can be unread."""
    heard = "audio" in read and not sample.has("audio")
    unread = (name for name in sample.modalities if name not in read)
    return tuple("frames" if name == "video" and heard else name for name in unread)


def _weigh_voice(variants: Variants) -> tuple[Trait, ...]:
    from deadpan.explain.voice import weigh_voice  # it needs the libraries of sound

    return weigh_voice(variants)
