import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deadpan import Sample
from deadpan.steps.base import Case, Kit, Part
from deadpan.steps.passages import Passages
from deadpan.steps.pooling import Pooling
from tests.support.scripted_detector import scripted_detector

SMALL = Passages(whole_words=6, words=4)


@pytest.fixture
def detector():
    return scripted_detector(passages=SMALL.model_dump(exclude={"step"}))


def pooled(log_odds, passage=None, shares=None, others=(), **settings):
    shares = shares or [1 / len(log_odds)] * len(log_odds)
    case = Case(Sample(), parts=[Part(Sample(), share, passage) for share in shares])
    case.outputs = {"sarcasm": np.array(log_odds, float)[:, None], **dict(others)}
    Pooling(step="pooling", **settings)([case], Kit())
    return case.outputs if others else case.outputs["sarcasm"].item()


def test_sentences_are_packed_whole():
    assert SMALL.split("One two. Three four five six.") == ["One two. Three four five six."]
    text = 'Yes. "So good!" Three more words? And a last one\n\nBye'
    assert SMALL.split(text) == [
        'Yes. "So good!"',
        "Three more words?",
        "And a last one",
        "Bye",
    ]


@settings(max_examples=200, derandomize=True, database=None)
@given(st.text('ab .!"\n漢', max_size=200), st.integers(1, 30))
def test_every_character_is_read_once_and_every_passage_fits(text, room):
    passages = SMALL.split(text, lambda passage: len(passage) <= room)
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(len(passage) <= room and passage in text for passage in passages if text.strip())


def test_pooling_by_hand():
    assert pooled(np.log([1, 7])) == pytest.approx(math.log(4))
    assert pooled(np.log([1, 7]), sharpness=2) == pytest.approx(math.log(5))
    assert pooled([-2] * 500, sharpness=2) == pytest.approx(-2)  # length alone adds nothing


def test_a_head_is_the_mean_of_the_parts_and_a_vector_the_deciding_parts():
    others = {"sentiment": np.log([[8, 1, 1], [0.2, 0.2, 0.6]]), "text_vector": np.eye(2)}
    found = pooled([0, 1], shares=[0.75, 0.25], others=others)
    assert np.exp(found["sentiment"][0]) == pytest.approx([0.65, 0.125, 0.225])
    assert found["text_vector"].tolist() == [[0, 1]]


def test_passages_that_agree_are_surer_than_one():
    sure = {"gain": 1, "shift": 0.5}
    assert pooled([1] * 2, "any", **sure) == pytest.approx(1.75)
    assert pooled([-2] * 4, "any", **sure) == pytest.approx(-3.125)
    assert pooled([-2] * 1000, "any", **sure) == pytest.approx(-3.5, abs=0.01)
    assert pooled([1, 1], shares=[0.75, 0.25], **sure) == pytest.approx(1)  # caption and picture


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
