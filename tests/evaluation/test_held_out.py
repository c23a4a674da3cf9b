import pytest

from deadpan import DeadpanWarning, Detector, evaluate, train
from tests.support import tiny


def test_the_training_table_is_known_in_any_order(tiny_settings, tmp_path):
    posts = list({post.text: post for post in tiny.posts(100)}.values())
    train(posts, tmp_path, architecture="svm", settings=tiny_settings)
    detector = Detector.load(tmp_path)

    def scored(rows, split=None):
        return sorted(sample.text for sample in evaluate(detector, rows, split).samples)

    assert len(scored(posts)) == 10
    for split in (None, "valid", "train"):
        assert scored(posts[::-1], split) == scored(posts, split)
    new = [post.replace(text=f"{post.text} anew") for post in posts[:4]]
    assert scored(new + posts) == sorted(scored(posts) + [post.text for post in new])
    some = evaluate(detector, posts, "train").samples[:7]
    with pytest.warns(DeadpanWarning, match="trained on 7 of these 11 rows"):
        assert len(scored([*some, *new])) == 11
