import json
import pickle
import random

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, precision_score, recall_score, roc_auc_score

from deadpan import DeadpanWarning, Detector, InputError, Sample, adapt, evaluate, train
from deadpan.cli.main import main
from deadpan.config import PassageConfig
from deadpan.evaluation.metrics import average_precision
from deadpan.evaluation.thresholds import threshold_for_f1, threshold_for_precision
from deadpan.export import export
from deadpan.steps.calibration import fit_logistic
from deadpan.training import adapt as adapting
from deadpan.training import top_layers
from deadpan.training.correction import corrected, fit_correction
from tests.support import tiny
from tests.support.labelling import write_csv


def texts(count, seed):
    return [post.replace(tags=()) for post in tiny.posts(count, seed)]


def rarely_sarcastic(count, seed):
    """The detector's own task, but only a third of what it flags is sarcastic."""
    draw = random.Random(seed)
    return [post.replace(label=post.label and draw.random() < 1 / 3) for post in texts(count, seed)]


def about_rain(count, seed):
    """Another task, which the detector's log-odds say nothing of."""
    return [post.replace(label="rain" in post.text.split()) for post in texts(count, seed)]


def probabilities(detector, samples):
    return np.array([prediction.probability for prediction in detector.predict_many(samples)])


def verdicts(detector, samples):
    return [prediction.sarcastic for prediction in detector.predict_many(samples)]


def test_average_precision_agrees_with_scikit_learn():
    draw = np.random.default_rng(0)
    labels, scores = draw.integers(2, size=200), draw.integers(30, size=200) / 30
    assert average_precision(labels, scores) == pytest.approx(
        average_precision_score(labels, scores)
    )


def test_newtons_method_agrees_with_scikit_learn():
    draw = np.random.default_rng(0)
    features = draw.normal(size=(200, 4)) * [1, 5, 0.2, 30]
    labels = (features[:, :2].sum(axis=1) + draw.normal(size=200) > 0).astype(int)
    expected = LogisticRegression(C=1 / 3, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    assert fit_logistic(features, labels, np.zeros(200), 3) == pytest.approx(
        expected.fit(features, labels).coef_[0], abs=1e-5
    )


def test_thresholds_by_hand():
    scores = np.array([0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.3, 0.1])
    labels = np.array([1, 1, 0, 1, 1, 0, 1, 0, 0])
    assert threshold_for_precision(labels, scores, 0.8) == (0.5, 0.8)
    assert threshold_for_precision(labels, scores, 0.7) == (0.5, 0.8)  # 5 of 7 would part a tie
    assert threshold_for_precision(labels, scores, 0.6) == (0.3, 0.8)
    assert threshold_for_precision(labels, scores, 0.9) == (None, 0.8)  # 2 of 2 is too few
    # Expected F1 for the top one, two and three: 1.6 / 2.5, 2.8 / 3.5 and 3 / 4.5.
    assert threshold_for_f1(np.array([0.1, 0.8, 0.6])) == 0.6


def test_a_wrong_share_is_mended_by_the_calibration_alone(tiny_detector):
    adapted, unseen = adapt(rarely_sarcastic(60, 1), model=tiny_detector), rarely_sarcastic(300, 2)
    record, found = adapted.manifest.adaptation, probabilities(adapted, unseen)
    assert (record.level, adapted.manifest.step("head")) == ("calibration", None)
    assert record.after["log_loss"][0] < record.before["log_loss"][0] / 2
    assert found.mean() == pytest.approx(1 / 6, abs=0.07)
    assert evaluate(adapted, unseen)["auc"] == pytest.approx(evaluate(tiny_detector, unseen)["auc"])


def test_a_head_learns_what_the_detector_did_not_know_and_is_stored(tiny_detector, tmp_path):
    adapted, unseen = adapt(about_rain(300, 1), tmp_path, model=tiny_detector), about_rain(200, 2)
    labels, found = [sample.label for sample in unseen], probabilities(adapted, unseen)
    assert adapted.manifest.adaptation.level == "head"
    assert roc_auc_score(labels, probabilities(tiny_detector, unseen)) < 0.65
    assert roc_auc_score(labels, found) > 0.85
    assert found.mean() == pytest.approx(np.mean(labels), abs=0.06)
    for twin in (Detector.load(tmp_path), pickle.loads(pickle.dumps(adapted))):
        assert probabilities(twin, unseen) == pytest.approx(found, abs=1e-6)
        assert twin.threshold == adapted.threshold != 0.5


def test_a_head_gives_long_texts_what_was_fitted_for_them(tiny_detector):
    passages = PassageConfig(whole_words=2, words=2, gain=1)
    config = tiny_detector.config.model_copy(update={"passages": passages})
    steps = [*config.steps(tiny.TAGS), tiny_detector.manifest.steps[-1]]
    base = tiny_detector.changed(steps=steps)
    readings = adapting._readings(rows := about_rain(100, 1), adapting._read(base, rows))
    added = fit_correction(readings, 0.1)
    adapted = base.changed(steps=[*steps, *(step.model_dump() for step in added)])
    verdicts = list(adapted.predict_many(rows))
    assert any(verdict.passage for verdict in verdicts)
    assert [v.log_odds for v in verdicts] == pytest.approx(corrected(readings, added), abs=1e-4)


def test_labels_that_say_nothing_buy_no_head(tiny_detector):
    for seed in range(3):
        draw = random.Random(seed)
        noise = [post.replace(label=draw.random() < 0.3) for post in texts(200, seed)]
        with pytest.warns(DeadpanWarning, match="cannot predict these labels"):
            adapted = adapt(noise, model=tiny_detector)
        assert adapted.manifest.adaptation.level == "calibration"
        assert verdicts(adapted, texts(100, 9)) == verdicts(tiny_detector, texts(100, 9))


def test_the_top_layers_are_taken_where_they_do_better(tiny_settings, tmp_path, monkeypatch):
    settings = tiny_settings | {"encoders.text.tune": "top", "model.width": 16}
    train(texts(120, 0), tmp_path / "base", settings=settings)
    monkeypatch.setattr(adapting, "_ROWS_FOR_LAYERS", 100)
    monkeypatch.setattr(adapting, "_ROWS_FOR_A_HEAD", 1000)
    monkeypatch.setitem(top_layers._TRAINING, "learning_rate", 0.01)
    adapt(about_rain(300, 1), tmp_path / "mine", model=tmp_path / "base")
    mine = Detector.load(tmp_path / "mine")
    assert mine.manifest.adaptation.level == "top layers"
    assert evaluate(mine, about_rain(200, 2))["auc"] > 0.85


def test_a_precision_is_reached_on_new_rows_or_said_to_be_out_of_reach(tiny_detector):
    adapted, unseen = (
        adapt(about_rain(400, 1), model=tiny_detector, precision=0.85),
        about_rain(400, 2),
    )
    flagged = [verdict.sarcastic for verdict in adapted.predict_many(unseen)]
    assert precision_score([sample.label for sample in unseen], flagged) > 0.75
    with pytest.warns(DeadpanWarning, match="out of reach"):
        hopeless = adapt(rarely_sarcastic(100, 1), model=tiny_detector, precision=0.95)
    assert hopeless.manifest.adaptation.precision is None


@pytest.mark.parametrize("count", [1, 2, 7])
def test_a_few_corrections_stick_and_change_no_other_row(tiny_detector, tmp_path, count):
    rows, others = texts(count, 0), [Sample(f"{post.text} day") for post in texts(50, 1)]
    pairs = zip(rows, verdicts(tiny_detector, rows), strict=True)
    corrected_rows = [row.replace(label=not verdict) for row, verdict in pairs]
    adapt([*corrected_rows, *others[:3]], tmp_path, model=tiny_detector)
    adapted = Detector.load(tmp_path)
    assert verdicts(adapted, rows) == [row.label for row in corrected_rows]
    assert adapted.predict(rows[0]).overruled == pytest.approx(
        tiny_detector.predict(rows[0]).probability, abs=1e-5
    )
    assert probabilities(adapted, others) == pytest.approx(probabilities(tiny_detector, others))
    assert adapted.explain(rows[0]).words == tiny_detector.explain(rows[0]).words
    assert "a person's label decides" in adapted.explain(rows[0]).prediction.warnings[-1]
    assert not tiny_detector.explain(rows[0]).prediction.warnings


def test_adapting_again_keeps_the_earlier_corrections(tiny_detector):
    first, second = Sample("love the rain today", label=1), Sample("love the sun today", label=1)
    once = adapt([first, second], model=tiny_detector)
    twice = adapt([second.replace(label=0)], model=once)
    assert probabilities(twice, [first, second]).round(6).tolist() == [1, 0]


def test_rows_without_any_label_are_refused(tiny_detector):
    with pytest.raises(InputError, match="has no labels"):
        adapt([Sample("what a day")], model=tiny_detector)


def test_labels_for_sentiment_alone_give_a_detector_that_output(tiny_detector, tmp_path):
    def felt(count, seed):
        rows = about_rain(count, seed)
        return [Sample(r.text, sentiment="negative" if r.label else "positive") for r in rows]

    adapt(felt(300, 1), tmp_path, model=tiny_detector)
    adapted, unseen = (
        Detector.load(tmp_path),
        [s.replace(text=f"{s.text} day") for s in felt(200, 2)],
    )
    found = [prediction.sentiment for prediction in adapted.predict_many(unseen)]
    recall = recall_score([sample.sentiment for sample in unseen], found, average="macro")
    assert recall > 0.75 and adapted.manifest.adaptation.sentiment.after > 0.75
    assert evaluate(adapted, unseen).sentiment["macro_recall"] == pytest.approx(recall)
    assert probabilities(adapted, unseen) == pytest.approx(probabilities(tiny_detector, unseen))


def test_the_command(tiny_detector_folder, tmp_path, capsys):
    rows = [(post.text, post.label) for post in rarely_sarcastic(60, 1)]
    table, mine = (
        str(write_csv(tmp_path / "a.csv", ["text", "label"], rows)),
        str(tmp_path / "mine"),
    )
    arguments = ["adapt", table, "--model", str(tiny_detector_folder)]
    assert main([*arguments, "-o", mine, "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["rows"], answer["threshold"]) == (60, Detector.load(mine).threshold)
    assert main([*arguments, "-o", mine]) == 0
    assert f"{answer['after']['log_loss'][0]:.3f}" in capsys.readouterr().out

    assert main(["evaluate", table, "--model", mine]) == 2
    assert "learned from 60 of these 60 rows" in capsys.readouterr().err
    assert main(["evaluate", table, "--model", mine, "--keep-seen", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["auc"] == pytest.approx(
        answer["after"]["auc"][0], abs=0.02
    )
    assert main([*arguments, "-o", str(tiny_detector_folder)]) == 2
    assert main([*arguments, "-o", mine, "--precision", "70"]) == 2
    assert "--precision must lie between 0 and 1" in capsys.readouterr().err


@pytest.mark.parametrize("precision", ["int8", "fp32"])
def test_an_adapted_detector_is_exported_with_all_that_it_learned(
    tiny_detector, tmp_path, precision
):
    rows = [r.replace(sentiment=("positive", "negative")[r.label]) for r in about_rain(300, 1)]
    adapted = adapt(rows, model=tiny_detector)
    assert [step.step for step in adapted.steps][-3:] == ["calibration", "head", "labels"]
    export(adapted, tmp_path, precision, rows)
    exported, unseen = Detector.load(tmp_path), about_rain(100, 2)
    assert verdicts(exported, rows) == verdicts(adapted, rows)
    assert np.abs(probabilities(exported, unseen) - probabilities(adapted, unseen)).mean() < 0.03
    ours, theirs = ([p.sentiment for p in d.predict_many(unseen)] for d in (exported, adapted))
    assert np.mean(np.equal(ours, theirs)) > 0.9


def test_a_folder_with_a_bundled_name_is_not_passed_over_in_silence(
    tiny_detector_folder, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "a.csv", ["text", "label"], [["what a day", 1]])
    assert not main(["adapt", "a.csv", "--model", str(tiny_detector_folder), "-o", "post"])
    assert "--model ./post" in capsys.readouterr().out
    assert Detector.load("./post").manifest.adaptation
    with pytest.warns(DeadpanWarning, match=r"write \./post"):
        assert not Detector.load("post", lazy=True).manifest.adaptation
