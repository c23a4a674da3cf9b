"""What a detector needs to learn from many corpora: context, offsets and stages."""

import math
import random

import numpy as np
import pytest

from deadpan import Detector, Sample, evaluate, train
from deadpan.config import EncoderConfig
from deadpan.encoders.registry import build_preparer
from deadpan.training.configure import build_config
from deadpan.training.examples import group_offsets
from deadpan.training.fit import fit
from tests.support import tiny


def margins(detector, samples):
    calibration = detector.steps[-1]
    return [
        (p.log_odds - calibration.offset) / calibration.slope
        for p in detector.predict_many(samples)
    ]


def test_offsets_by_hand():
    found = group_offsets(np.array([0, 0, 0, 0, 1, 1, 2]), np.array([1, 0, 0, 0, 0, 0, 1]))
    assert found == pytest.approx([-math.log(3)] * 4 + [0, 0, 0])


@pytest.mark.parametrize(("offsets", "low", "high"), [(False, 2.5, 9), (True, -0.7, 0.7)])
def test_with_offsets_a_corpus_s_style_earns_nothing(tiny_settings, offsets, low, high):
    shares = {"sun": 9, "rain": 1}  # in ten; the word tells the corpus and nothing else
    rows = [
        Sample(f"the {word}", label=n % 10 < share, group=word)
        for word, share in shares.items()
        for n in range(100)
    ]
    settings = {"train.group_offsets": offsets, "train.epochs": 6, "train.calibration": "none"}
    detector = fit(build_config(settings=tiny_settings | settings), rows)
    sun, rain = margins(detector, [rows[0], rows[-1]])
    assert low < sun - rain < high


def test_the_end_of_the_context_follows_the_text(tiny_text):
    config = EncoderConfig(kind="text", name=tiny_text, context_tokens=3, max_tokens=4)
    preparer = build_preparer("text", config)
    arrays = preparer.prepare(Sample("love", context=["a day", "so the sun my late train", " "]))
    tokens = [preparer.tokenizer.id_to_token(token) for token in arrays["ids"]]
    assert tokens == ["[CLS]", "love", "[SEP]", "my", "late", "train", "[SEP]"]
    assert arrays["own"].tolist() == [1, 1, 1, 0, 0, 0, 0] and "truncated" not in arrays


def test_a_reply_is_judged_by_what_it_answers(tiny_settings):
    draw = random.Random(0)
    replies = [
        Sample(
            " ".join(draw.choices(tiny.PRAISE, k=2)),
            context=["rain" if n % 2 else "sun"],
            label=n % 2,
        )
        for n in range(120)
    ]
    settings = {"encoders.text.context_tokens": 8, "encoders.text.tune": "top", "train.epochs": 8}
    settings |= {"train.encoder_learning_rate": 0.005, "train.monitor": "loss"}
    detector = train(replies, modalities="text", settings=tiny_settings | settings)
    assert evaluate(detector, replies, "all")["auc"] > 0.95
    found = detector.explain(Sample("love great", context=["rain"]))
    assert found.prediction.modalities == ("text", "context")
    added = found.prediction.log_odds - detector.predict("love great").log_odds
    assert found.context[0].weight == pytest.approx(added, abs=1e-4) and abs(added) > 0.01
    assert detector.predict("love great").modalities == ("text",)


@pytest.mark.parametrize("key", ["start_from", "encoders.text.start_from"])
@pytest.mark.parametrize(("first", "second"), [("top", "adapters"), ("adapters", "top")])
def test_a_tuned_encoder_is_carried_on_however_it_is_tuned_next(
    tiny_settings, tmp_path, key, first, second
):
    tuned = {"encoders.text.tune": first, "train.encoder_learning_rate": 0.01}
    earlier = train(
        tiny.posts(60), tmp_path / "a", modalities="text", settings=tiny_settings | tuned
    )
    still = {
        "encoders.text.tune": second,
        "train.encoder_learning_rate": 1e-9,
        key: str(tmp_path / "a"),
    }
    train(tiny.posts(60, 1), tmp_path / "b", modalities="text", settings=tiny_settings | still)
    one, other = (
        next(detector.cases([Sample("love the rain")], also=["text_vector"])).outputs["text_vector"]
        for detector in (earlier, Detector.load(tmp_path / "b"))
    )
    assert other == pytest.approx(one, abs=1e-4)
