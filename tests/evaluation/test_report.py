import json
import re

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from deadpan import Sample, train
from deadpan.cli.main import main
from deadpan.compose import router
from deadpan.evaluation.evaluate import Evaluation
from deadpan.evaluation.plots import detector as plots
from deadpan.evaluation.report import write_report
from deadpan.evaluation.slices import confident_errors, slice_scores
from tests.support import tiny
from tests.support.media import tone
from tests.support.screens import check_screen
from tests.support.scripted_detector import scripted_detector

ATTACK = "<script>window.hit=1</script>"


def evaluation_of(samples, probabilities):
    return Evaluation(samples, np.array(probabilities), data="posts")


@pytest.fixture
def open_page(browser):
    page = browser.new_page()

    def show(path):
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    yield show
    page.close()


def test_the_command_writes_every_section(tiny_detector_folder, tmp_path, open_page, capsys):
    lines = ["text,tags,image,speaker,group,label"]
    for index, post in enumerate(tiny.posts(24, seed=5, pictures=True)):
        post.image.save(tmp_path / f"{index}.png")
        label = post.label if index > 3 else 1 - post.label
        lines.append(
            f"{post.text} {ATTACK},{' '.join(post.tags)},{index}.png,{ATTACK},g{index % 2},{label}"
        )
    table, report = tmp_path / "<b>posts.csv", tmp_path / "report.html"
    table.write_text("\n".join(lines))
    flags = ["--model", str(tiny_detector_folder), "--report", str(report), "--json"]
    assert main(["evaluate", str(table), *flags]) == 0
    page = open_page(report)
    for section in ("confusion", "reliability", "subspaces", "edges"):
        assert page.locator(f"#{section} img").count() == 1
    assert page.locator("#by-group tr").count() == 3
    assert ATTACK in page.inner_text("#by-speaker")
    assert ATTACK in page.inner_text("#errors")
    assert "<b>posts.csv" in page.inner_text("h1")
    assert page.locator("script").count() == 0
    assert page.locator("#errors img").count() == page.locator("#errors article").count() > 0
    assert json.loads(capsys.readouterr().out)["auc"] > 0.7
    check_screen(page, "report")


def test_each_detector_is_credited_with_its_rows(tiny_detector, tmp_path, open_page):
    members = {"dialogue": scripted_detector(), "post": tiny_detector}
    detectors = router(members, {"dialogue": ["audio"]})
    samples = [*tiny.posts(6), Sample("heard", audio=(tone(1), 16000), label=1)]
    evaluation = evaluation_of(samples, [0.1, 0.9] * 3 + [0.9])
    write_report(detectors, evaluation, tmp_path / "report.html", ["a row was odd"])
    page = open_page(tmp_path / "report.html")
    assert re.findall(r"for (\d) of the samples", page.inner_text("main")) == ["6", "1"]
    assert page.inner_text(".warning") == "Note: a row was odd."


def test_a_baseline_shows_sound_and_names_a_missing_file(tmp_path, open_page):
    settings = {"encoders.text.name": None, "train.epochs": 1}
    detector = train(tiny.posts(40), architecture="textcnn", settings=settings)
    tone = np.sin(np.arange(16_000) / 5).astype(np.float32), 8000
    samples = [
        Sample("fine \ud83d", audio=tone, context=[ATTACK], label=0),
        Sample("great", image=tmp_path / "<i>gone.png", tags=[ATTACK], label=0),
    ]
    write_report(detector, evaluation_of(samples, [0.9, 0.8]), tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    assert page.locator("#subspaces, #edges, #by-group, script").count() == 0
    assert "<i>gone.png: no such file" in page.inner_text("#errors")
    page.wait_for_function("document.querySelector('audio').duration > 0")
    assert page.evaluate("document.querySelector('audio').duration") == pytest.approx(2, abs=0.2)


def test_slices():
    samples = [
        Sample("a b c d e", group="x", label=1),
        Sample("a b c d e f", group="y", label=1),
        Sample("a " * 51, group="y", label=0),
        Sample(tags="dog", label=0),
    ]
    found = slice_scores(evaluation_of(samples, [0.9, 0.2, 0.1, 0.7]))
    summary = {k: [(s.name, s.size, s.metrics["accuracy"]) for s in v] for k, v in found.items()}
    assert summary == {
        "group": [("y", 2, 0.5), ("x", 1, 1), ("(not given)", 1, 0)],
        "length": [
            ("no text", 1, 0),
            ("1 to 5 words", 1, 1),
            ("6 to 10 words", 1, 0),
            ("over 50 words", 1, 1),
        ],
    }


def test_rare_speakers_are_gathered():
    samples = [Sample(speaker=str(index % 25), label=index % 2) for index in range(70)]
    speakers = slice_scores(evaluation_of(samples, [0.5] * 70))["speaker"]
    assert [(s.name, s.size) for s in speakers[-2:]] == [("19", 3), ("(5 others)", 10)]


def test_errors_confusion_and_reliability():
    labels, probabilities = [0, 0, 0, 1, 1, 1, 0], [0.62, 0.95, 0.11, 0.13, 0.45, 0.99, 0.5]
    result = evaluation_of([Sample(label=label) for label in labels], probabilities)
    assert confident_errors(result, 0, 2) == [1, 0]
    assert confident_errors(result, 1, 5) == [3, 4]
    expected = confusion_matrix(labels, result.probabilities >= 0.5)
    assert plots.confusion_counts(result).tolist() == expected.tolist()
    curve = plots.plot_reliability(result).axes[0].lines[1].get_xydata()
    np.testing.assert_allclose(curve, [[0.12, 0.5], [0.45, 1], [0.5, 0], [0.62, 0], [0.97, 0.5]])


def test_edge_weights_follow_the_training_log(tiny_detector):
    lines = plots.plot_edge_weights(tiny_detector.log).axes[0].lines
    drawn = {line.get_label(): list(line.get_ydata()) for line in lines}
    assert drawn["text teaches tags"] == [row["weight_homo/text>tags"] for row in tiny_detector.log]
    assert list(drawn) == ["text teaches tags", "tags teaches text"]
