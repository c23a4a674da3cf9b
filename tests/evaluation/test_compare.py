import json
from statistics import mean, stdev

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import f1_score, roc_auc_score

from deadpan import Detector
from deadpan.cli.main import main
from deadpan.evaluation.significance import holm
from deadpan.io.tables import read_table, write_table
from tests.support import tiny
from tests.support.labelling import write_csv
from tests.support.scripted_detector import scripted_detector, sigmoid

POSTS = tiny.posts(200)
LABELS = np.array([post.label for post in POSTS])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_csv(
        tmp_path / "posts.csv", ["id", "text", "label"], [(p.id, p.text, p.label) for p in POSTS]
    )

    def run(command, *arguments, status=0):
        assert main([command, "posts.csv", *arguments]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in arguments else out

    return run


def saved(name, **columns):
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    write_table(name, list(columns), rows)
    return f"--predictions={name}"


def test_files_by_order_and_by_id_against_scikit_learn_and_mcnemar(run):
    good = sigmoid(2 * LABELS - 1 + np.random.default_rng(0).normal(size=200))
    flags = (good >= 0.5) ^ (np.arange(200) < 20)
    files = [
        saved("good.csv", probability=good.tolist()),
        saved("a_b.jsonl", id=[p.id for p in POSTS][::-1], prediction=flags[::-1].tolist()),
        saved("poor.csv", pred=[1] * 200),
    ]
    best, near, poor = run("compare", *files, "--json")
    assert best["auc"]["value"] == pytest.approx(roc_auc_score(LABELS, good))
    assert (near["f1"]["value"], near["auc"]) == (pytest.approx(f1_score(LABELS, flags)), None)
    spoiled = int(((good >= 0.5) == LABELS)[:20].sum())
    assert near["accuracy"]["against_best"]["gap"] == pytest.approx((20 - 2 * spoiled) / 200)
    assert near["accuracy"]["against_best"]["p"] == pytest.approx(
        binomtest(spoiled, 20).pvalue, abs=0.03
    )
    assert poor["accuracy"]["against_best"]["p"] < 0.01 and not best["f1"]["against_best"]
    markdown, latex = (run("compare", *files, "--format", form) for form in ("markdown", "latex"))
    assert f"| good.csv | **{100 * best['accuracy']['value']:.1f} (" in markdown
    assert markdown.splitlines()[6].count("†") == 3
    assert latex.count(r"\textbf") == 4 and r"a\_b" in latex and "†" not in latex


def test_what_evaluate_writes_is_its_detector_again(run, monkeypatch):
    monkeypatch.setattr(Detector, "load", lambda *_, **__: scripted_detector(threshold=0.8))
    run("evaluate", "--predictions", "out.xlsx")
    first = next(iter(read_table("out.xlsx"))).cells
    assert first["sarcasm_probability"] == pytest.approx(
        scripted_detector().predict(first["text"]).probability
    )
    model, file = run("compare", "--model", "mine", "--predictions", "out.xlsx", "--json")
    assert model | {"model": ""} == file | {"model": ""}


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"probability": [0.5] * 199}, "199 rows of bad.csv do not match the 200"),
        ({"probability": [0.5] * 200, "id": range(1000, 1200)}, "do not match"),
        ({"probability": [0.5] * 200, "label": (1 - LABELS).tolist()}, "row 2: its label is not"),
        ({"score": [2.5] * 200}, "not a probability"),
        ({"id": range(200), "guess": [1] * 200}, "no column called probability"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(run, columns, cause):
    assert cause in run(
        "compare", saved("bad.csv", **columns), saved("b.csv", pred=[1] * 200), status=2
    )


def test_holms_correction_by_hand():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_seeds_give_a_mean_and_a_deviation(run, tiny_settings):
    flags = [f"--set={key}={value}" for key, value in (tiny_settings | {"train.epochs": 1}).items()]
    report = run("train", "-o", "mine", "--seeds", "3", "--json", *flags)
    spread = report["seeds"]["test"]["calibration_error"]
    assert len(set(values := spread["values"])) == 3
    assert (spread["mean"], spread["deviation"]) == pytest.approx((mean(values), stdev(values)))
    assert values[0] == Detector.load("mine").manifest.metrics["test"]["calibration_error"]
    assert "±" in run("train", "-o", "mine", "--seeds", "3", *flags)
