"""Plain text that fits an 80-column terminal, whatever the script."""

import textwrap
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

WIDTH = 80
_GAP = 2
_WIDEST_CELL = 38


def paragraph(text: str, indent: str = "") -> str:
    """The text wrapped to the terminal's width, with the indent after its first line."""
    columns = WIDTH if cell_len(text) == len(text) else WIDTH // 2
    return textwrap.fill(text, columns, subsequent_indent=indent, break_on_hyphens=False)


def table(header: Sequence[str], rows: Sequence[Sequence[str]], fixed: int = 1) -> str:
    """Lays out a table, whose headings may have several lines.

    Columns that do not fit go into further tables, each with the first `fixed` columns.
    """
    stacked = [heading.split("\n") for heading in header]
    height = max(map(len, stacked))
    headings = [[""] * (height - len(parts)) + parts for parts in stacked]
    lines = [*zip(*headings, strict=True), *rows]
    texts = map(set, zip(*lines, strict=True))
    widths = [min(max(map(cell_len, column)), _WIDEST_CELL) for column in texts]

    def line(cells: Sequence[str], columns: list[int]) -> str:
        fitted = (_fit(cells[c], widths[c], flush_left=c < fixed) for c in columns)
        return (" " * _GAP).join(fitted).rstrip()

    tables = []
    for columns in column_groups(widths, fixed, WIDTH):
        text = [line(cells, columns) for cells in lines]
        text.insert(height, line(["-" * width for width in widths], columns))
        tables.append("\n".join(text))
    return "\n\n".join(tables)


def column_groups(widths: Sequence[int], fixed: int, room: int) -> list[list[int]]:
    """The columns of each table that fits the room. Each begins with the first `fixed`."""
    groups = [list(range(fixed))]
    for column in range(fixed, len(widths)):
        used = sum(widths[c] + _GAP for c in groups[-1])
        if len(groups[-1]) > fixed and used + widths[column] > room:
            groups.append(list(range(fixed)))
        groups[-1].append(column)
    return groups


def _fit(text: str, width: int, flush_left: bool) -> str:
    spare = width - cell_len(text)
    if spare < 0:  # the end tells one metric from another
        end = set_cell_size(text[::-1], width - width // 2)[::-1]
        return set_cell_size(text, width // 2 - 1) + "…" + end
    return text + " " * spare if flush_left else " " * spare + text
