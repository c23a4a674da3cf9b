from itertools import combinations

import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from deadpan.apps.corpus.labelling.agreement import agreement_of
from tests.support.labelling import corpus_command, corpus_of_posts, import_scripted

UNITS = st.lists(st.dictionaries(st.sampled_from("abc"), st.integers(0, 1)), max_size=25)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(UNITS)
def test_coefficients_equal_the_reference_libraries(units):
    found = agreement_of(units)
    for pair in found.pairs:
        shared = [unit for unit in units if set(pair.annotators) <= set(unit)]
        first, second = ([unit[name] for unit in shared] for name in pair.annotators)
        if len({*first, *second}) == 1:
            assert pair.kappa is None
        else:
            assert pair.kappa == pytest.approx(cohen_kappa_score(first, second))
    if len({label for unit in units if len(unit) > 1 for label in unit.values()}) < 2:
        assert found.alpha is None
    else:
        table = [[unit.get(name, np.nan) for unit in units] for name in "abc"]
        assert found.alpha == pytest.approx(
            krippendorff.alpha(table, level_of_measurement="nominal")
        )


def test_kappa_is_the_latest_rounds_mean_over_pairs(tmp_path):
    folder = corpus_of_posts(tmp_path / "corpus", 40)
    draw = np.random.default_rng(0)
    earlier, later = ({name: draw.integers(0, 2, 40) for name in "abc"} for _ in range(2))
    import_scripted(folder, **earlier)
    corpus_command("round", folder)
    import_scripted(folder, **later)

    def mean_kappa(labels, rows=slice(None)):
        pairs = combinations(labels.values(), 2)
        return pytest.approx(np.mean([cohen_kappa_score(a[rows], b[rows]) for a, b in pairs]))

    report = corpus_command("agreement", folder, "--json")
    assert (report["round"], report["kappa"]) == (2, mean_kappa(later))
    assert report["rounds"][0]["kappa"] == mean_kappa(earlier)
    by_source = {part["source"]: part["kappa"] for part in report["sources"]}
    assert by_source["odd"] == mean_kappa(later, slice(1, None, 2))
    assert f"{report['kappa']:.3f}" in corpus_command("agreement", folder)


def test_no_labels_and_one_class_give_no_coefficient(tmp_path):
    folder = corpus_of_posts(tmp_path / "corpus", 3)
    assert corpus_command("agreement", folder, "--json")["kappa"] is None
    import_scripted(folder, a=[0, 0, 0], b=[0, 0, 0])
    report = corpus_command("agreement", folder, "--json")
    assert (report["kappa"], report["alpha"], report["pairs"][0]["observed"]) == (None, None, 1)
    assert "undefined" in corpus_command("agreement", folder)


def test_catching_up_in_a_partial_round_counts_towards_the_full_one(tmp_path):
    folder = corpus_of_posts(tmp_path / "corpus", 8)
    quick, late = [1, 0, 1, 0, 1, 0, 1, 0], [0, 0, 1, 0, 1, 0, 1, 1]
    import_scripted(folder, a=quick, b=late[:2])
    corpus_command("round", folder, "--only-disagreements")
    import_scripted(folder, a=[1], b=[1, None, *late[2:]])
    full, partial = corpus_command("agreement", folder, "--json")["rounds"]
    assert (full["items"], partial["items"]) == (8, 1)
    assert full["kappa"] == pytest.approx(cohen_kappa_score(quick, late))
    assert "2 (disagreements)" in corpus_command("agreement", folder)
