import pytest

from deadpan import Sample
from tests.support import tiny


@pytest.fixture
def shifted(tiny_detector):
    *first, calibration = tiny_detector.manifest.steps
    return tiny_detector.changed(
        steps=[*first, {"step": "guessed_tags", "shift": -0.5}, calibration]
    )


def test_only_a_caption_beside_guessed_tags_is_shifted(tiny_detector, shifted):
    picture = tiny.picture(red=True)
    tags = tiny_detector.predict(image=picture).tags
    posts = [Sample("the day", picture), Sample("the day", tags=tags)]
    posts += [Sample("the day"), Sample(image=picture)]
    pairs = zip(tiny_detector.predict_many(posts), shifted.predict_many(posts), strict=True)
    moves = [after.log_odds - before.log_odds for before, after in pairs]
    assert moves == pytest.approx([-0.5 * shifted.steps[-1].slope, 0, 0, 0], abs=1e-5)


def test_the_shift_is_not_credited_to_the_words(tiny_detector, shifted):
    post = Sample("love the rain today", tiny.picture(red=True))
    before, after = ([w.weight for w in d.explain(post).words] for d in (tiny_detector, shifted))
    assert after == pytest.approx(before, abs=1e-4)
