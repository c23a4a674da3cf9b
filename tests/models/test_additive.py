import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from deadpan.models.additive import PENALTIES, Additive
from tests.support.vectors import fitted, margins, two_views


def test_one_stream_is_a_ridge_regression():
    arrays, labels = two_views(120)
    text = arrays["text"]
    ours = margins(fitted(Additive, {"text": text}, labels), text=text)
    theirs = [Ridge(6 * p).fit(scale(text), labels).predict(scale(text)) for p in PENALTIES]
    assert max(np.corrcoef(ours, scores)[0, 1] for scores in theirs) == pytest.approx(1, abs=1e-6)


def test_streams_add_up_and_an_absent_one_counts_for_nothing():
    arrays, labels = two_views(200)
    model = fitted(Additive, arrays, labels)
    text, audio = (margins(model, [absent], **arrays) for absent in ("audio", "text"))
    assert text + audio == pytest.approx(margins(model, **arrays), abs=1e-4)
    assert min(text.std(), audio.std()) > 0.1


def test_held_out_scores_are_not_flattered_by_noise():
    labels, seen, unseen = np.arange(200) % 2, [], []
    for seed in range(10):
        noise = np.random.default_rng(seed).normal(size=(200, 500)).astype("float32")
        model = fitted(Additive, {"text": noise}, labels)
        seen.append(roc_auc_score(labels, margins(model, text=noise)))
        unseen.append(roc_auc_score(labels, model.held_out))
    assert min(seen) > 0.95
    assert np.mean(unseen) == pytest.approx(0.5, abs=0.05)


def test_recognising_the_speaker_earns_nothing_when_speakers_are_held_out():
    random = np.random.default_rng(0)
    speakers = np.arange(600) % 10
    labels = (random.random(600) < np.where(speakers % 2, 0.85, 0.15)).astype(int)
    channel = speakers % 2 + random.normal(0, 0.05, 600)
    audio = np.stack([channel, labels + random.normal(size=600)], axis=1).astype("float32")

    def gap_between_channels(validate_by):
        model = fitted(Additive, {"audio": audio}, labels, None, speakers, validate_by=validate_by)
        low, high, sarcastic = margins(model, audio=np.array([[0, 0], [1, 0], [0, 1]], "float32"))
        return (high - low) / (sarcastic - low)

    assert gap_between_channels("rows") > 2
    assert gap_between_channels("speaker") < 0


@pytest.mark.parametrize("count", [2, 3, 7])
def test_a_handful_of_rows_with_one_label_for_each_speaker(count):
    arrays, labels = two_views(count)
    model = fitted(Additive, arrays, labels, None, labels, validate_by="speaker")
    assert np.isfinite(margins(model, **arrays)).all()


def test_given_shares_set_the_spread_of_each_streams_score():
    arrays, labels = two_views(600)
    model = fitted(Additive, arrays, labels, penalty=1, shares={"text": 1, "audio": 0.25})
    text, audio = (margins(model, [absent], **arrays) for absent in ("audio", "text"))
    assert audio.std() / text.std() == pytest.approx(0.25, abs=0.01)
