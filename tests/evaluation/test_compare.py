import json
import shutil
from statistics import mean, stdev

import numpy as np
import pytest
from scipy.stats import binomtest
from scipy.stats import t as student
from sklearn.metrics import f1_score, roc_auc_score

from deadpan import DeadpanWarning, Detector, InputError, Sample, adapt, evaluate, train
from deadpan.cli.main import main
from deadpan.data.labelled import Dataset
from deadpan.evaluation.compare import _against_best, _over_seeds, compare
from deadpan.evaluation.significance import holm
from deadpan.io.tables import read_table, write_table
from deadpan.store.seen import are_among, row_hashes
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

    aucs, chance = (
        report["seeds"]["test"]["auc"],
        saved("a.csv", id=[p.id for p in POSTS], prob=[0.5] * 200),
    )
    ours, other = (row["auc"] for row in run("compare", "--model", "Ours=mine", chance, "--json"))
    assert (ours["value"], ours["deviation"]) == pytest.approx((aucs["mean"], aucs["deviation"]))
    assert ours["seeds"] == pytest.approx(aucs["values"]) and "seeds" not in other
    table = run("compare", "--model", "Ours=mine", chance, "--format", "markdown")
    assert "| Ours |" in table and f"± {100 * aucs['deviation']:.1f}" in table
    assert "Differences from the best" in table

    assert "±" in run("train", "-o", "mine", "--seeds", "2", *flags)
    assert len(Detector.load("mine").other_seeds) == 1


def test_the_chance_of_the_seeds_widens_an_interval():
    drawn = np.full(20_000, 0.6)
    seeds = [(value, drawn) for value in (0.5, 0.6, 0.7)]
    mean, resamples, _ = _over_seeds(seeds, np.random.default_rng(0))
    expected = student.interval(0.95, 2, mean, 0.1 / 3**0.5)
    assert np.quantile(resamples, [0.025, 0.975]) == pytest.approx(expected, abs=0.02)


def test_rows_that_one_model_learned_from_are_left_out_for_all(tiny_detector):
    rows = [post.replace(text=f"{post.text} {n}", tags=()) for n, post in enumerate(POSTS[:60])]
    models = {"plain": tiny_detector, "adapted": adapt(rows[:25], model=tiny_detector)}
    with pytest.warns(DeadpanWarning, match="25 of these 60 rows"):
        title = compare(rows, models).title
    assert "35 rows" in title and "25 rows that a model learned from are left out" in title


def test_without_labels_the_verdicts_that_differ_are_listed(run, tiny_detector, tmp_path):
    texts = ["love the rain today", "the train is late", "what a day"]
    write_csv(tmp_path / "posts.csv", ["text"], [[text] for text in texts])
    was = tiny_detector.predict(texts[1]).sarcastic
    adapt([Sample(texts[1], label=not was)], "new", model=tiny_detector)
    models = ["--model", f"old={tiny_detector.folder}", "--model", "new"]
    answer = run("compare", *models, "--json")
    (row,) = answer["differences"]
    assert (row["text"], row["where"]) == (texts[1], "posts.csv, row 3")
    assert [row["verdicts"][name]["sarcastic"] for name in ("old", "new")] == [was, not was]
    assert answer["detectors"]["old"]["fingerprint"] == tiny_detector.fingerprint
    assert "differ on 1 of 3 rows" in run("compare", *models)
    assert "only two detectors" in run("compare", *models[:2], status=2)


def numbered(name):
    return [post.replace(text=f"{post.text} {name}{n}", tags=()) for n, post in enumerate(POSTS)]


@pytest.mark.parametrize("key", ["start_from", "encoders.text.start_from"])
def test_training_further_forgets_no_row_and_serves_any_language(tiny_settings, tmp_path, key):
    settings = tiny_settings | {"train.epochs": 1, "encoders.text.tune": "top"}
    train(numbered("a"), tmp_path / "a", modalities="text", settings=settings | {"language": "en"})
    italian = [post.replace(language="it") for post in numbered("b")]
    train(
        italian, tmp_path / "b", modalities="text", settings=settings | {key: str(tmp_path / "a")}
    )
    assert evaluate(Detector.load(tmp_path / "b"), numbered("a")).seen == 160


def test_a_long_reply_is_known_with_other_turns_and_a_short_one_is_not():
    long, short = "what a lovely day this is again", "yeah right"
    seen = {"train": row_hashes([Sample(text, context=["a", "b"]) for text in (long, short)])}
    asked = [Sample(long, context="b"), Sample(short, context="b"), Sample(long, tags="dog")]
    assert are_among(asked, seen, "train").tolist() == [True, False, False]


def test_the_training_split_is_compared_only_on_request_and_the_caption_says_so(tiny_detector):
    rows = numbered("a")[:30]
    models = {"plain": tiny_detector, "adapted": adapt(rows, model=tiny_detector)}
    data = Dataset("rows", {"train": rows})
    with pytest.raises(InputError, match="keep_seen"):
        compare(data, models, split="train")
    title = compare(data, models, split="train", keep_seen=True).title
    assert "30 rows that a model learned from are kept" in title


def test_one_models_own_test_split_serves_all(tiny_detector, tiny_settings):
    mine = train(numbered("a"), modalities="text", settings=tiny_settings | {"train.epochs": 1})
    table = compare(numbered("a"), {"plain": tiny_detector, "mine": mine}, split="test")
    assert "test: 20 rows" in table.title


def test_a_base_rate_reaches_every_seed(tiny_detector_folder, tmp_path):
    shutil.copytree(tiny_detector_folder, tmp_path / "two")
    shutil.copytree(tiny_detector_folder, tmp_path / "two" / "seeds" / "1")
    two = Detector.load(tmp_path / "two", base_rate=1e-4)
    table = compare(numbered("a"), {"two": two, "plain": Detector.load(tiny_detector_folder)})
    ours, plain = (result.details["accuracy"] for result in table.results)
    assert ours["deviation"] == 0 and ours["value"] < plain["value"]


def test_many_equal_models_are_seldom_told_apart():
    random, false = np.random.default_rng(0), 0
    for _ in range(200):
        values = random.normal(0.7, 0.02, 10)
        scores = {str(n): (v, random.normal(v, 0.02, 1000), {}) for n, v in enumerate(values)}
        behind = [each["against_best"] for each in _against_best(scores).values()]
        false += any(each and each["p"] < 0.05 for each in behind)
    assert false <= 0.07 * 200


def test_a_wide_gap_is_marked_however_many_models_there_are():
    random = np.random.default_rng(0)
    values = [0.95, *[0.55] * 14]
    scores = {str(n): (v, random.normal(v, 0.02, 1000), {}) for n, v in enumerate(values)}
    _, *others = _against_best(scores).values()
    assert max(each["against_best"]["p"] for each in others) < 0.001


def test_the_named_encoding_serves_for_each_file_that_is_not_unicode(run, tmp_path):
    texts = [f"{post.text} ő {post.id}" for post in POSTS]
    for name, column, encoding in [
        ("posts.csv", "label", "cp1250"),
        ("same.csv", "prediction", "cp1250"),
        ("ours.csv", "prediction", "utf-8"),
        ("wide.csv", "prediction", "utf-16"),
    ]:
        lines = [f"text,{column}", *(f"{t},{y}" for t, y in zip(texts, LABELS, strict=True))]
        (tmp_path / name).write_text("\n".join(lines), encoding)
    (tmp_path / "big.csv").write_text("\ufeff" + "\n".join(lines), "utf-16-be")
    files = [f"--predictions={name}.csv" for name in ("same", "ours", "wide", "big")]
    found = run("compare", *files, "--encoding", "cp1250", "--json")
    counts = [(e["samples"], e["sarcastic"], e["seen"], e["accuracy"]["value"]) for e in found]
    assert counts == [(200, LABELS.sum(), 0, 1)] * 4


def test_predictions_with_decimal_commas_and_decomposed_accents(run, tmp_path):
    write_csv(tmp_path / "posts.csv", ["text", "label"], [("caf\xe9 a", 1), ("caf\xe9 b", 0)])
    theirs = "text;probability\ncafe\u0301 b;0,125\ncafe\u0301 a;0,75\n"
    (tmp_path / "theirs.csv").write_text(theirs, "utf-8")
    found, _ = run("compare", "--predictions=theirs.csv", saved("b.csv", pred=[1, 1]), "--json")
    assert (found["samples"], found["accuracy"]["value"]) == (2, 1)
