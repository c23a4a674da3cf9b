import shutil

import numpy as np
import pytest
from scipy.special import logit

from deadpan import Detector, InputError, Sample, train
from tests.support import tiny

TEXTS = [post.text for post in tiny.posts(20, seed=9)]


def log_odds(detector):
    return logit([verdict.probability for verdict in detector.predict_many(TEXTS)])


def test_it_follows_the_other_detector_and_outlives_it(
    tiny_detector, tiny_detector_folder, tmp_path
):
    other, mine = shutil.copytree(tiny_detector_folder, tmp_path / "other"), tmp_path / "mine"
    lines = [post.replace(tags=()) for post in tiny.posts(60)]
    settings = {"encoders.verdict.name": str(other)}
    trained = train(lines, mine, architecture="additive", modalities="verdict", settings=settings)
    assert np.corrcoef(log_odds(trained), log_odds(tiny_detector))[0, 1] == pytest.approx(1)

    shutil.rmtree(other)
    loaded = Detector.load(Detector.load(mine).save(tmp_path / "copy"))
    assert log_odds(loaded) == pytest.approx(log_odds(trained), abs=1e-4)
    assert max(loaded.explain("so love the rain").words, key=lambda w: w.weight).text == "love"

    shutil.rmtree(mine / "verdict")
    with pytest.raises(InputError, match="verdict"):
        Detector.load(mine)


def test_the_earlier_turns_reach_the_other_detector_when_asked():
    lines = [post.replace(tags=()) for post in tiny.posts(20)]
    settings = {"encoders.verdict.context_tokens": 32}
    trained = train(lines, architecture="additive", modalities="verdict", settings=settings)
    replies = [
        Sample("Oh, wonderful.", context=c) for c in ([], ["We won!"], ["The roof fell in."])
    ]
    ours, theirs = (list(each.predict_many(replies)) for each in (trained, Detector.load()))
    assert [p.modalities for p in ours[:2]] == [("text",), ("text", "context")]
    odds = [[p.log_odds for p in verdicts] for verdicts in (ours, theirs)]
    assert abs(np.corrcoef(odds)[0, 1]) == pytest.approx(1, abs=1e-4)
