"""A sheet of a workbook as numbered rows of text."""

import io
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import Any

from simmodels.errors import quote, suggest
from simmodels.reading.cells import Row, is_data

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_HEAD_ROWS = 100


def workbook_rows(content: bytes, name: str | None) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names if name is None else [_find_sheet(name, book.sheet_names)]
        opened = (book.get_sheet_by_name(each, load_merged_cells=False) for each in names)
        sheets = [sheet for sheet in opened if sheet.height]
    except CalamineError:
        raise ValueError("this cannot be read as a workbook; save it again as xlsx") from None
    if len(sheets) > 1:  # a sheet of notes is no rival to the one with the data
        sheets = [s for s in sheets if any(is_data(c) for _, c in islice(_rows(s), _HEAD_ROWS))]
    if len(sheets) > 1:
        listed = ", ".join(quote(sheet.name) for sheet in sheets)
        raise ValueError(f"there are several sheets; name one with 'sheet': {listed}")
    return _rows(sheets[0]) if sheets else iter(())


def _find_sheet(name: str, names: list[str]) -> str:
    known = {str(number): each for number, each in enumerate(names, 1)}
    known |= {each.strip().casefold(): each for each in names}
    if (key := name.strip().casefold()) not in known:
        raise ValueError(f"there is no sheet {quote(name)}; {suggest(name, names)}")
    return known[key]


def _rows(sheet: Any) -> Iterator[Row]:
    margin = [""] * sheet.start[1]  # so that column 3 is C, even if A is empty
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, margin + list(map(_cell_text, cells))


def _cell_text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        sign = "-" if cell.days < 0 else ""
        return f"{sign}{int(minutes // 60)}:{int(minutes % 60):02}:{seconds:09.6f}"
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
