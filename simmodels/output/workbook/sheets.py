"""Puts cells on a sheet, so that numbers are numbers and text is never a formula."""

import io
import math
import textwrap
from collections.abc import Iterable, Sequence
from itertools import chain, count, islice, zip_longest
from typing import Any

from rich.cells import cell_len
from xlsxwriter.image import Image

from simmodels.output.cells import Cell, Label, Moment, Number, Row, Table

_INK = "#1d3a57"
_TEXT = {"text_wrap": True, "valign": "top"}
_HEADING = _TEXT | {"bold": True, "bg_color": "#e4ecf4", "bottom": 1}
_RULED = _TEXT | {"bottom": 1, "bottom_color": "#dfe4e9"}
_BEST = {"bold": True, "bg_color": "#e3f1e0"}
_LOOKS: dict[str, dict[str, Any]] = {
    "plain": {},
    "wrapped": _TEXT,
    "best": _BEST,
    "heading": _HEADING,
    "heading of numbers": _HEADING | {"align": "right"},
    "title": _TEXT | {"bold": True, "font_size": 18, "font_color": _INK},
    "answer": {"text_wrap": True, "valign": "vcenter", "font_size": 13, "bg_color": "#e3f1e0"},
    "part": {"bold": True, "font_size": 13, "font_color": _INK, "text_wrap": True},
    "note": _TEXT | {"font_color": "#55616d"},
    "ruled": _RULED,
    "ruled numbers": _RULED | {"align": "right"},
    "ruled best": _RULED | _BEST,
    "ruled numbers best": _RULED | _BEST | {"align": "right"},
}

MOST_ROWS = 1_048_575  # under the header
_ROWS_MEASURED = 3_000
_WIDEST_COLUMN = 70  # in characters, as all widths are
_MARGIN = 3
_WIDEST_UPRIGHT = 100
_WIDEST_ON_ONE_PAGE = 240  # shrunk any further, a page could not be read
_WIDEST_FROZEN = 60
_PAGE_WIDTHS = (32, 14, 15, 14, 14, 14, 14)
_LINE_HEIGHT = 15  # in points, at the usual size of letters
_TALLEST_ROW = 409
_LETTER_SIZES = {"title": 1.8, "answer": 1.25, "part": 1.3, "heading": 1.05}
_A4 = 9
_POINTS_PER_INCH = 72
PICTURE_WIDTH = 8.0  # in inches, which the first sheet's columns have room for


class Pen:
    """Writes in a workbook. It makes each format once."""

    def __init__(self, book: Any) -> None:
        self.book = book
        self._formats: dict[tuple[str, str, bool], Any] = {("plain", "", False): None}

    def format(self, look: str, pattern: str = "", indent: bool = False) -> Any:
        """The format with this look and this pattern for numbers."""
        key = (look, pattern, indent)
        if key not in self._formats:
            options: dict[str, Any] = {"num_format": pattern or "General"}
            options |= {"align": "left", "indent": 1} if indent else {}
            self._formats[key] = self.book.add_format(_LOOKS[look] | options)
        return self._formats[key]

    def write(
        self, sheet: Any, row: int, column: int, cell: Cell, look: str, indent: bool = False
    ) -> None:
        """Writes one cell. What is undefined or infinite stays empty."""
        pattern = ""
        if isinstance(cell, Number):
            pattern = cell.pattern
            cell = cell.value
        elif isinstance(cell, Label):
            pattern = cell.unit and f'@" ({cell.unit})"'
            cell = cell.name
        elif isinstance(cell, Moment):
            pattern = "ddd d mmm yyyy" + ("" if cell.is_a_day else " h:mm")
        style = self.format(look, pattern, indent)
        if isinstance(cell, Moment):
            sheet.write_datetime(row, column, cell.value, style)
        elif isinstance(cell, str) and cell:
            # XlsxWriter would take text within <r> and </r> for its own markup.
            sheet.write_string(row, column, f"{cell} " if cell.endswith("</r>") else cell, style)
        elif isinstance(cell, bool):
            sheet.write_boolean(row, column, cell, style)
        elif isinstance(cell, float | int) and math.isfinite(cell):
            sheet.write_number(row, column, cell, style)
        elif look != "plain":
            sheet.write_blank(row, column, None, style)


def write_table(pen: Pen, table: Table) -> None:
    """Gives a table a sheet. Rows past a sheet's limit go on in `NAME 2`, and so on."""
    rows = iter(table.rows)
    for part in count(1):
        first = list(islice(rows, min(_ROWS_MEASURED, MOST_ROWS)))
        if part > 1 and not first:
            return
        sheet = pen.book.add_worksheet(table.name if part == 1 else f"{table.name} {part}")
        columns = list(zip_longest(table.header, *first))
        widths = [_width(heading, cells) for heading, *cells in columns]
        _write_header(pen, sheet, columns, widths)
        looks = ["wrapped" if width == _WIDEST_COLUMN else "plain" for width in widths]
        indents = _indents([_has_numbers(column) for column in columns])
        line = 0
        for line, row in enumerate(chain(first, islice(rows, MOST_ROWS - len(first))), 1):
            is_best = line - 1 == table.best
            for column, cell in enumerate(row):
                look = "best" if is_best else looks[column]
                pen.write(sheet, line, column, cell, look, indents[column])
        sheet.autofilter(0, 0, line, len(widths) - 1)
        keys = table.keys if sum(widths[: table.keys]) <= _WIDEST_FROZEN else 0
        sheet.freeze_panes(1, keys)
        sheet.repeat_rows(0)
        if keys:
            sheet.repeat_columns(0, keys - 1)
        sheet.hide_gridlines(0)  # so that they are printed too
        _set_up_paper(sheet, sum(widths), is_upright=sum(widths) <= _WIDEST_UPRIGHT)


def _has_numbers(cells: Iterable[Cell]) -> bool:
    return any(
        isinstance(cell, Number | Moment | int | float) or cell == "unlimited" for cell in cells
    )


def _indents(has_numbers: list[bool]) -> list[bool]:
    """For each column, whether it is text that would touch the numbers on its left."""
    return [
        before and not is_number
        for before, is_number in zip([False, *has_numbers], has_numbers, strict=False)
    ]


def _width(heading: Cell, cells: Sequence[Cell]) -> int:
    """Wide enough for the cells, and for the heading on two lines."""
    words = str(heading).split()
    halves = ((" ".join(words[:k]), " ".join(words[k:])) for k in range(len(words) + 1))
    for_heading = min(max(map(cell_len, pair)) for pair in halves) + _MARGIN
    texts = {f"{c} yyyy" if isinstance(c, Moment) else str(c) for c in cells if c is not None}
    return min(max(for_heading, max(map(cell_len, texts), default=0) + _MARGIN), _WIDEST_COLUMN)


def _write_header(pen: Pen, sheet: Any, columns: Sequence[Row], widths: list[int]) -> None:
    has_numbers = [_has_numbers(column) for column in columns]
    lines = max(_lines(column[0], width - 1) for column, width in zip(columns, widths, strict=True))
    # The filter's buttons get a line of their own, or they would hide the ends of the headings.
    sheet.set_row(0, (lines + 1) * _LINE_HEIGHT)
    for index, indent in enumerate(_indents(has_numbers)):
        sheet.set_column(index, index, widths[index])
        look = "heading of numbers" if has_numbers[index] else "heading"
        pen.write(sheet, 0, index, columns[index][0], look, indent)


def _lines(cell: Cell, width: float) -> int:
    """How many lines a cell's text takes in a column of this width."""
    text = str(cell)
    letters = max(int(width * len(text) / max(cell_len(text), 1)), 1)  # some are twice as wide
    return sum(len(textwrap.wrap(line, letters)) or 1 for line in text.split("\n"))


def _set_up_paper(sheet: Any, width: int, is_upright: bool) -> None:
    sheet.set_paper(_A4)
    if not is_upright:
        sheet.set_landscape()
    sheet.fit_to_pages(math.ceil(width / _WIDEST_ON_ONE_PAGE), 0)
    sheet.set_margins(0.5, 0.5, 0.6, 0.7)
    sheet.set_footer("&L&F: &A&RPage &P of &N")


def write_first_sheet(
    pen: Pen, title: str, about: str, answer: str, parts: list[Table], picture: bytes | None
) -> None:
    """Writes the first sheet, on which the parts stand one under another. `picture` is a PNG."""
    sheet = pen.book.add_worksheet("answer")
    for column, width in enumerate(_PAGE_WIDTHS):
        sheet.set_column(column, column, width)
    sheet.hide_gridlines(2)
    _set_up_paper(sheet, sum(_PAGE_WIDTHS), is_upright=True)
    lines = count()

    def write_text(text: str, look: str) -> None:
        if text:
            _write_across(pen, sheet, next(lines), [text], [look], [False])

    write_text(title, "title")
    write_text(about, "note")
    for paragraph in answer.splitlines():
        write_text(paragraph, "answer")
    if picture:
        image = Image(io.BytesIO(picture))
        height = image.height / image.y_dpi * _POINTS_PER_INCH
        scale = min(_TALLEST_ROW / height, 1)
        sheet.set_row(line := next(lines), height * scale)
        sheet.insert_image(line, 0, image, {"x_scale": scale, "y_scale": scale})
    for part in parts:
        rows = list(part.rows)
        if not rows:
            continue
        next(lines)
        write_text(part.name, "part")
        write_text(part.note, "note")
        numbers = [_has_numbers(column) for column in zip_longest(part.header, *rows)]
        if part.header:
            looks = ["heading of numbers" if is_number else "heading" for is_number in numbers]
            _write_across(pen, sheet, next(lines), part.header, looks, _indents(numbers))
        looks = ["ruled numbers" if is_number else "ruled" for is_number in numbers]
        marked = [f"{look} best" for look in looks]
        for index, row in enumerate(rows):
            of_row = marked if index == part.best else looks
            _write_across(pen, sheet, next(lines), row, of_row, _indents(numbers))


def _write_across(
    pen: Pen, sheet: Any, line: int, row: Row, looks: list[str], indents: list[bool]
) -> None:
    """Writes a row of the first sheet. Text in its last cell may run to the page's edge."""
    last = len(row) - 1
    widths = list(_PAGE_WIDTHS[: len(row)])
    edge = len(_PAGE_WIDTHS) - 1
    is_merged = last < edge and "numbers" not in looks[last]
    if is_merged:
        widths[last] = sum(_PAGE_WIDTHS[last:])
    # A spreadsheet does not fit the height of a row to merged cells.
    size = _LETTER_SIZES.get(looks[0], 1)
    lines = max(_lines(cell, width / size) for cell, width in zip(row, widths, strict=True))
    padding = 12 if looks[0] == "answer" else 2
    sheet.set_row(line, min(lines * size * _LINE_HEIGHT + padding, _TALLEST_ROW))
    if is_merged:
        sheet.merge_range(line, last, line, edge, "", pen.format(looks[last]))
    for column, cell in enumerate(row):
        pen.write(sheet, line, column, cell, looks[column], indents[column])
