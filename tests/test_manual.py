"""The manual's examples run, and its figures and settings are those of the project."""

import json
import re

import pytest

from deadpan.cli.main import main
from deadpan.steps.base import STEPS
from recipes import figures
from scripts.manual import reference, results
from tests.support.examples import ROOT, blocks_of, run_page, write_example_files

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# test_analyst.py and test_outside_model.py run these two.
RUN_ELSEWHERE = ("summarise.md", "architectures.md")
# The released docs have the same commands, and test_released_docs.py runs them.
SLOW = ("fast", "line.wav", "episode.mp4", "clips/")


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


@pytest.fixture
def labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DEADPAN_CACHE", str(tmp_path / "cache"))
    return write_example_files(tmp_path)


@pytest.mark.real
@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if blocks_of(p) and p.name not in (*RUN_ELSEWHERE, "tutorial.md")],
    ids=lambda page: page.name,
)
def test_the_examples_of_a_page(page, labels, tmp_path, request):
    blocks = blocks_of(page)
    code = "".join(code for _, code in blocks)
    # What the page takes for granted.
    if re.search(r"--model (\w+=)?mine", code) and "-o mine" not in code:
        (tmp_path / "mine").symlink_to(request.getfixturevalue("tiny_detector_folder"))
    if " scored.csv" in code and "-o scored.csv" not in code:
        assert main(["score", "export.jsonl", "-o", "scored.csv"]) == 0
    run_page(blocks, labels, SLOW)


@pytest.mark.real
def test_the_tutorial_finds_what_it_says(labels, capsys):
    run_page(blocks_of(ROOT / "docs" / "tutorial.md"), labels)
    said = capsys.readouterr().out
    first = said[: said.index("rows are labelled")]
    assert re.search(r"^.*(deliver|courier|parcel).* rising ", first, re.M)

    assert main(["summarise", "rescored.csv", "--json"]) == 0
    themes = {each["name"]: each["trend"] for each in json.loads(capsys.readouterr().out)["themes"]}
    for word in ("deliver", "battery", "refund", "box", "password"):
        (trend,) = (trend for name, trend in themes.items() if word in name)
        assert (trend == "rising") == (word == "deliver")


def test_every_result_is_shown_once():
    shown = [name for page in PAGES for name in results.FIGURES_LINE.findall(text_of(page))]
    on_cards = {folder.name for folder in (ROOT / "src" / "deadpan" / "bundled").iterdir()}
    on_cards.add("multilingual-rival")  # a column on the card of post-multilingual
    assert len(shown) == len(set(shown))
    assert {file.stem for file in figures.RESULTS.glob("*.json")} - on_cards <= set(shown)


def test_figures_come_with_their_command_and_hardware(tmp_path, monkeypatch):
    monkeypatch.setattr(figures, "RESULTS", tmp_path)
    monkeypatch.setattr("sys.argv", ["trials", "--data", "/somewhere/data", "--part", "test"])
    trials = {"before": 0.25, "chosen": [0.5, 0.7], "random": [0.3, 0.4]}
    figures.write_result("review", {"labels": 200, "corpora": {"ucc": trials}})
    page = results.with_figures("Before\n\n[Figures: any](../../results/review.json)\n")
    assert "| `ucc` | 0.250 | 0.600 | 0.350 |" in page and figures.hardware() in page
    assert "--data DATA_DIR --part test" in page

    (tmp_path / "bare.json").write_text('{"columns": ["a"], "rows": [[1]]}')
    for name in ("bare", "absent"):
        with pytest.raises(ValueError, match="name its command and hardware"):
            results.shown(name)


def test_the_page_of_settings_follows_the_classes():
    page = text_of(reference.SETTINGS_PAGE)
    assert "| `train.epochs` | `10` | from 1 |" in page
    assert reference.renewed_settings(page.replace("`10`", "`7`")) == page
    with pytest.raises(ValueError, match=r"train\.epochs"):
        reference.renewed_settings(page.replace("`train.epochs` |", "epochs |"))


def test_the_manual_names_every_step_and_each_page_that_an_error_points_to():
    design = text_of("docs/explanation/design.md")
    assert [step for step in STEPS if not re.search(f"`{step}`|\\*\\*{step}", design)] == []
    source = "".join(map(text_of, (ROOT / "src").rglob("*.py")))
    named = set(re.findall(r"docs/[\w/-]+\.md", source))
    assert named and [name for name in named if not (ROOT / name).is_file()] == []
