import json

import pytest
from sklearn.metrics import accuracy_score, f1_score, recall_score

from deadpan import DeadpanWarning, Detector, InputError, evaluate, train
from deadpan.cli.main import main
from deadpan.data.dataset import load_dataset
from deadpan.evaluation.sentiment import sentiment_scores
from deadpan.export import export
from tests.support import tiny
from tests.support.labelling import write_csv

POSTS = [
    post.replace(tags=(), sentiment="negative" if "rain" in post.text.split() else "positive")
    for post in tiny.posts(400)
]


def test_the_scores_agree_with_scikit_learn():
    true = ["negative"] * 5 + ["neutral"] * 3 + ["positive"] * 4
    found = [*true[2:], "negative", "positive"]
    scores = sentiment_scores(true, found)
    assert scores["accuracy"] == pytest.approx(accuracy_score(true, found))
    assert scores["macro_recall"] == pytest.approx(recall_score(true, found, average="macro"))
    assert scores["macro_f1"] == pytest.approx(f1_score(true, found, average="macro"))
    assert scores["confusions"]["negative"] == {"negative": 3, "neutral": 2, "positive": 0}


def test_only_a_column_of_the_three_words_is_taken_for_sentiment(tmp_path):
    def read(*cells, **columns):
        rows = [["a day", 1, cell] for cell in cells]
        table = write_csv(tmp_path / "a.csv", ["text", "label", "Sentiment"], rows)
        return [sample.sentiment for sample in load_dataset(table, columns).samples]

    assert read(" Positive", "", "negative") == ["positive", None, "negative"]
    assert read("0.4", "-1") == [None, None]
    with pytest.raises(InputError, match=r"row 2: '0\.4' is not a sentiment"):
        read("0.4", sentiment="Sentiment")


def test_a_table_may_have_either_label_in_each_row(tiny_settings, tmp_path):
    rows = [
        p.replace(label=None) if n % 3 == 0 else p.replace(sentiment=None) if n % 3 == 1 else p
        for n, p in enumerate(POSTS)
    ]
    detector = train(
        rows,
        tmp_path / "mine",
        settings=tiny_settings
        | {
            "encoders.text.tune": "all",
            "train.monitor": "loss",
            "train.encoder_learning_rate": 0.005,
            "train.epochs": 6,
        },
    )
    scores = detector.manifest.metrics["test"]
    assert scores["auc"] > 0.9 and scores["sentiment_accuracy"] > 0.8
    export(detector, tmp_path / "copy", "fp32", POSTS[:8])
    copied = Detector.load(tmp_path / "copy").predict(POSTS[0])
    assert copied.sentiment_score == pytest.approx(
        detector.predict(POSTS[0]).sentiment_score, abs=1e-3
    )


@pytest.mark.real
def test_a_table_with_sentiment_alone_reports_no_score_for_sarcasm(tiny_settings, tmp_path, capsys):
    table = str(
        write_csv(tmp_path / "a.csv", ["text", "sentiment"], [[p.text, p.sentiment] for p in POSTS])
    )
    flags = [f"--set={key}={value}" for key, value in (tiny_settings | {"train.epochs": 1}).items()]
    assert main(["train", table, "-o", str(tmp_path / "mine"), *flags]) == 0
    metrics = Detector.load(tmp_path / "mine").manifest.metrics
    assert "valid" not in metrics and all(name.startswith("sentiment") for name in metrics["test"])
    capsys.readouterr()
    assert main(["evaluate", table, "--model", str(tmp_path / "mine"), "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["sentiment"]["accuracy"] == metrics["test"]["sentiment_accuracy"]
    assert "auc" not in answer


def test_a_model_without_that_output_says_so(tiny_settings):
    with pytest.warns(DeadpanWarning, match="svm learns no sentiment"):
        detector = train(POSTS[:100], architecture="svm", settings=tiny_settings)
    with pytest.raises(InputError, match="sentiment only"):
        evaluate(detector, [p.replace(label=None, text=f"{p.text} anew") for p in POSTS[:9]])
