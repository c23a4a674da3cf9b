import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deadpan import Detector
from deadpan.cli.main import main
from deadpan.io.tables import read_table, write_table
from tests.support import tiny

RESULTS = [
    "sarcasm_probability",
    "sarcasm_predicted",
    "sarcasm_error",
    "sarcasm_warning",
    "sarcasm_language",
]
ROWS = [
    {"id": "007", "text": 'love, "the" rain\nagain ', "label": "unsure"},
    {"id": "862902619928506372", "text": "NA", "label": "?"},
    {"id": "x", "text": "=the report", "label": "1"},
]


@pytest.fixture
def score(tiny_detector_folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_table("in.csv", list(ROWS[0]), ROWS)
    capsys.readouterr()

    def run(*arguments):
        status = main(["score", "--model", str(tiny_detector_folder), *arguments])
        return status, *capsys.readouterr()

    return run


def parsed(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_stdout_has_the_cells_and_the_verdicts_of_predict(score, tiny_detector):
    status, out, err = score("in.csv", "--no-spreadsheet-safe")
    rows = parsed(out)
    assert status == 0 and list(rows[0]) == [*ROWS[0], *RESULTS]
    assert (rows[0][RESULTS[1]], rows[2][RESULTS[1]]) == ("1", "0")
    for row, given in zip(rows, ROWS, strict=True):
        verdict = tiny_detector.predict(given["text"])
        assert float(row.pop(RESULTS[0])) == pytest.approx(verdict.probability, abs=1e-5)
        assert row == given | {
            RESULTS[1]: str(int(verdict.sarcastic)),
            RESULTS[2]: "",
            RESULTS[3]: "",
            RESULTS[4]: verdict.language or "",
        }
    assert "read 3, scored 3" in err


@pytest.mark.parametrize("suffix", ["tsv", "json", "jsonl", "parquet", "xlsx"])
def test_every_format_in_and_out(score, suffix):
    expected = [float(row[RESULTS[0]]) for row in parsed(score("in.csv")[1])]
    write_table(f"in.{suffix}", list(ROWS[0]), ROWS)
    assert score(f"in.{suffix}", "-o", f"out.{suffix}")[:2] == (0, "")
    rows = [row.cells for row in read_table(f"out.{suffix}")]
    assert [{name: row[name] for name in ROWS[0]} for row in rows] == ROWS
    assert [float(row[RESULTS[0]]) for row in rows] == expected


def test_parquet_keeps_its_types(score):
    table = pa.table({"text": ["love"], "n": pa.array([3], pa.int8()), "meta": [{"a": [1.5]}]})
    pq.write_table(table, "in.parquet")
    assert score("in.parquet", "-o", "out.parquet")[0] == 0
    assert pq.read_table("out.parquet").drop_columns(RESULTS).equals(table)


def test_bad_rows_get_their_errors_and_the_rest_go_on(score, tmp_path):
    (tmp_path / "posts").mkdir()
    tiny.picture(True).save(tmp_path / "posts" / "good.png")
    (tmp_path / "posts" / "bad.png").write_text("not a picture")
    lines = [
        "a,gone.png,1",
        "b,bad.png,2",
        ",,3",
        "",
        f"{'x' * 100_001},,4",
        "c,,5,6",
        "d,good.png,7",
    ]
    (tmp_path / "posts" / "t.csv").write_text("\n".join(["text,image,n", *lines]))
    status, out, err = score("posts", "-o", "out.jsonl", "--json")
    summary = json.loads(out)
    assert status == 3 and (summary["read"], summary["scored"], summary["blank"]) == (6, 1, 1)
    causes = ["missing file", "undecodable", "empty", "past a limit", "malformed"]
    assert summary["errors"] == dict.fromkeys(causes, 1)
    *bad, good = [row.cells for row in read_table("out.jsonl")]
    assert all(row[RESULTS[0]] is None and row[RESULTS[1]] is None for row in bad)
    assert "t.csv, row 2" in bad[0][RESULTS[2]] and "gone.png" in err
    assert good[RESULTS[2]] is None and 0 <= good[RESULTS[0]] <= 1


@pytest.mark.parametrize("inputs", ["parts", "parts/p*"])
def test_many_tables_in_natural_order_without_the_earlier_output(score, inputs):
    write_table("parts/p10.jsonl", ["Text", "n"], [{"Text": "last", "n": 1}])
    write_table("parts/p2.csv", ["text"], [{"text": "first"}])
    for _ in range(2):
        assert score(inputs, "-o", "parts/pooled.parquet")[0] == 0
        table = pq.read_table("parts/pooled.parquet").drop_columns(RESULTS)
        assert table.to_pylist() == [{"text": "first", "n": None}, {"text": "last", "n": 1}]


def test_a_folder_of_pictures(score, tmp_path):
    (tmp_path / "shots").mkdir()
    tiny.picture(True).save(tmp_path / "shots" / "a.png")
    status, out, _ = score("shots", "--json")
    assert (status, [row["image"] for row in json.loads(out)]) == (0, ["shots/a.png"])


def test_standard_input_and_the_options(score, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"body;n\n=the report;1\n")))
    _, out, _ = score("-", "--column", "text=body", "--threshold", "0", "--spreadsheet-safe")
    (row,) = parsed(out)
    assert (row["body"], row[RESULTS[1]]) == ("'=the report", "1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["in.csv", "-o", "./in.csv"], "is also the input"),
        ([".", "-o", "in.csv"], "is also the input"),
        (["in.csv", "-o", "out.txt"], "names no table format"),
        (["gone.csv"], "no such file"),
        (["*.xlsx"], "matches no table"),
        (["in.csv", "--threshold", "2"], "between 0 and 1"),
        (["in.csv", "--model", "gone"], "no detector gone"),
    ],
)
def test_bad_usage_writes_nothing(score, tmp_path, arguments, message):
    before = (tmp_path / "in.csv").read_bytes()
    status, out, err = score(*arguments)
    assert (status, out) == (2, "") and message in err
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_a_cluster_gives_the_same_bytes_and_loads_the_model_once(score, monkeypatch):
    from distributed import LocalCluster

    write_table("many.csv", ["text"], [{"text": post.text} for post in tiny.posts(1200)])
    _, expected, _ = score("many.csv")
    loads, load = [], Detector.load
    monkeypatch.setattr(Detector, "load", lambda *a, **k: loads.append(a) or load(*a, **k))
    with LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        result = score("many.csv", "--threshold", "0.5", "--cluster", cluster.scheduler_address)
    assert result[:2] == (0, expected) and len(loads) == 1


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_a_terminal_obeys_no_post_and_a_pipe_gets_it_exactly(score, monkeypatch, flags):
    text = "love\x1b[2J\x9b2J\x07\rthe rain"
    write_table("odd.csv", ["text"], [{"text": text}])
    read = json.loads if flags else parsed
    assert read(score("odd.csv", *flags)[1])[0]["text"] == text
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    shown = score("odd.csv", *flags)[1].replace("\r\n", "\n")
    assert shown.replace("\n", "").isprintable() and "love\\u001b[2J\\u009b2J" in shown


def test_no_bar_is_drawn_across_the_rows_on_a_terminal(score, monkeypatch):
    monkeypatch.delenv("DEADPAN_QUIET", raising=False)
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    for stream in ("stdout", "stderr"):
        monkeypatch.setattr(f"sys.{stream}.isatty", lambda: True)
    assert "Scoring" in score("in.csv", "-o", "out.csv")[2]
    assert "Scoring" not in score("in.csv")[2]


def test_an_output_that_cannot_be_written_is_named_with_a_remedy(score):
    status, _, err = score("in.csv", "-o", "in.csv/out.csv")
    assert status == 2 and "out.csv cannot be written" in err and "draft" not in err
