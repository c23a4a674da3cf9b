"""A scored table goes back to where it came from, with its doubts and its threads."""

import csv
import json
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deadpan.cli.main import main
from tests.support.scripted_detector import scripted_detector, sigmoid


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    detector = scripted_detector()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("deadpan.choosing.load_predictor", lambda *_, **__: detector)

    def run(*arguments, status=0):
        assert main(["score", *arguments]) == status
        return capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("mark", "given", "start"),
    [
        (";", "utf-8-sig", b"\xef\xbb\xbf"),
        ("\t", "utf-16", b"\xff\xfe"),
        (";", "cp1252", b"\xef\xbb\xbf"),
        (",", "utf-8", b"id"),
    ],
)
def test_a_csv_keeps_its_separator_and_opens_in_its_encoding(score, tmp_path, mark, given, start):
    (tmp_path / "a.csv").write_text(f"id{mark}text\n007{mark}love the café\n", encoding=given)
    score("a.csv", "-o", "b.csv")
    assert (tmp_path / "b.csv").read_bytes().startswith(start)
    with (tmp_path / "b.csv").open(encoding="utf-16" if mark == "\t" else "utf-8-sig") as file:
        assert list(csv.reader(file, delimiter=mark))[1] == [
            "007",
            "love the café",
            "0.952574",
            "1",
            "",
            "",
            "en",
        ]


def test_a_workbook_keeps_its_sheets_and_formats(score, tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Totals"
    book.active.append(["posts", "=COUNTA(Posts!B:B)"])
    sheet = book.create_sheet("Posts")
    for row in (
        ["May"],
        ["id", "text", "share", "at"],
        [123, "love", 0.12, datetime(2024, 5, 3)],
        [],
        [4, "=the report"],
    ):
        sheet.append(row)
    sheet["A3"].number_format, sheet["C3"].number_format = "000000", "0%"
    book.save(tmp_path / "a.xlsx")
    score("a.xlsx", "-o", "b.xlsx")
    score("b.xlsx", "-o", "c.xlsx")
    scored = openpyxl.load_workbook(tmp_path / "c.xlsx")
    sheet = scored["Posts"]
    assert (
        scored.sheetnames == ["Totals", "Posts"]
        and scored["Totals"]["B1"].value == "=COUNTA(Posts!B:B)"
    )
    assert (sheet["A1"].value, sheet["A3"].number_format, sheet["C3"].number_format) == (
        "May",
        "000000",
        "0%",
    )
    assert [cell.value for cell in sheet["F"]] == [None, "sarcasm_predicted", 1, None, 0]
    assert (sheet["B5"].value, sheet["B5"].data_type, sheet.max_column) == ("=the report", "s", 9)


def test_nanoseconds_pass_through_parquet(score, tmp_path):
    kinds = [pa.timestamp("ns"), pa.timestamp("ns", "Europe/Paris"), pa.duration("ns")]
    times = {f"t{n}": pa.array([1_714_730_400_123_456_789, None], k) for n, k in enumerate(kinds)}
    given = pa.table({"text": ["love", "report"], **times})
    pq.write_table(given, tmp_path / "a.parquet")
    score("a.parquet", "-o", "b.parquet")
    assert pq.read_table(tmp_path / "b.parquet").select(given.column_names).equals(given)


def test_json_stays_nested_and_csv_gets_dotted_names(score, tmp_path):
    post = {"text": "love cafÃ©", "user": {"name": "A", "place": {"city": "B"}}}
    (tmp_path / "a.json").write_text(json.dumps({"data": [post]}))
    (row,) = json.loads(score("a.json", "--json").out)
    assert row.items() >= post.items() and row["sarcasm_predicted"] == 1
    assert score("a.json").out.startswith("text,user.name,user.place.city,sarcasm_probability")


def test_a_doubtful_verdict_is_marked_on_its_row_and_counted(score, tmp_path):
    doubtful = ["[deleted]", "[ Removed by Reddit ]", "https://example.org/a", "@sam_k", "u/sam"]
    rows = [{"text": text} for text in [*doubtful, "@sam_k [sic] love", "🙄"]]
    rows.append({"text": "love", "image": "https://example.org/a.jpg"})
    (tmp_path / "a.json").write_text(json.dumps(rows))
    out, err = score("a.json", "--json")
    found = json.loads(out)
    assert list(found[0])[-2] == "sarcasm_warning"
    assert [bool(row["sarcasm_warning"]) for row in found] == [True] * 5 + [False, False, True]
    assert (
        "links are not fetched" in found[-1]["sarcasm_warning"] and found[-1]["sarcasm_predicted"]
    )
    assert "with a warning 6" in err


@pytest.mark.parametrize(
    "reply",
    [
        lambda own, to: {"id": own, "parent_id": to and f"t1_{to}"},
        lambda own, to: {"id": 1, "id_str": own, "in_reply_to_status_id_str": to},
        lambda own, to: {"id": own, "referenced_tweets": to and [{"type": "replied_to", "id": to}]},
    ],
)
def test_a_thread_gives_each_reply_its_parents(score, tmp_path, reply):
    posts = [("c", "b", "day"), ("a", None, "love"), ("b", "a", "report"), ("d", "gone", "day")]
    (tmp_path / "a.json").write_text(json.dumps([reply(o, t) | {"text": x} for o, t, x in posts]))
    out, err = score("a.json", "--thread", "--json")
    found = [row["sarcasm_probability"] for row in json.loads(out)]
    assert found == pytest.approx([sigmoid(n) for n in (1, 3, 1, 0)], abs=1e-6)
    assert "1 of 3 replies answer a post that is not here" in err


def test_a_thread_needs_parent_ids(score, tmp_path):
    (tmp_path / "a.csv").write_text("id,text,to\n1,love,\n2,day,1\n")
    assert "--column parent=NAME" in score("a.csv", "--thread", status=2).err
    assert score("a.csv", "--thread", "--column", "parent=to").out.count("0.952574") == 2


def test_parquet_structs_are_read_by_dotted_names_and_go_back_whole(score, tmp_path):
    at = pa.scalar(1_700_000_000_123_456_789, pa.timestamp("ns"))
    kind = pa.struct([("body", pa.string()), ("at", at.type)])
    posts = pa.array([{"body": "love", "at": at.value}, {"body": "day", "at": None}], kind)
    given = pa.table({"post": posts, "user": [{"name": "ann"}, None]})
    pq.write_table(given, tmp_path / "a.parquet")
    rows = list(csv.DictReader(score("a.parquet").out.splitlines()))
    assert [(row["post.body"], row["user.name"]) for row in rows] == [("love", "ann"), ("day", "")]
    assert float(rows[0]["sarcasm_probability"]) == pytest.approx(sigmoid(3), abs=1e-6)
    score("a.parquet", "-o", "b.parquet")
    assert pq.read_table(tmp_path / "b.parquet", columns=["post", "user"]) == given
    assert main(["summarise", "b.parquet", "--by", "user.name"]) == 0


def test_the_judged_words_are_shown_only_where_some_differ(score, tmp_path):
    rows = [{"text": "love <3"}] * 300 + [{"text": "<p>the report</p>"}]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    found = json.loads(score("a.json", "--json").out)
    assert [(row["text"], row["sarcasm_text"]) for row in found[-2:]] == [
        ("love <3", "love <3"),
        ("<p>the report</p>", "the report"),
    ]
    (tmp_path / "a.json").write_text(json.dumps(rows[:-1]))
    assert "sarcasm_text" not in score("a.json").out
    (tmp_path / "a.csv").write_text("title,selftext\nlove it,great\n")
    assert json.loads(score("a.csv", "--json").out)[0]["sarcasm_text"] == "love it\n\ngreat"
    (tmp_path / "a.csv").write_text("body\n<p>love the storm</p>\n")
    score("a.csv", "-o", "b.csv")
    assert score("b.csv").out == score("a.csv").out


def test_a_csv_keeps_its_decimal_commas_and_its_line_ends(score, tmp_path):
    (tmp_path / "a.csv").write_bytes(b"sep=;\r\ntext;stars\r\nlove;-4,5\r\n")
    score("a.csv", "-o", "b.csv")
    first, _, row, _ = (tmp_path / "b.csv").read_bytes().split(b"\r\n")
    assert first == b"sep=;" and row.startswith(b"love;-4,5;0,952574;1;")


def test_formulas_are_guarded_by_default_and_read_back(score, tmp_path):
    texts = ["=1+1", "@sam love", "- love", "'=love", "'love", "-3"]
    (tmp_path / "a.json").write_text(json.dumps([{"text": text} for text in texts]))
    score("a.json", "-o", "b.csv")
    written = [row["text"] for row in csv.DictReader((tmp_path / "b.csv").read_text().splitlines())]
    assert written == ["'=1+1", "'@sam love", "'- love", "''=love", "'love", "-3"]
    assert [row["text"] for row in json.loads(score("b.csv", "--json").out)] == texts
    (tmp_path / "c.csv").write_text("text\n'@sam' he said\n@sam love\n")
    assert json.loads(score("c.csv", "--json").out)[0]["text"] == "'@sam' he said"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Świetnie, pociąg znów się spóźnia"),
        ("mac_roman", "It’s shut again, and I’m so glad that I didn’t know"),
    ],
)
def test_a_code_page_is_found_and_can_be_named(score, tmp_path, encoding, text):
    (tmp_path / "a.csv").write_text(f'id,text\n1,"{text}"\n', encoding=encoding)
    main(["score", "a.csv", "-o", "b.json"])
    assert json.loads((tmp_path / "b.json").read_text())[0]["text"] == text
    assert "--encoding" in score("a.csv", "--encoding", "utf-8", status=2).err
    assert "is unknown" in score("a.csv", "--encoding", "klingon", status=2).err
    main(["score", "a.csv", "-o", "b.json", "--encoding", "cp437"])
    named = json.loads((tmp_path / "b.json").read_text())[0]["text"]
    assert named == text.encode(encoding).decode("cp437")
