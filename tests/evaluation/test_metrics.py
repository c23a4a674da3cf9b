import numpy as np
import pytest
from sklearn import metrics as reference

from deadpan.evaluation.metrics import bootstrap_intervals, compute_metrics
from deadpan.steps.calibration import fit_calibration, sigmoid


@pytest.mark.parametrize("seed", range(5))
def test_metrics_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    probabilities = random.random(60).round(1)  # with ties
    labels = (random.random(60) < probabilities).astype(int)
    found, flagged = compute_metrics(labels, probabilities, 0.4), probabilities >= 0.4
    assert found["accuracy"] == pytest.approx(reference.accuracy_score(labels, flagged))
    assert found["auc"] == pytest.approx(reference.roc_auc_score(labels, probabilities))
    for prefix, average in (("", "binary"), ("macro_", "macro"), ("weighted_", "weighted")):
        expected = reference.precision_recall_fscore_support(labels, flagged, average=average)[:3]
        assert [found[prefix + n] for n in ("precision", "recall", "f1")] == pytest.approx(expected)


def test_calibration_error_by_hand():
    found = compute_metrics(np.array([1, 0, 0, 1]), np.array([0.9, 1.0, 0.2, 0.55]))
    assert found["calibration_error"] == pytest.approx((abs(1.9 - 1) + 0.2 + 0.45) / 4)


def test_one_class_has_no_auc():
    labels, probabilities = np.ones(3, int), np.array([0.2, 0.7, 0.9])
    assert compute_metrics(labels, probabilities)["auc"] is None
    assert bootstrap_intervals(labels, probabilities)["auc"] is None


def test_the_interval_of_accuracy_is_the_binomial_one():
    labels = np.arange(2500) % 2
    probabilities = np.where(np.arange(2500) < 2000, labels, 1 - labels)
    half = 1.96 * (0.8 * 0.2 / 2500) ** 0.5
    interval = bootstrap_intervals(labels, probabilities)["accuracy"]
    assert interval == pytest.approx((0.8 - half, 0.8 + half), abs=0.003)


def test_calibration_recovers_a_known_distortion():
    random = np.random.default_rng(0)
    margins = random.normal(0, 4, 20_000)
    labels = (random.random(20_000) < sigmoid(0.4 * margins - 1)).astype(int)
    fitted = fit_calibration(margins, labels)
    assert (fitted.slope, fitted.offset) == pytest.approx((0.4, -1), abs=0.04)
    assert fit_calibration(margins, labels, "temperature").offset == 0
