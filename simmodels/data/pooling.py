"""Takes the wanted columns from a file, from all the sheets of a workbook, or from a frame."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from simmodels.data import workbooks
from simmodels.data.cells import Cells, Row
from simmodels.data.columns import Columns, NoColumn, pick_columns
from simmodels.data.lengths import unit_in_heading
from simmodels.data.notes import Notes
from simmodels.data.source import Source
from simmodels.data.tables import read_content, read_rows, read_sheets
from simmodels.errors import quote


def columns_of_file(source: Source, notes: Notes) -> list[Columns]:
    """The wanted columns of each sheet that is used. A text file is one sheet."""
    content = read_content(source.file) if source.content is None else source.content
    if (source.sheet or "").casefold() == workbooks.ALL:
        pick = partial(_pick, source=source, notes=notes)
        return of_all_sheets(source.file, content, pick, notes)
    numbers = [int(n[:6]) for n in (*source.wanted, *source.keys) if n and n.isdecimal()]
    fewest = max([len({*source.wanted, *source.keys}), len(source.wanted), *numbers])
    rows = read_rows(source.file, content, source.sheet, source.encoding, fewest)
    return [_pick(rows, source, notes)]


def columns_of_frame(frame: Any, source: Source, notes: Notes) -> list[Columns]:
    """The wanted columns of a pandas frame, whose first row is line 1."""
    if source.sheet or source.encoding:
        raise ValueError("'sheet' and 'encoding' are for a file; remove them")
    if not all(isinstance(name, str) for name in frame.columns):
        raise ValueError("give each column a name that is text")
    texts = [cells.astype(str).where(cells.notna(), "").tolist() for _, cells in frame.items()]
    rows = enumerate(chain([list(frame.columns)], map(list, zip(*texts, strict=True))))
    return [_pick(rows, source, notes)]


def pooled(sheets: list[Columns]) -> Columns:
    """The rows of all the sheets, one sheet below another."""
    first = sheets[0]
    if len(sheets) == 1:
        return first
    if len({len(sheet.days) for sheet in sheets}) > 1:
        raise ValueError("the sheets differ in their columns of dates; name one with 'date'")
    if len({unit_in_heading(sheet.heading) for sheet in sheets}) > 1:
        headings = ", ".join(dict.fromkeys(quote(sheet.heading) for sheet in sheets))
        raise ValueError(f"the sheets may differ in their unit: {headings}; make these the same")
    cells = Cells([], [], first.cells.width)
    days: dict[str, list[str]] = {name: [] for name in first.days}
    keys: dict[str, list[str]] = {name: [] for name in first.keys}
    for sheet in sheets:
        cells.texts.extend(sheet.cells.texts)
        cells.lines.extend(sheet.cells.lines)
        parts = [*sheet.days.values(), *sheet.keys.values()]
        for whole, part in zip([*days.values(), *keys.values()], parts, strict=True):
            whole.extend(part)
    return first._replace(cells=cells, days=days, keys=keys, labels={})


def _pick(rows: Iterator[Row], source: Source, notes: Notes) -> Columns:
    return pick_columns(rows, source.wanted, source.dates, notes, source.keys)


def of_all_sheets(
    file: Path, content: bytes, pick: Callable[[Iterator[Row]], Columns], notes: Notes
) -> list[Columns]:
    """The columns of each sheet that has them. The other sheets are named in a note."""
    found = []
    lacks = []
    for name, rows in read_sheets(file, content).items():
        try:
            found.append(pick(rows))
        except NoColumn as error:
            lacks.append(f"sheet {quote(name)}: {error}")
        except ValueError as error:
            raise ValueError(f"sheet {quote(name)}: {error}") from None
    if not found:
        raise ValueError(lacks[0] if lacks else "there are no data")
    for lack in lacks:
        notes.say(f"left out {lack}")
    return found
