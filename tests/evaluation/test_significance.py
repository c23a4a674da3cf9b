import numpy as np
import pytest
from scipy import stats

from deadpan.evaluation.significance import mean_and_deviation, paired_bootstrap, t_test


def test_the_deviation_is_that_of_a_sample():
    assert mean_and_deviation([1, 2, 6]) == pytest.approx((3, 7**0.5))
    assert mean_and_deviation([4]) == (4, None)


def test_the_t_test_is_welchs():
    first, second = [80.1, 80.9, 79.7, 80.4, 81.0], [79.0, 80.2, 77.1]
    expected = stats.ttest_ind(first, second, equal_var=False).pvalue
    assert t_test(first, second) == pytest.approx(expected)


@pytest.mark.parametrize(("first", "second"), [([80], [70, 71]), ([80, 80], [70, 70])])
def test_no_spread_gives_no_p_value(first, second):
    assert t_test(first, second) is None


def test_the_bootstrap_agrees_with_the_normal_approximation():
    first, second = np.repeat([[1, 0, 1, 0], [0, 1, 1, 0]], [120, 80, 1500, 300], axis=1)
    error = (first - second).std() / 2000**0.5
    found = paired_bootstrap(first, second)
    assert found.mean == pytest.approx(0.02)
    assert (found.low, found.high) == pytest.approx(
        stats.norm.interval(0.95, 0.02, error), abs=1e-3
    )
    assert found.p == pytest.approx(2 * stats.norm.sf(0.02 / error), abs=3e-3)


def test_equal_verdicts_are_no_difference_whatever_the_order_of_seeds():
    right = np.random.default_rng(0).random((3, 50)) < 0.7
    assert paired_bootstrap(right, right[::-1]) == (0, 0, 0, 1)
