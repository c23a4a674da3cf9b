"""A scored workbook or CSV, as a spreadsheet opens it."""

import csv
import re
import shutil
import subprocess
import zipfile

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.worksheet.table import Table

from tests.support.scripted_scorer import run

SHEET = "xl/worksheets/sheet2.xml"


def workbook(path, as_table=True):
    book = openpyxl.Workbook()
    book.active.title = "Totals"
    book.active.append(["stars", "=SUM('My posts'!C:C)"])
    sheet = book.create_sheet("My posts")
    for row in (["May"], ["id", "text", "stars"], [1, "so late & <wet>", "=2+3"], [2, "fine", 4]):
        sheet.append(row)
    chart = BarChart()
    chart.add_data(Reference(sheet, 3, 3, 3, 4))
    book.active.add_chart(chart)
    if as_table:
        sheet.add_table(Table(displayName="Posts", ref="A2:C4"))
    else:
        sheet.auto_filter.ref = "A2:C4"
    book.save(path)
    return path


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_only_the_sheet_and_its_table_change(tmp_path):
    run(workbook(tmp_path / "a.xlsx"), tmp_path / "b.xlsx", tmp_path / "log")
    run(tmp_path / "b.xlsx", tmp_path / "c.xlsx", tmp_path / "log")
    before, after = parts(tmp_path / "a.xlsx"), parts(tmp_path / "b.xlsx")
    assert before.keys() == after.keys() and after == parts(tmp_path / "c.xlsx")
    assert {name for name in before if before[name] != after[name]} == {
        SHEET,
        "xl/tables/table1.xml",
    }
    sheet = openpyxl.load_workbook(tmp_path / "b.xlsx")["My posts"]
    table, last = sheet.tables["Posts"], sheet[4][-1].coordinate
    assert table.ref == table.autoFilter.ref == f"A2:{last}"
    assert table.column_names == [cell.value for cell in sheet[2]]
    assert (sheet["D2"].value, sheet["C3"].value) == ("sarcasm_probability", "=2+3")


def test_a_filter_takes_in_the_verdicts(tmp_path):
    run(workbook(tmp_path / "a.xlsx", as_table=False), tmp_path / "b.xlsx", tmp_path / "log")
    sheet = openpyxl.load_workbook(tmp_path / "b.xlsx")["My posts"]
    last = sheet[4][-1].column_letter
    assert last > "F" and sheet.auto_filter.ref == f"A2:{last}4"
    assert f"$A$2:${last}$4".encode() in parts(tmp_path / "b.xlsx")["xl/workbook.xml"]


def test_a_sheet_with_prefixed_tags_and_no_cell_references(tmp_path):
    given = parts(workbook(tmp_path / "a.xlsx", as_table=False))
    xml = re.sub(r' r="\w+"', "", given[SHEET].decode()).replace("xmlns=", "xmlns:x=")
    with zipfile.ZipFile(tmp_path / "odd.xlsx", "w") as archive:
        for name, part in (given | {SHEET: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml)}).items():
            archive.writestr(name, part)
    rows = []
    for name in ("a", "odd"):
        run(tmp_path / f"{name}.xlsx", tmp_path / "out.xlsx", tmp_path / "log")
        rows.append(list(openpyxl.load_workbook(tmp_path / "out.xlsx")["My posts"].values))
    assert rows[0] == rows[1] and rows[0][3][3] is not None


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_opens_them_as_they_were(tmp_path):
    def resaved(file, *flags):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", *flags, "--convert-to", "xlsx"]
        subprocess.run([*command, "--outdir", file.parent / "saved", file], check=True, timeout=120)
        return file.parent / "saved" / f"{file.stem}.xlsx"

    run(resaved(workbook(tmp_path / "a.xlsx")), tmp_path / "b.xlsx", tmp_path / "log")
    for file in (tmp_path / "b.xlsx", resaved(tmp_path / "b.xlsx")):
        book = openpyxl.load_workbook(file, data_only=True)
        sheet = book["My posts"]
        assert (book["Totals"]["B1"].value, sheet["C3"].value) == (9, 5)
        assert (
            0 <= sheet["D3"].value <= 1
            and "sarcasm_predicted" in sheet.tables["Posts"].column_names
        )
        assert any("charts/chart" in name for name in parts(file))

    with (tmp_path / "de.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["text", "n"], ["=1+1", "-4,5"], ["café", "1"]])
    run(tmp_path / "de.csv", tmp_path / "c.csv", tmp_path / "log")
    german = "--infilter=CSV:59,34,76,1,,1031"
    sheet = openpyxl.load_workbook(resaved(tmp_path / "c.csv", german)).active
    assert (sheet["A2"].data_type, sheet["B2"].value, sheet["A3"].value) == ("s", -4.5, "café")
    assert 0 < sheet["C2"].value < 1
