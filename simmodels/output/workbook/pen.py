"""Puts cells on a sheet, so that numbers are numbers and text is never a formula."""

import math
from typing import Any

from simmodels.output.workbook.cells import Cell, Label, Number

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


class Pen:
    """Writes in a workbook. It makes each format once."""

    def __init__(self, book: Any) -> None:
        self.book = book
        self._formats: dict[tuple[str, str, bool], Any] = {("plain", "", False): None}

    def format(self, look: str, pattern: str = "", indent: bool = False) -> Any:
        """The format with this look and this pattern for numbers."""
        key = (look, pattern, indent)
        if key not in self._formats:
            own: dict[str, Any] = {"num_format": pattern or "General"}
            own |= {"align": "left", "indent": 1} if indent else {}
            self._formats[key] = self.book.add_format(_LOOKS[look] | own)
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
        style = self.format(look, pattern, indent)
        if isinstance(cell, str) and cell:
            # XlsxWriter would take text within <r> and </r> for its own markup.
            sheet.write_string(row, column, f"{cell} " if cell.endswith("</r>") else cell, style)
        elif isinstance(cell, bool):
            sheet.write_boolean(row, column, cell, style)
        elif isinstance(cell, float | int) and math.isfinite(cell):
            sheet.write_number(row, column, cell, style)
        elif look != "plain":
            sheet.write_blank(row, column, None, style)
