import numpy as np
import pytest
from sklearn.cross_decomposition import CCA
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from deadpan import Detector, Sample, train
from deadpan.errors import InputError
from deadpan.models.fusion import CCAFusion, TensorFusion
from deadpan.models.svm import PENALTIES, SVM
from deadpan.models.vectors import inner_folds
from tests.support import tiny
from tests.support.vectors import features, fitted, margins, targets, two_views

SEEN, LABELS = two_views(80)
NEW, _ = two_views(20, seed=1)


def joined(arrays):
    return np.hstack(list(arrays.values())).astype(float)


@pytest.mark.parametrize("standardise", [True, False])
@pytest.mark.parametrize("penalty", [1, 1000])
def test_decision_values_are_scikit_learns(standardise, penalty):
    steps = [StandardScaler()] * standardise + [SVC(C=penalty, gamma="scale")]
    expected = make_pipeline(*steps).fit(joined(SEEN), LABELS).decision_function(joined(NEW))
    model = fitted(SVM, SEEN, LABELS, C=penalty, standardise=standardise)
    # The solver itself stops within 1e-3.
    assert margins(model, **NEW) == pytest.approx(expected, abs=3e-3)


def test_the_penalty_is_the_best_on_inner_folds():
    def score(penalty):
        return f1_score(LABELS, fit(C=penalty).held_out.numpy() > 0, average="weighted")

    def fit(**options):
        return fitted(SVM, SEEN, LABELS, standardise=False, **options)

    best = max(PENALTIES, key=score)
    assert fit().penalty == best != PENALTIES[0]


def test_an_absent_stream_counts_as_the_training_mean():
    model = fitted(SVM, SEEN, LABELS, C=1)
    typical = np.tile(SEEN["audio"].mean(axis=0), (20, 1))
    expected = margins(model, text=NEW["text"], audio=typical)
    assert margins(model, ["audio"], **NEW) == pytest.approx(expected, abs=1e-3)


def test_tensor_fusion_is_a_linear_machine_on_the_outer_product():
    def tensors(arrays):
        text, audio = (
            StandardScaler().fit(SEEN[name]).transform(rows) / np.sqrt(rows.shape[1])
            for name, rows in arrays.items()
        )
        return [np.outer([*t, 1], [*a, 1]).ravel() for t, a in zip(text, audio, strict=True)]

    expected = SVC(kernel="linear").fit(tensors(SEEN), LABELS).decision_function(tensors(NEW))
    model = fitted(TensorFusion, SEEN, LABELS, C=1)
    assert margins(model, **NEW) == pytest.approx(expected, abs=5e-3)


def test_cca_fusion_finds_scikit_learns_canonical_variates():
    model = fitted(CCAFusion, SEEN, LABELS, C=1, components=1, shrinkage=0)
    expected = CCA(1, tol=1e-12).fit_transform(*(rows.astype(float) for rows in SEEN.values()))
    for ours, theirs in zip(model.fuse(features(**SEEN)).T, expected, strict=True):
        assert abs(np.corrcoef(ours, theirs[:, 0])[0, 1]) == pytest.approx(1, abs=1e-4)


def test_cca_fusion_needs_two_streams():
    with pytest.raises(InputError, match="two modalities"):
        fitted(CCAFusion, {"text": SEEN["text"]}, LABELS)


def test_inner_folds_keep_speakers_together_where_there_is_one_group():
    speakers = np.arange(80) // 8
    folds = inner_folds(targets(LABELS, speakers=speakers), "group", seed=0)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(80))
    assert not any(set(speakers[seen]) & set(speakers[held]) for seen, held in folds)


@pytest.mark.parametrize("architecture", ["svm", "tensor-fusion", "cca-fusion", "additive"])
def test_it_trains_saves_and_loads_like_any_detector(architecture, tiny_settings, tmp_path):
    posts = [
        post.replace(speaker=f"voice {len(post.text) % 3}", tags=()) for post in tiny.posts(100)
    ]
    settings = tiny_settings | {"encoders.text": {"pooling": "mean", "layers": None}}
    trained = train(
        posts, tmp_path, architecture=architecture, modalities="text,speaker", settings=settings
    )
    line = Sample("love the rain", speaker="VOICE 1")
    loaded = Detector.load(tmp_path).predict(line)
    assert loaded.probability == pytest.approx(trained.predict(line).probability)
    assert loaded.modalities == ("text", "speaker")
    assert trained.manifest.metrics["test"]["auc"] > 0.6
    assert {file.suffix for file in tmp_path.iterdir()} == {
        ".json",
        ".jsonl",
        ".md",
        ".safetensors",
    }


def test_majority_says_not_sarcastic_even_where_most_lines_are():
    posts = [post for post in tiny.posts(60) if post.label or int(post.id) % 2]
    detector = train(posts, architecture="majority")
    assert not any(verdict.sarcastic for verdict in detector.predict_many(posts))


def test_random_draws_evenly_and_follows_its_seed():
    texts = [f"line {number}" for number in range(1000)]

    def draws(seed):
        detector = train(tiny.posts(30), architecture="random", settings={"seed": seed})
        return np.array([verdict.sarcastic for verdict in detector.predict_many(texts)])

    first = draws(0)
    assert first.mean() == pytest.approx(0.5, abs=0.05)
    assert (first == draws(0)).all()
    assert (first == draws(1)).mean() == pytest.approx(0.5, abs=0.1)
