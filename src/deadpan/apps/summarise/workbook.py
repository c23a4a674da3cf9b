"""The summary as a workbook to hand over: the answer, the groups, the themes and the rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from deadpan.apps.review.scored import ScoredRow
from deadpan.apps.score.results import COLUMNS, OVERRULED
from deadpan.apps.summarise import sentences
from deadpan.apps.summarise.summary import Summary
from deadpan.errors import warn
from deadpan.files import PathLike
from deadpan.io.cells import parse_number
from deadpan.io.tables.base import cell_text
from deadpan.io.tables.xlsx import MOST_ROWS, new_workbook, sheet_cell, styled_cell
from deadpan.outputs import CLASSES
from deadpan.replacing import output_file

THEME, FALSE_PRAISE = "theme", "false_praise"

_COLOURS = {"sarcastic": "C2410C", "negative": "9F2F2D", "neutral": "B8B5AD", "positive": "0F6E84"}
_NARROWEST, _WIDEST, _MEASURED_ROWS, _MOST_CHARTED = 9, 70, 200, 30
_PERCENT, _FIGURE = "0.0%", "0.00"
_LINE_HEIGHT, _MOST_LINES = 15, 10
_font = partial(Font, name="Calibri", size=11)
_WRAPPED, _AT_TOP = Alignment(wrap_text=True, vertical="top"), Alignment(vertical="top")
_OVER_NUMBERS = Alignment(horizontal="right", indent=2)  # clear of the filter's button


def write_workbook(summary: Summary, path: PathLike) -> None:
    with output_file(path) as draft, new_workbook(draft) as book:
        front = book.create_sheet("Summary")
        groups = _groups(book.create_sheet("Groups"), summary)
        themes = _themes(book.create_sheet("Themes"), summary)
        _front(front, summary, [*groups, *themes])
        _rows(book.create_sheet("Rows"), summary)


def _front(sheet: Any, summary: Summary, charts: Sequence[BarChart]) -> None:
    sheet.column_dimensions["A"].width = 120
    sheet.sheet_view.showGridLines = False
    lines = [(f"What people meant in {summary.scored.path.name}", _font(size=16, bold=True), 28)]
    lines += [(line, _font(size=12), 34) for line in sentences.headline(summary)]
    lines += [(line, _font(size=10, color="626772"), 28) for line in sentences.caveats(summary)]
    for number, (line, font, height) in enumerate(lines, 1):
        cell = styled_cell(sheet, line)
        cell.font, cell.alignment, sheet.row_dimensions[number].height = font, _WRAPPED, height
        sheet.append([cell])
    row = len(lines) + 2
    for chart in charts:
        sheet.add_chart(chart, f"A{row}")
        row += round(2 * chart.height) + 1  # a row is about half a centimetre high


def _groups(sheet: Any, summary: Summary) -> list[BarChart]:
    felt = [*CLASSES["sentiment"]] if summary.whole.sentiments else []
    rated = summary.ratings.column if summary.ratings else None
    formats = {"rows": "", "flagged": ""}
    formats |= dict.fromkeys(["sarcastic", "low", "high", *felt], _PERCENT) | {"false praise": ""}
    means = [f"mean {rated}", "without flagged positives", "moved by sarcasm"] if rated else []
    group = ", ".join(map(str, summary.asked)) or "group"
    columns = [(group, ""), *formats.items(), *((name, _FIGURE) for name in means)]
    rows = [
        [g.name, g.rows, g.flagged, *g.estimate[:3], *map(g.sentiments.get, felt), g.false_praise]
        + ([g.rating, g.rating_without, g.shift] if rated else [])
        for g in [*summary.groups, *([summary.whole] if summary.asked else [])]
    ]
    _table(sheet, columns, rows)
    count = min(len(summary.groups), _MOST_CHARTED)
    first = f", first {count} groups" if count < len(summary.groups) else ""
    charts = [_chart(sheet, f"Share of sarcasm{first}", {"sarcastic": 4}, count, "0%")]
    if felt:
        places = {name: place for place, name in enumerate(felt, 7)}
        charts.insert(0, _chart(sheet, f"What people meant{first}", places, count, "0%"))
    return charts


def _themes(sheet: Any, summary: Summary) -> list[BarChart]:
    names = ("theme", "rows", "sarcastic", "trend", "example 1", "example 2", "example 3")
    found = summary.themes.found
    rows = [[t.name, t.rows, t.flagged, summary.trend_of(t), *t.examples] for t in found]
    _table(sheet, [(name, "") for name in names], rows)
    title = "What the unhappy rows are about"
    return [_chart(sheet, title, {"negative": 2}, len(found), "0")] if found else []


def _rows(sheet: Any, summary: Summary) -> None:
    scored, has_labels = summary.scored, bool(summary.checked.drawn or summary.checked.others)
    names = [*dict.fromkeys([*scored.table.columns, *[OVERRULED] * has_labels])]
    added = [name + "_" * (name in names) for name in (THEME, FALSE_PRAISE)]

    def values(row: ScoredRow) -> Iterator[Any]:
        for name in names:
            is_number = name in COLUMNS and COLUMNS[name].kind is not str
            cell = row.cells.get(name)
            yield scored.value(row, name, parse_number) if is_number else _typed(cell)

    rows = (
        [*values(row), theme and theme.name, int(summary.tally.is_false_praise(row))]
        for row, theme in summary.themes.of(scored)
    )
    _table(sheet, [(name, "") for name in (*names, *added)], islice(rows, MOST_ROWS))
    if summary.whole.rows + summary.tally.unscored > MOST_ROWS:
        warn(f"a workbook holds only the first {MOST_ROWS:,} rows; its figures are of them all")


def _typed(cell: Any) -> Any:
    """A CSV file's small whole numbers, such as stars, are to be sorted and filtered as numbers."""
    is_number = isinstance(cell, str) and cell.isascii() and cell.isdecimal() and len(cell) < 10
    return int(cell) if is_number and str(int(cell)) == cell else cell


def _table(sheet: Any, columns: Sequence[tuple[str, str]], rows: Iterable[Sequence[Any]]) -> None:
    """`columns` are each one's heading and number format. It gets a filter and fitting widths."""
    rows = iter(rows)
    head, wrapped = list(islice(rows, _MEASURED_ROWS)), set()
    for place, (name, form) in enumerate(columns):
        measured = (row[place] for row in head if place < len(row) and not form)
        longest = max((len(cell_text(cell)) for cell in measured), default=0)
        width = min(max(longest + 2, len(name) + 5, _NARROWEST), _WIDEST)
        sheet.column_dimensions[get_column_letter(place + 1)].width = width
        wrapped |= {place} if longest > _WIDEST else set()
    sheet.freeze_panes = "A2"
    headings = [styled_cell(sheet, name) for name, _ in columns]
    for place, cell in enumerate(headings):
        cell.font, cell.fill = _font(bold=True), PatternFill("solid", fgColor="E0DCD2")
        if any(isinstance(row[place], int | float) for row in head if place < len(row)):
            cell.alignment = _OVER_NUMBERS
    sheet.append(headings)
    count = 1
    for count, row in enumerate(chain(head, rows), 2):
        # Not every program fits a row to its wrapped text.
        longest = max((len(cell_text(row[p])) for p in wrapped if p < len(row)), default=0)
        lines, cells = min(1 + longest // _WIDEST, _MOST_LINES), []
        for place, value in enumerate(row):
            form, is_aligned = columns[place][1], lines > 1 or place in wrapped
            cells.append(cell := (styled_cell if form or is_aligned else sheet_cell)(sheet, value))
            if form:
                cell.number_format = form
            if is_aligned:
                cell.alignment = _WRAPPED if place in wrapped else _AT_TOP
        sheet.row_dimensions[count].height = _LINE_HEIGHT * lines
        sheet.append(cells)
        del sheet.row_dimensions[count]
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{count}"


def _chart(sheet: Any, title: str, columns: Mapping[str, int], rows: int, form: str) -> BarChart:
    """Bars for the first `rows` of a table. `columns` gives each series' colour and place."""
    chart = BarChart(barDir="bar", grouping="stacked", overlap=100, gapWidth=60)
    for colour, column in columns.items():
        chart.add_data(Reference(sheet, column, 1, column, rows + 1), titles_from_data=True)
        chart.series[-1].graphicalProperties.solidFill = _COLOURS[colour]
    chart.set_categories(Reference(sheet, 1, 2, 1, rows + 1))
    chart.title, chart.width, chart.height = title, 22, 4.5 + 0.7 * rows
    chart.title.overlay = False
    chart.x_axis.delete = chart.y_axis.delete = False
    chart.x_axis.scaling.orientation, chart.y_axis.crosses = "maxMin", "max"
    chart.y_axis.number_format, chart.y_axis.scaling.min = form, 0
    if len(columns) > 1:
        chart.y_axis.scaling.max, chart.legend.position = 1, "b"
    else:
        chart.legend = None
    return chart
