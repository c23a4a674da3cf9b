import csv
import io
import json
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deadpan import InputError
from deadpan.io.tables import read_table, write_table

ROWS = [
    {"id": "007", "text": 'Oh, "great"; café – again', "label": "1"},
    {"id": "862902619928506372", "text": "NA", "label": "0"},
    {"id": "null", "text": " two\nlines ", "label": "1"},
]
COLUMNS = list(ROWS[0])


def cells(path, hints=()):
    return [row.cells for row in read_table(path, hints)]


def saved(tmp_path, content, name="table.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(
        content if isinstance(content, bytes) else content.encode(encoding)
    )
    return tmp_path / name


def as_csv(delimiter=",", ending="\n"):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=csv.QUOTE_ALL)
    writer.writerows([COLUMNS, *(row.values() for row in ROWS)])
    return text.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_every_ordinary_csv_gives_the_clean_rows(tmp_path, delimiter, ending, encoding):
    assert cells(saved(tmp_path, as_csv(delimiter, ending), encoding=encoding)) == ROWS


@pytest.mark.parametrize(
    "title",
    ["Export\n", "Sarcasm\n\n", "Text,,\n,,\n", "Posts, March, 2024\n", "sep=,\n", '"Odd\n'],
)
def test_titles_and_blank_rows_are_skipped(tmp_path, title):
    table = read_table(saved(tmp_path, title + as_csv() + "\n,,\n"))
    assert [row.cells for row in table] == ROWS
    assert table.blank_rows == 2


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('text\nOh, good; more\n\n"a, b"\n""\n', ["Oh, good; more", "a, b", ""]),
        ('text\tlabel\n"Nice" try\t1\n"open\t0\nlast\t1\n', ['"Nice" try', '"open', "last"]),
        ('label, text\n1, "a, b"\n0, NA\n', ["a, b", "NA"]),
        (" Label , text\n1, kept \n0,tight\n", [" kept ", "tight"]),
        ("text;label\na, b, c;1\nd, e, f;0\n", ["a, b, c", "d, e, f"]),
        ("text,label,,\na,1,,\nb\n", ["a", "b"]),
    ],
)
def test_loosely_written_files(tmp_path, content, expected):
    rows = list(read_table(saved(tmp_path, content)))
    texts = [cell for row in rows for name, cell in row.cells.items() if name.strip() == "text"]
    assert texts == expected
    assert not any(row.fault for row in rows)


@pytest.mark.parametrize("hints", [(), ("body",)])
def test_a_value_that_is_a_column_name_is_not_the_header(tmp_path, hints):
    path = saved(tmp_path, "body,verdict\nfine,sarcastic\nok,not sarcastic\n")
    assert read_table(path, hints).columns == ["body", "verdict"]


def test_a_bad_row_is_marked_and_swallows_no_other(tmp_path):
    rows = list(read_table(saved(tmp_path, 'text,label\n"open,1\nfine,0\na,b,1\n"c, d",1\n')))
    assert [(row.number, bool(row.fault)) for row in rows] == [
        (2, True),
        (3, False),
        (4, True),
        (5, False),
    ]
    assert "never closed" in rows[0].fault
    assert rows[2].cells == {"text": "a", "label": "b,1"}


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        "\r\n".join(map(json.dumps, ROWS)),
        json.dumps({"count": 3, "data": ROWS}),
        json.dumps({row["id"]: {"text": row["text"], "label": row["label"]} for row in ROWS}),
        json.dumps({name: [row[name] for row in ROWS] for name in COLUMNS}),
        pd.DataFrame(ROWS).to_json(),
        pd.DataFrame(ROWS).to_json(orient="split"),
    ],
    ids=["array", "indented", "lines", "wrapped", "keyed", "lists", "pandas", "split"],
)
def test_the_shapes_of_json(tmp_path, name, content):
    assert cells(saved(tmp_path, content, name)) == ROWS


def test_a_long_json_array_crosses_buffers_and_may_gain_keys(tmp_path):
    rows = [{"text": "é\\" * (n % 50), "id": 10**17 + n} for n in range(3000)] + [{"late": True}]
    table = read_table(saved(tmp_path, json.dumps(rows), "t.json"))
    assert [row.cells for row in table] == rows
    assert table.columns == ["text", "id", "late"]


@pytest.mark.parametrize("depth", [65, 200_000])
def test_json_depth_is_limited(tmp_path, depth):
    deep = '{"text": "a", "x": ' + "[" * depth + "]" * depth + "}"
    with pytest.raises(InputError, match="DEADPAN_MAX_JSON_DEPTH"):
        read_table(saved(tmp_path, f"[{deep}]", "t.json"))
    first, second = read_table(saved(tmp_path, f'{deep}\n{{"text": "{"[" * 99}"}}', "t.jsonl"))
    assert "64 levels" in first.fault
    assert second.fault is None


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "is empty"),
        ("t.json", b'[{"text": "a"},\n{"text": "b', "line 2: not valid JSON"),
        ("t.parquet", b"PAR1 cut off", "not a readable Parquet"),
        ("t.xlsx", b"PK\x03\x04 cut off", "not a readable xlsx"),
        ("t.xls", b"\xd0\xcf\x11\xe0", "save it as xlsx or CSV"),
    ],
)
def test_damaged_files_get_one_line(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}") as caught:
        cells(saved(tmp_path, content, name))
    assert "\n" not in str(caught.value)


def test_a_workbook_with_notes_a_title_and_an_uncalculated_formula(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in (["Posts"], [], [None, " TEXT ", "Label"], [None, "=1+1", True], [], [None, 7, 0]):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    rows = list(read_table(tmp_path / "t.xlsx"))
    assert [(r.number, r.cells[" TEXT "], r.cells["Label"]) for r in rows] == [
        (4, "=1+1", True),
        (6, 7, 0),
    ]


def test_xlsx_output_has_no_formula_and_keeps_long_ids(tmp_path):
    row = {"=text": "=1+1", "id": 862902619928506372, "note": "#N/A"}
    write_table(tmp_path / "t.xlsx", list(row), [row])
    written = [cell for line in openpyxl.load_workbook(tmp_path / "t.xlsx").active for cell in line]
    assert {cell.data_type for cell in written} == {"s"}
    assert [cell.value for cell in written[3:]] == ["=1+1", "862902619928506372", "#N/A"]


def test_parquet_output_infers_types_without_loss(tmp_path):
    rows = [
        {"id": 10**17 + 1, "mixed": 1, "number": 1, "tags": ["a"], "at": datetime(2024, 1, 2)},
        {"id": None, "mixed": "x", "number": 0.5, "tags": [], "at": None},
    ]
    write_table(tmp_path / "t.parquet", list(rows[0]), rows)
    table = pq.read_table(tmp_path / "t.parquet")
    assert table.to_pylist() == [rows[0] | {"mixed": "1"}, rows[1]]
    assert table.schema.field("id").type == pa.int64()


def test_spreadsheet_safe_marks_formulas_but_not_numbers(tmp_path):
    rows = [{"text": text} for text in ("=1+1", "@me", "-3.5", "-cmd", "fine")]
    write_table(tmp_path / "t.csv", ["text"], rows, spreadsheet_safe=True)
    assert (tmp_path / "t.csv").read_text() == "text\n'=1+1\n'@me\n-3.5\n'-cmd\nfine\n"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def rows():
        yield ROWS[0]
        raise OSError("disk full")

    path = saved(tmp_path, "old")
    with pytest.raises(OSError, match="disk full"):
        write_table(path, COLUMNS, rows())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


AWKWARD = [*" ,;\t\"'\n\r\\=é😀\x1b\x00\x1a\x85\ufeff0a_", "_x000D_", "_x000D", "_x005F_", "#N/A"]
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8"), min_size=1).map("".join)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"])
@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(texts=st.lists(TEXTS, min_size=1, max_size=5))
def test_what_is_written_is_read_back_exactly(tmp_path_factory, suffix, texts):
    path = tmp_path_factory.getbasetemp() / f"round-trip.{suffix}"
    texts = [*texts, "A file that is mostly control characters is refused. " * 50]
    rows = [{"id": f"00{index}", "text": text} for index, text in enumerate(texts)]
    write_table(path, ["id", "text"], rows)
    assert cells(path) == rows


def test_excels_own_spelling_of_a_spelled_character(tmp_path):
    """Excel shares its strings, and writes a typed _x000D_ as _x005F_x000D_."""
    write_table(tmp_path / "inline.xlsx", ["text"], [{"text": "here"}])
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    with (
        zipfile.ZipFile(tmp_path / "inline.xlsx") as old,
        zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new,
    ):
        for name in set(old.namelist()) - {"xl/sharedStrings.xml"}:
            part = (
                old.read(name).decode().replace('"inlineStr"><is><t>here</t></is>', '"s"><v>0</v>')
            )
            entry = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
            new.writestr(name, part.replace("</Types>", entry))
        strings = f'<sst xmlns="{space}"><si><t>a_x005F_x000D_b_x000D_c</t></si></sst>'
        new.writestr("xl/sharedStrings.xml", strings)
    assert cells(tmp_path / "a.xlsx") == [{"text": "a_x000D_b\rc"}]


def test_a_number_too_long_for_python_is_kept_as_text(tmp_path):
    (tmp_path / "a.json").write_text(f'[{{"text": "fine", "n": {"7" * 5000}, "m": 1}}]')
    assert cells(tmp_path / "a.json") == [{"text": "fine", "n": "7" * 5000, "m": 1}]
