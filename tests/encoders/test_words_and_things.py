import numpy as np
import pytest
import torch

from deadpan import Sample
from deadpan.backends.modules import run_encoder
from deadpan.backends.torch import TorchBackend
from deadpan.config import EncoderConfig
from deadpan.config.presets import DEFAULTS
from deadpan.encoders.registry import build_preparer
from deadpan.errors import DeadpanError
from deadpan.io.media.video import iter_frames
from deadpan.store import downloads


def preparer_of(stream, **changes):
    return build_preparer(
        stream, EncoderConfig(**DEFAULTS["encoders"][stream] | changes), None, TorchBackend().run
    )


def test_a_word_is_the_mean_of_its_pieces(tiny_text):
    def encoded(pooling):
        preparer = build_preparer(
            "text", EncoderConfig(kind="text", name=tiny_text, pooling=pooling)
        )
        rows = [preparer.prepare(Sample(text)) for text in ("love it's rain", "so")]
        return run_encoder(preparer.build_encoder(), rows, torch.device("cpu"))

    tokens, words = encoded("none").vectors[0], encoded("word_means")
    # [CLS] love i ##t ' s rain [SEP]
    expected = torch.stack([tokens[1], tokens[2:6].mean(dim=0), tokens[6]])
    torch.testing.assert_close(words.vectors[0], expected)
    assert words.mask.tolist() == [[True] * 3, [True, False, False]]


def test_the_parse_has_a_head_for_each_of_our_words():
    heads = preparer_of("parse").prepare(Sample("I love the rain"))["vectors"]
    assert heads[:, 0].tolist() == [1, 1, 3, 1]


def test_the_lexicon_gives_vaders_polarities(tiny_text):
    entries = preparer_of("lexicon", name=tiny_text).prepare(Sample("Love the horrible"))["vectors"]
    assert entries[:, -1] == pytest.approx([3.2 / 4, 0, -2.5 / 4])
    tags = preparer_of("tag_lexicon", name=tiny_text).prepare(Sample("no", tags=["love"]))
    assert np.array_equal(tags["vectors"], entries[:1])


@pytest.mark.real
def test_regions_are_found_where_the_man_is(shared_data):
    frame = next(iter_frames(shared_data / "house" / "utterance" / "4_S01E05_109.mp4", 1))
    boxes, names = preparer_of("regions").regions(frame)
    left, top, right, bottom = boxes[names.index("person")]
    assert left < 0.5 < 0.7 < right and top < 0.2 < 0.9 < bottom


@pytest.mark.real
def test_every_model_behind_the_regions_is_pinned():
    config = preparer_of("regions").config
    revisions = {config.revision, config.matcher_revision, config.lexicon_revision}
    assert [len(commit) for commit in revisions] == [40] * 3
    for setting in ("matcher_revision", "lexicon_revision"):
        with downloads.offline(), pytest.raises(DeadpanError, match="not cached"):
            preparer_of("regions", **{setting: "0" * 40})
