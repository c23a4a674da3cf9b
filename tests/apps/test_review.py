import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient

from deadpan import Detector
from deadpan.apps.corpus.labelling.people import invite
from deadpan.apps.review.draws import most_telling
from deadpan.apps.review.overruling import overruled
from deadpan.apps.review.scored import ScoredRow
from deadpan.apps.review.store import Review
from deadpan.apps.web.annotation import create_app
from deadpan.cli.main import main
from deadpan.io.tables import read_table, write_table
from tests.support.labelling import read_csv, write_csv
from tests.support.scored import scored, word


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = [scored(0.6 if n % 10 == 0 else 1e-6, text=f"lovely {word(n)}") for n in range(1000)]
    rows = [
        row | {"intended_sentiment": ("positive", "negative")[row["sarcasm_predicted"]]}
        for row in rows
    ]
    write_table("scored.csv", list(rows[0]), rows)

    def command(*arguments, status=0):
        assert main([*map(str, arguments), "--json"]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out)

    return command


def fill(path, label_of):
    table = read_table(path)
    rows = [row.cells | {"label": label_of(row.cells)} for row in table]
    write_table(path, table.columns, rows, scratch=True)


def kinds():
    with Review(Path("scored.review")) as review:
        return {each.item.text: each.item.source for each in review.standings().values()}


def test_rows_are_chosen_in_proportion_to_the_doubt():
    rows = [ScoredRow(n, n, {}, (0.5, 0.1, 0.9)[n % 3]) for n in range(30_000)]
    found = Counter(row.probability for row in most_telling(iter(rows), 1000))
    # The labels' standard deviations are 0.5, 0.3 and 0.3.
    assert [found[p] / 1000 for p in (0.5, 0.1, 0.9)] == pytest.approx(
        np.array([5, 3, 3]) / 11, abs=0.05
    )


@pytest.mark.parametrize("sheet", ["sheet.csv", "sheet.xlsx"])
def test_all_labels_overrule_and_only_the_random_ones_correct_the_share(run, sheet):
    dealt = run("review", "scored.csv", "-o", sheet, "--chosen", "30", "--random", "60")
    assert (dealt["chosen"], dealt["random"], dealt["waiting"]) == (30, 60, 90)
    assert read_table(sheet).columns == ["sarcasm_row", "label", "text"]
    flagged = {
        row["text"] for row in read_csv(Path("scored.csv")) if row["sarcasm_predicted"] == "1"
    }
    why = kinds()
    assert sum(text in flagged for text in why if why[text] == "chosen") > 24

    fill(sheet, lambda row: 0 if why[row["text"]] == "chosen" else None)
    answer, cleared = run("summarise", "scored.csv"), sum(why.get(t) == "chosen" for t in flagged)
    assert (answer["corrected"], answer["overall"]["flagged"]) == (False, 100 - cleared)
    assert answer["overall"]["negative"] == (100 - cleared) / 1000

    fill(sheet, lambda row: 0)
    for flags in ([], ["--labels", sheet]):
        answer = run("summarise", "scored.csv", *flags)
        assert (answer["checked"], answer["overall"]["share"]) == (60, 0)


def test_no_label_is_lost_to_another_round_or_with_the_sheet(run):
    run("review", "scored.csv", "-o", "sheet.csv")
    fill("sheet.csv", lambda row: int(row["sarcasm_row"]) % 2)
    first = read_csv(Path("sheet.csv"))
    again = run("review", "scored.csv", "-o", "sheet.csv")
    assert again["labelled"] == 200 and again["random"] == 200 and again["waiting"] > 180
    assert read_csv(Path("sheet.csv"))[:200] == first
    assert run("review", "scored.csv", "-o", "sheet.csv") == again
    Path("sheet.csv").unlink()
    assert run("review", "scored.csv", "-o", "new.csv")["labelled"] == 200
    assert read_csv(Path("new.csv"))[:200] == first


def test_a_sheet_that_comes_back_under_another_name_is_taken_in(run):
    run("review", "scored.csv", "-o", "sheet.csv", "--chosen", "5", "--random", "5")
    shutil.copy("sheet.csv", "back.csv")
    fill("back.csv", lambda row: "perhaps")
    assert "row 2: 'perhaps' is not a label" in run(
        "review", "scored.csv", "--labels", "back.csv", status=2
    )
    fill("back.csv", lambda row: "yes")
    assert run("review", "scored.csv", "--labels", "back.csv")["sarcastic"] == 10


def test_another_tables_sheet_under_the_same_name_gives_no_labels(run):
    run("review", "scored.csv", "-o", "sheet.csv", "--chosen", "0", "--random", "5")
    rows = [[row["sarcasm_row"], 1, "something else"] for row in read_csv(Path("sheet.csv"))]
    write_csv(Path("sheet.csv"), ["sarcasm_row", "label", "text"], rows)
    assert run("summarise", "scored.csv")["checked"] == 0


def test_the_page_and_a_sheet_share_the_labels_and_the_later_answer_stands(run):
    run("review", "scored.csv", "-o", "sheet.csv", "--chosen", "0", "--random", "2")
    first, _ = read_csv(Path("sheet.csv"))
    fill("sheet.csv", lambda row: 1 if row["text"] == first["text"] else None)
    with Review(Path("scored.review")) as review:
        site = TestClient(create_app(review), "http://127.0.0.1")
        link = f"/a/{invite(review, review.reviewer.name).token}"
        (waiting,) = site.get(f"{link}/page").json()["items"]
        assert waiting["text"] != first["text"] and "0.6" not in json.dumps(waiting)
        for number in (1, 2):
            site.put(
                f"{link}/items/{number}/answer", json={"answer": "not_sarcastic"}
            ).raise_for_status()
    counts = run("review", "scored.csv", "--labels", "sheet.csv")
    assert (counts["labelled"], counts["sarcastic"]) == (2, 0)


def test_labels_follow_their_rows_into_a_new_scoring_and_an_adapted_detector(
    run, tiny_detector_folder
):
    texts = [f"=what a day for {word(n)}" for n in range(40)]
    write_csv(Path("posts.csv"), ["text"], [[text] for text in texts])
    model = ["--model", tiny_detector_folder]
    run("score", "posts.csv", "-o", "scored.csv", *model)
    before = {row.cells["text"]: row.cells for row in read_table("scored.csv")}
    run("review", "scored.csv", "-o", "sheet.csv", "--chosen", "3", "--random", "3")
    fill("sheet.csv", lambda row: 1 - int(before[row["text"]]["sarcasm_predicted"]))
    labels = {row.cells["text"]: row.cells["label"] for row in read_table("sheet.csv")}

    write_csv(Path("posts.csv"), ["text"], [[text] for text in reversed(texts)])
    assert run("score", "posts.csv", "-o", "again.jsonl", *model)["overruled"] == 6
    for _, cells, _ in read_table("again.jsonl"):
        earlier = before[cells["text"]]
        assert str(cells["sarcasm_predicted"]) == labels.get(
            cells["text"], earlier["sarcasm_predicted"]
        )
        own = float(earlier["sarcasm_probability"]) if cells["text"] in labels else None
        assert cells["sarcasm_overruled"] == own

    assert run("adapt", "scored.csv", "-o", "mine", *model)["rows"] == 6
    found = Detector.load("mine").predict_many(list(labels))
    assert [str(int(each.sarcastic)) for each in found] == list(labels.values())


def test_bad_input_is_named(run):
    write_csv(Path("posts.csv"), ["text"], [["what a day"]])
    assert "deadpan score" in run("review", "posts.csv", "-o", "sheet.csv", status=2)
    assert not Path("posts.review").exists()
    assert "also the input" in run("review", "scored.csv", "-o", "scored.csv", status=2)
    run("review", "scored.csv", "-o", "sheet.csv")
    assert "no labels yet" in run("adapt", "scored.csv", "-o", "mine", status=2)


@pytest.mark.parametrize(("flag", "other"), [("chosen", "random"), ("random", "chosen")])
def test_one_count_leaves_the_other_at_its_default(run, flag, other):
    dealt = run("review", "scored.csv", "-o", "sheet.csv", f"--{flag}", "7")
    assert (dealt[flag], dealt[other]) == (7, 100)


@pytest.mark.parametrize("role", ["context=earlier", "context="])
def test_labels_find_their_rows_when_the_context_was_chosen_by_hand(
    run, tiny_detector_folder, role
):
    rows = [[f"what a day for {word(n)}", "it rains", "it snows"] for n in range(9)]
    write_csv(Path("posts.csv"), ["text", "context", "earlier"], rows)
    score = ["score", "posts.csv", "--model", tiny_detector_folder, "--column", role]
    run(*score, "-o", "scored.csv")
    run("review", "scored.csv", "-o", "sheet.csv", "--chosen", "0", "--random", "4")
    fill("sheet.csv", lambda row: 1)
    assert run(*score, "-o", "again.csv")["overruled"] == 4
    assert run("summarise", "scored.csv")["checked"] == 4


@pytest.mark.parametrize(
    ("verdict", "own", "label", "read", "meant"),
    [
        (0, None, 1, "positive", "negative"),
        (1, None, 0, "negative", "positive"),
        (0, None, 0, "negative", "negative"),
        # An adapted detector has put the label in the verdict's place already.
        (1, 0.1, 1, "positive", "negative"),
        (0, 0.9, 0, "negative", "positive"),
        (0, 0.1, 0, "negative", "negative"),
    ],
)
def test_a_label_turns_praise_round(verdict, own, label, read, meant):
    cells = scored(float(verdict), text="lovely", intended_sentiment=read, sarcasm_overruled=own)
    assert (cells | overruled(cells, {"text": "text"}, label))["intended_sentiment"] == meant
