import numpy as np

from deadpan import InputError, Sample
from deadpan.steps.base import Case, Kit
from deadpan.steps.derivation import Derivation
from deadpan.store.cache import FeatureCache
from tests.support import tiny


class Shout(Derivation):
    step: str = "shout"
    batches: list = []

    def identify(self, sample, kit):
        return None if sample.text else sample.speaker

    def derive(self, samples, kit):
        self.batches.append([sample.speaker for sample in samples])
        return [
            InputError("mute") if s.speaker == "mute" else {"count": np.array([len(s.speaker)])}
            for s in samples
        ]

    def apply(self, case, arrays):
        text = "!" * arrays["count"][0]
        case.sample = case.sample.enriched(self.step, text, text=text)

    def signature(self, kit):
        return "shout"


SAMPLES = [Sample(speaker=name) for name in ("Al", "mute", "Bea", "Al")] + [
    Sample("hi", speaker="C")
]


def texts(step, cache=None):
    step(cases := list(map(Case, SAMPLES)), Kit(cache=cache))
    return [str(case.error or case.sample.text) for case in cases]


def test_distinct_inputs_go_in_one_batch_and_a_bad_one_fails_alone():
    shout = Shout()
    assert texts(shout) == ["!!", "mute", "!!!", "!!", "hi"]
    assert shout.batches == [["Al", "mute", "Bea"]]


def test_the_cache_keeps_results_but_no_errors():
    texts(Shout(), FeatureCache())
    shout = Shout()
    assert texts(shout, FeatureCache()) == ["!!", "mute", "!!!", "!!", "hi"]
    assert shout.batches == [["mute"]]


def test_a_masked_part_is_not_filled_in(tiny_detector):
    sample = Sample("the day", tiny.picture(red=True))
    assert tiny_detector.predict(sample).tags
    assert tiny_detector.predict(sample.without("tags")).modalities == ("text",)
