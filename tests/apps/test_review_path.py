"""A label must find its row again, however the table was scored, saved or sorted."""

import json
from pathlib import Path

import openpyxl
import pytest

from deadpan import Detector
from deadpan.cli.main import main
from deadpan.io.tables import read_table, write_table
from tests.support.labelling import read_csv, write_csv
from tests.support.scored import word

TEXTS = [f"what a day for {word(n)} it is" for n in range(100)]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, tiny_detector_folder):
    monkeypatch.chdir(tmp_path)

    def command(name, *arguments, status=0):
        needs_model = name in ("score", "adapt") and "--model" not in arguments
        model = ["--model", str(tiny_detector_folder)] * needs_model
        assert main([name, *arguments, *model, "--json"]) == status
        return json.loads(capsys.readouterr().out)

    return command


def label(run, scored, count, label_of=lambda row: 1):
    run("review", scored, "-o", "sheet.csv", "--chosen", "0", "--random", str(count))
    table = read_table("sheet.csv")
    rows = [row.cells | {"label": label_of(row.cells)} for row in table]
    write_table("sheet.csv", table.columns, rows, scratch=True)
    return rows


@pytest.mark.parametrize("names", [("text", "body"), ("body", "message")])
def test_tables_that_name_their_text_differently(run, names):
    for number, name in enumerate(names):
        write_csv(Path(f"{number}.csv"), [name], [[text] for text in TEXTS[number:20:2]])
    run("score", "0.csv", "1.csv", "-o", "scored.csv")
    assert len(label(run, "scored.csv", 12)) == 12
    assert run("score", "0.csv", "1.csv", "-o", "again.csv")["overruled"] == 12
    for labelled in ("scored.csv", "sheet.csv"):
        assert run("adapt", labelled, "-o", "mine")["rows"] == 12


def test_equal_replies_to_different_turns_keep_their_own_labels(run):
    said = ["The train is cancelled.", "That is great news.", "I got it!", "That is great news."]
    rows = [["ab"[n // 2], text] for n, text in enumerate(said)]
    write_csv(Path("chat.csv"), ["conversation_id", "text"], rows)
    run("score", "chat.csv", "--thread", "-o", "scored.csv")
    label(run, "scored.csv", 4, lambda row: int("cancelled" in row["context"]))
    run("adapt", "scored.csv", "-o", "mine")
    Path("other").mkdir()
    for output, model in (("again.csv", []), ("other/again.csv", ["--model", "mine"])):
        assert run("score", "chat.csv", "--thread", "-o", output, *model)["overruled"] == 4
        assert [row["sarcasm_predicted"] for row in read_csv(Path(output))] == list("0100")


def test_a_reply_keeps_its_label_with_or_without_its_thread(run):
    rows = [[n + 1, n or "", text] for n, text in enumerate(TEXTS[:3])]
    write_csv(Path("a.csv"), ["id", "parent_id", "text"], rows)
    run("score", "a.csv", "--thread", "-o", "scored.csv")
    label(run, "scored.csv", 3)
    assert run("score", "a.csv", "-o", "again.csv")["overruled"] == 3
    write_csv(Path("a.csv"), ["id", "parent_id", "text"], rows[1:])
    assert run("score", "a.csv", "--thread", "-o", "again.csv")["overruled"] == 2


@pytest.mark.parametrize("flag", ["text=body", "title="])
def test_a_title_that_was_left_out(run, flag):
    write_csv(Path("a.csv"), ["title", "body"], [[f"On {t[-10:]}", t] for t in TEXTS[:8]])
    run("score", "a.csv", "--column", flag, "-o", "scored.csv")
    label(run, "scored.csv", 8)
    assert run("score", "a.csv", "--column", flag, "-o", "again.csv")["overruled"] == 8


def test_parent_ids_that_pandas_made_floats(run):
    rows = [{"text": text, "parent_id": float(n) or None} for n, text in enumerate(TEXTS[:6])]
    write_table("a.jsonl", list(rows[0]), rows)
    run("score", "a.jsonl", "-o", "scored.xlsx")
    label(run, "scored.xlsx", 6)
    assert run("score", "a.jsonl", "-o", "again.xlsx")["overruled"] == 6


@pytest.mark.parametrize(
    ("texts", "checked"),
    [(TEXTS, 30), (TEXTS[::-1], 30), (TEXTS + [f"{t} again" for t in TEXTS], 0)],
    ids=["mended", "sorted", "grown"],
)
def test_random_labels_correct_only_the_table_that_they_were_drawn_from(run, texts, checked):
    write_csv(Path("a.csv"), ["id", "text"], list(enumerate(["", *TEXTS[1:]])))
    run("score", "a.csv", "-o", "scored.csv", status=3)
    label(run, "scored.csv", 30)
    write_csv(Path("a.csv"), ["id", "text"], list(enumerate(texts)))
    run("score", "a.csv", "-o", "scored.csv")
    assert run("summarise", "scored.csv")["checked"] == checked


def test_nobody_is_asked_twice(run):
    write_csv(Path("a.csv"), ["text"], [[text] for text in TEXTS])
    run("score", "a.csv", "-o", "scored.csv")
    label(run, "scored.csv", 10)
    run("score", "a.csv", "-o", "again.csv")
    dealt = run("review", "again.csv", "-o", "more.csv", "--chosen", "5", "--random", "12")
    assert (dealt["random"], dealt["chosen"]) == (2, 5)
    assert run("summarise", "again.csv")["checked"] == 10


def test_another_tools_sentiment_is_not_learned_from_a_sheet(run):
    write_csv(Path("a.csv"), ["text", "sentiment"], [[text, "positive"] for text in TEXTS])
    run("score", "a.csv", "-o", "scored.csv")
    label(run, "scored.csv", 60, lambda row: int(row["sarcasm_row"]) % 2)
    run("adapt", "sheet.csv", "-o", "mine")
    assert Detector.load("mine").manifest.adaptation.sentiment is None


def save_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("a.xlsx")


def test_a_workbook_with_no_header_can_be_summarised(run):
    save_workbook(May=[[text] for text in TEXTS[:9]])
    run("score", "a.xlsx", "-o", "scored.xlsx")
    assert run("summarise", "scored.xlsx")["overall"]["rows"] == 9


def test_the_sheet_that_was_scored_is_the_one_that_is_summarised(run):
    save_workbook(May=[[t] for t in ["text", *TEXTS]], June=[[t] for t in ["text", *TEXTS[:8]]])
    run("score", "a.xlsx", "--sheet", "June", "-o", "scored.xlsx")
    assert run("summarise", "scored.xlsx")["overall"]["rows"] == 8


def test_a_workbook_that_is_scored_again_keeps_no_earlier_words(run):
    save_workbook(May=[["q1", "q2"], *([f"<b>{text}</b>", "a plain answer"] for text in TEXTS[:3])])
    run("score", "a.xlsx", "--column", "text=q1", "-o", "first.xlsx")
    run("score", "first.xlsx", "--column", "text=q2", "-o", "second.xlsx")
    first, second = (read_table(f"{name}.xlsx") for name in ("first", "second"))
    assert [row.cells["sarcasm_text"] for row in first] == TEXTS[:3]
    assert not any(row.cells["sarcasm_text"] for row in second)


def test_a_sheet_in_the_named_encoding_keeps_its_letters(run):
    texts = [f"{text} ő" for text in TEXTS]
    write_csv(Path("a.csv"), ["text"], [[text] for text in texts])
    run("score", "a.csv", "-o", "scored.csv", "--language", "en")
    label(run, "scored.csv", 10)
    for file in (Path("scored.csv"), Path("sheet.csv")):
        file.write_text(file.read_text("utf-8-sig"), "cp1250")
    flags = ["--random", "12", "--chosen", "0", "--encoding", "cp1250"]
    assert run("review", "scored.csv", "-o", "sheet.csv", *flags)["labelled"] == 10
    dealt = [row.cells["text"] for row in read_table("sheet.csv")]
    assert len(dealt) == 12 and set(dealt) <= set(texts)
