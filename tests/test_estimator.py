import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from deadpan import InputError, Sample
from deadpan.estimator import SarcasmClassifier
from tests.support import tiny

POSTS = tiny.posts(240, seed=3)
TEXTS, LABELS = [post.text for post in POSTS], [post.label for post in POSTS]


def test_it_learns_inside_cross_val_score_and_a_pipeline(tiny_settings):
    settings = tiny_settings | {"model.width": 16, "train.epochs": 12, "train.monitor": "loss"}
    classifier = SarcasmClassifier(settings=settings, random_state=1)
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), classifier)
    scores = cross_val_score(pipeline, TEXTS, LABELS, cv=2, scoring="roc_auc", error_score="raise")
    assert scores.min() > 0.8
    assert clone(classifier).get_params() == classifier.get_params()


def test_every_form_of_input_gives_the_detectors_probabilities(tiny_detector, tiny_detector_folder):
    expected = [p.probability for p in tiny_detector.predict_many(TEXTS)]
    classifier = SarcasmClassifier(tiny_detector_folder, columns={"text": "body"})
    frame = pd.DataFrame({"body": TEXTS}, index=range(500, 740))
    samples = [post.replace(tags=None) for post in POSTS]
    for X in (TEXTS, samples, frame, frame["body"], frame.to_numpy()):
        found = classifier.fit(X, LABELS).predict_proba(X)
        assert found[:, 1] == pytest.approx(expected, abs=1e-5)
    framed = tiny_detector.predict_many(frame.rename(columns={"body": "Tweet"}))
    assert [p.probability for p in framed] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("names", [("not sarcastic", "Sarcastic"), (False, True), (0.0, 1.0)])
def test_labels_come_back_as_they_were_given(tiny_detector_folder, names):
    labels = [names[label] for label in LABELS]
    classifier = SarcasmClassifier(tiny_detector_folder).fit(TEXTS, labels)
    assert classifier.score(TEXTS, labels) > 0.9
    likeliest = classifier.classes_[classifier.predict_proba(TEXTS).argmax(axis=1)]
    assert (likeliest == classifier.predict(TEXTS)).all()
    assert set(classifier.set_params(threshold=0).predict(TEXTS)) == {names[1]}


def test_misuse_is_refused():
    with pytest.raises(NotFittedError):
        SarcasmClassifier().predict(TEXTS)
    for labels, message in (([1, 1], "each class"), ([0, 2], "not a label"), ([0], "2 rows")):
        with pytest.raises(InputError, match=message):
            SarcasmClassifier().fit(TEXTS[:2], labels)
    with pytest.raises(InputError, match="already trained"):
        SarcasmClassifier("post", architecture="svm").fit(["a", "b"], [0, 1])


def test_an_adapted_threshold_counts_and_a_row_with_no_verdict_is_named(tiny_detector, tmp_path):
    steps = [{"step": "language", "served": ["en"]}, *tiny_detector.manifest.steps]
    tiny_detector.changed(steps=steps, threshold=0).save(tmp_path)
    classifier = SarcasmClassifier(tmp_path).fit(TEXTS, LABELS)
    assert classifier.predict(TEXTS[:20]).all()
    with pytest.raises(InputError, match="row 1"):
        classifier.predict([TEXTS[0], Sample("grazie mille", language="it")])
