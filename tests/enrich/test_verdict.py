import shutil

import numpy as np
import pytest
from scipy.special import logit

from deadpan import Detector, InputError, train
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
