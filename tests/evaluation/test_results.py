import json

import pytest

from deadpan.errors import InputError
from deadpan.evaluation.results import Column, Result, ResultTable, choose_rows, score, write_tables


def test_a_table_is_written_in_three_forms(tmp_path):
    columns = [
        Column("Row", lambda result: result.row),
        Column("F1", lambda result: score(result.ours, result.details.get("deviation"))),
        Column("Empty", lambda result: ""),
    ]
    results = [
        Result("T", "D&R|Net", 81.234, 84.0, details={"deviation": 0.5}),
        Result("T", "a_b", None, None, "not run"),
    ]
    written = write_tables([ResultTable("Title", columns, results, "95% sure.")], tmp_path, "t")
    markdown, latex, rows = (path.read_text("utf-8") for path in written)
    assert "| Row | F1 |\n| --- | --- |\n| D&R\\|Net | 81.23 ± 0.50 |\n| a_b |  |" in markdown
    assert "D\\&R$|$Net & 81.23 $\\pm$ 0.50 \\\\\na\\_b &  \\\\" in latex
    assert r"\caption{Title. 95\% sure.}" in latex
    assert json.loads(rows) == [
        {"table": "T", "row": "D&R|Net", "ours": 81.234, "paper": 84.0, "deviation": 0.5},
        {"table": "T", "row": "a_b", "ours": None, "paper": None, "note": "not run"},
    ]


def test_rows_come_in_the_tables_order():
    assert choose_rows(" c, A,c", ["A", "B", "C"], str.lower) == ["A", "C"]


@pytest.mark.parametrize("asked", ["D", "", ","])
def test_an_unknown_row_lists_the_known(asked):
    with pytest.raises(InputError, match="choose from A, B"):
        choose_rows(asked, ["A", "B"], str.lower)
