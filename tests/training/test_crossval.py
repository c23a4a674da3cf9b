import csv
import json
from statistics import stdev

import pytest

from deadpan import Detector
from deadpan.cli.main import main
from deadpan.data.dataset import load_dataset
from deadpan.errors import DeadpanWarning, InputError
from deadpan.training import crossval
from deadpan.training.configure import build_config
from tests.support import tiny

LINES = [
    post.replace(speaker=f"voice {number % 9}", group=f"show {number % 3}", tags=())
    for number, post in enumerate(tiny.posts(90))
]


@pytest.fixture
def fits(monkeypatch):
    calls, fit = [], crossval.fit

    def recorded(config, train, valid, **options):
        calls.append((config, train, valid))
        return fit(config, train, valid, **options)

    monkeypatch.setattr(crossval, "fit", recorded)
    return calls


def speakers(samples):
    return {sample.speaker for sample in samples}


def test_no_speaker_crosses_between_training_validation_and_test(fits, tiny_settings):
    config = build_config(settings=tiny_settings | {"train.epochs": 1, "model.width": 8})
    result = crossval.cross_validate(load_dataset(LINES), config, "speaker", k=3)
    assert sorted(line.id for line in result.pooled.samples) == sorted(line.id for line in LINES)
    for (_, train, valid), fold in zip(fits, result.folds, strict=True):
        parts = [speakers(part) for part in (train, valid, fold.samples)]
        assert all(parts)
        assert sum(map(len, parts)) == len(set.union(*parts)) == 9


def test_a_fitted_model_learns_from_every_row_and_chooses_by_group(fits):
    config = build_config("svm", modalities="speaker")
    result = crossval.cross_validate(load_dataset(LINES), config, "group")
    assert [fold.split for fold in result.folds] == ["show 0", "show 1", "show 2"]
    assert [(c.model["validate_by"], len(train)) for c, train, _ in fits] == [("group", 60)] * 3


def test_rows_with_nothing_to_judge_are_left_out_and_counted():
    lines = [line.replace(speaker=None) for line in LINES[:5]] + LINES[5:]
    with pytest.warns(DeadpanWarning, match="5 rows have no speaker"):
        result = crossval.cross_validate(
            load_dataset(lines), build_config("majority", modalities="speaker"), "group"
        )
    assert len(result.pooled.samples) == 85


def test_a_fold_that_would_train_on_one_class_is_refused():
    lines = [line.replace(group=f"show {line.label}") for line in LINES]
    with pytest.raises(InputError, match="without show 0, every row"):
        crossval.cross_validate(load_dataset(lines), build_config("majority"), "group")


def test_the_command_reports_folds_and_an_interval_and_saves(tiny_text, tmp_path, capsys):
    with (tmp_path / "lines.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *((s.text, s.label) for s in LINES)])
    arguments = ["train", str(tmp_path / "lines.csv"), "--architecture", "svm", "--folds", "3"]
    arguments += ["--protocol", "stratified", "--set", f"encoders.text.name={tiny_text}"]
    arguments += ["--set", "encoders.text.pooling=mean"]
    assert not main([*arguments, "--json", "-o", str(tmp_path / "out")])
    report = json.loads(capsys.readouterr().out)
    hits = sum(fold["accuracy"] * fold["samples"] for fold in report["folds"])
    low, high = report["pooled"]["intervals"]["accuracy"]
    assert 0.5 < low < hits / 90 == pytest.approx(report["pooled"]["accuracy"])
    assert hits / 90 < high
    assert report["deviation"]["f1"] == pytest.approx(stdev(f["f1"] for f in report["folds"]))
    assert Detector.load(tmp_path / "out").config.architecture == "svm"
    assert not main(arguments)
    assert f"{low:.3f} to {high:.3f}" in capsys.readouterr().out


def test_the_saved_detector_also_learns_from_rows_that_have_only_a_sentiment(tmp_path):
    rows = [(s.text, s.label, "") for s in LINES]
    rows += [(f"{s.text} again", "", ("positive", "negative")[s.label]) for s in LINES]
    with (tmp_path / "lines.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label", "sentiment"), *rows])
    arguments = ["train", str(tmp_path / "lines.csv"), "--protocol", "stratified", "--folds", "2"]
    arguments += ["--set", "encoders.text.kind=words", "--set", "train.epochs=1"]
    assert not main([*arguments, "--modalities", "text", "-o", str(tmp_path / "out")])
    assert Detector.load(tmp_path / "out").heads == {"sentiment"}
