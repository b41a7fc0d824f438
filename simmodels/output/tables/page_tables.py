"""Fits tables to a page: split to the width of A4, and turned into cards on a phone."""

import re
from typing import NamedTuple

from rich.cells import cell_len

from simmodels.output.tables.layout import column_groups
from simmodels.output.tables.sheets import Heading, Sheet

# In characters, at the size of a table's text.
_PAPER = 96
_PHONE = 42
_WRAPPED_LABEL = 18


class PageTable(NamedTuple):
    """A table that fits the paper."""

    sheet: Sheet
    is_wide: bool  # too wide for a phone


def page_tables(sheet: Sheet) -> list[PageTable]:
    """The sheet as one or more tables, each of which repeats the columns that name a row."""
    if not sheet.rows:
        return []
    widths = [_width(sheet, column) for column in range(len(sheet.header))]
    groups = column_groups(widths, sheet.fixed, _PAPER)
    # The least room that needs no more tables shares the columns out evenly.
    for room in range(_PAPER // 2, _PAPER):
        if len(even := column_groups(widths, sheet.fixed, room)) == len(groups):
            groups = even
            break
    tables = []
    for columns in groups:
        header, *rows = ([row[c] for c in columns] for row in (sheet.header, *sheet.rows))
        is_wide = len(column_groups([widths[c] for c in columns], 1, _PHONE)) > 1
        tables.append(PageTable(Sheet(header, rows, sheet.fixed), is_wide))
    return tables


def _width(sheet: Sheet, column: int) -> int:
    """A heading wraps between its words, and so does a row's name; a figure stays whole."""
    heading = sheet.header[column]
    words = heading.words if isinstance(heading, Heading) else ""
    longest_word = max(map(cell_len, re.split(r"[ ._]", f"{heading} {words}")))
    cells = [row[column] for row in sheet.rows]
    widest = max(map(cell_len, cells))
    if column < sheet.fixed:
        typed = (word for cell in cells if not isinstance(cell, Heading) for word in cell.split())
        widest = max([min(widest, _WRAPPED_LABEL), *map(cell_len, typed)])
    return max(longest_word, widest)
