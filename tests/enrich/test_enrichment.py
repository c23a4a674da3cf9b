import numpy as np

from deadpan import InputError, Sample
from deadpan.enrich.base import Enricher
from deadpan.enrich.enrichment import Enrichment
from tests.support import tiny


class Shout(Enricher):
    reads = "speaker"

    def __init__(self):
        self.name, self.batches = "shout", []

    def identify(self, sample):
        return None if sample.text else sample.speaker

    def derive(self, samples):
        self.batches.append([sample.speaker for sample in samples])
        return [
            InputError("mute") if s.speaker == "mute" else {"count": np.array([len(s.speaker)])}
            for s in samples
        ]

    def apply(self, sample, arrays):
        text = "!" * arrays["count"][0]
        return sample.enriched(self.name, text, text=text)

    def signature(self):
        return "shout"


SAMPLES = [Sample(speaker=name) for name in ("Al", "mute", "Bea", "Al")] + [
    Sample("hi", speaker="C")
]


def texts(results):
    return [str(result) if isinstance(result, InputError) else result.text for result in results]


def test_distinct_inputs_go_in_one_batch_and_a_bad_one_fails_alone():
    shout = Shout()
    assert texts(Enrichment([shout])(SAMPLES)) == ["!!", "mute", "!!!", "!!", "hi"]
    assert shout.batches == [["Al", "mute", "Bea"]]


def test_the_cache_keeps_results_but_no_errors():
    Enrichment([Shout()])(SAMPLES, cache=True)
    shout = Shout()
    assert texts(Enrichment([shout])(SAMPLES, cache=True)) == ["!!", "mute", "!!!", "!!", "hi"]
    assert shout.batches == [["mute"]]


def test_a_masked_part_is_not_filled_in(tiny_detector):
    sample = Sample("the day", tiny.picture(red=True))
    assert tiny_detector.predict(sample).tags
    assert tiny_detector.predict(sample.without("tags")).modalities == ("text",)
