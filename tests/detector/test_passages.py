import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deadpan import Detector, Sample
from deadpan.config import PassageConfig
from deadpan.detector.passages import Part, pool_margins, pool_parts, split_text
from tests.support.scripted_detector import scripted_detector

SMALL = PassageConfig(whole_words=6, words=4)


@pytest.fixture
def detector():
    scripted = scripted_detector()
    config = scripted.config.model_copy(update={"passages": SMALL})
    return Detector(scripted.manifest.model_copy(update={"config": config}), scripted.engine)


def test_sentences_are_packed_whole():
    assert split_text("One two. Three four five six.", SMALL, bool) == [
        "One two. Three four five six."
    ]
    text = 'Yes. "So good!" Three more words? And a last one\n\nBye'
    assert split_text(text, SMALL, bool) == [
        'Yes. "So good!"',
        "Three more words?",
        "And a last one",
        "Bye",
    ]


@settings(max_examples=200, derandomize=True, database=None)
@given(st.text('ab .!"\n漢', max_size=200), st.integers(1, 30))
def test_every_character_is_read_once_and_every_passage_fits(text, room):
    passages = split_text(text, SMALL, lambda passage: len(passage) <= room)
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(len(passage) <= room and passage in text for passage in passages)


def test_pooling_by_hand():
    assert pool_margins(np.log([1, 7]), 1) == pytest.approx(math.log(4))
    assert pool_margins(np.log([1, 7]), 2) == pytest.approx(math.log(5))
    assert pool_margins(np.full(500, -2.0), 2) == pytest.approx(-2)  # length alone adds nothing


def test_passages_that_agree_are_surer_than_one():
    config, sample = PassageConfig(gain=1, shift=0.5), Sample("any")

    def pooled(margin, count):
        return pool_parts(np.full(count, margin), [Part(sample, 1 / count, "any")] * count, config)

    assert pooled(1, 2) == pytest.approx(1.75)
    assert pooled(-2, 4) == pytest.approx(-3.125)
    assert pooled(-2, 1000) == pytest.approx(-3.5, abs=0.01)
    caption_and_picture = [Part(sample, 0.75), Part(sample, 0.25)]
    assert pool_parts(np.ones(2), caption_and_picture, config) == pytest.approx(1)


def test_the_end_of_a_long_text_is_read_and_named(detector):
    text = "A plain report here. " * 400 + "I love it."
    verdict = detector.predict(text)
    assert (verdict.passage, verdict.truncated) == ("I love it.", False)
    assert verdict.log_odds == pytest.approx(math.log((400 * math.exp(-2) + math.exp(3)) / 401))
    assert verdict.to_dict()["passage"] == "I love it."
    assert detector.predict("I love it.").passage is None


def test_the_words_of_the_deciding_passage_are_weighed(detector):
    found = detector.explain(Sample("A great day here. Then I love it. A plain report here."))
    assert [(word.text, word.weight) for word in found.words if word.weight] == [("love", 3)]
    assert len(found.words) == 12
