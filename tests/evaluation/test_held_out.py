import pytest
from PIL import Image

from deadpan import DeadpanWarning, Detector, InputError, Sample, adapt, evaluate, train
from deadpan.store.seen import are_among, read_seen, row_hashes, write_seen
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
    with pytest.warns(DeadpanWarning, match="learned from 7 of these 11 rows, which are left out"):
        assert scored([*some, *new]) == sorted(post.text for post in new)
    with pytest.warns(DeadpanWarning, match="which flatter it"):
        assert len(evaluate(detector, [*some, *new], keep_seen=True).samples) == 11


def test_the_same_words_with_another_picture_or_context_are_another_row():
    red, blue = (Image.new("RGB", (4, 4), colour) for colour in ("red", "blue"))
    learned = [Sample("Nice", red), Sample("Fine", tags=["rain"]), Sample("Yes", context="Late?")]
    asked = {
        "picture": (Sample(" nice", red), True),
        "other picture": (Sample("Nice", blue), False),
        "no picture": (Sample("Nice"), True),
        "tags": (Sample("Fine", blue, tags=["rain"]), True),
        "other tags": (Sample("Fine", tags=["sun"]), False),
        "context": (Sample("Yes", context="Late?"), True),
        "other context": (Sample("Yes", context="Early?"), False),
        "other words": (Sample("Nicer", red), False),
    }
    samples, expected = zip(*asked.values(), strict=True)
    assert tuple(are_among(samples, {"train": row_hashes(learned)}, "train")) == expected


def test_an_adapted_detector_without_hashes_knows_its_table(tiny_detector):
    posts = tiny.posts(30, 5)
    adapted = adapt(posts, model=tiny_detector)
    adapted.seen = {}
    with pytest.raises(InputError, match="learned from 30 of these 30 rows"):
        evaluate(adapted, posts)


def test_the_record_of_seen_rows_is_compact_and_knows_only_them(tmp_path):
    rows = [Sample(f"post {number}") for number in range(40_000)]
    write_seen(tmp_path, {"train": row_hashes(rows[::2]), "valid": row_hashes([])})
    assert are_among(rows, read_seen(tmp_path), "train").tolist() == [True, False] * 20_000
    assert (tmp_path / "seen.safetensors").stat().st_size < 4 * 20_000
