"""Takes the wanted columns from a file, from all the sheets of a workbook, or from a frame.

The header is found below any title.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

from simmodels.data import tables
from simmodels.data.cells import Cells, Row, has_value, holds_dates, holds_periods
from simmodels.data.lengths import unit_in_heading
from simmodels.data.notes import Notes
from simmodels.data.source import Source
from simmodels.data.suspects import SUMMARY_LABEL
from simmodels.data.tables import read_content, read_rows, read_sheets
from simmodels.errors import quote, suggest
from simmodels.text.quantities import UNITS, tidy


class NoColumn(ValueError):
    """A table lacks a column that was named."""


class Columns(NamedTuple):
    """The wanted cells of a table, and what the rest of each row says about them."""

    headings: list[str]  # of the wanted columns, with any unit from the row below
    cells: Cells
    days: dict[str, list[str]]  # other columns that may hold the day, by name
    labels: dict[int, str]  # such as Total, by the index of the row that they begin
    is_numbered: bool  # whether rows begin with a value, and not with a name
    keys: dict[str, list[str]]  # the columns by which rows are selected or grouped
    is_by_period: bool  # whether each row seems to be an hour or a day of its own

    @property
    def heading(self) -> str:
        """That of the first wanted column."""
        return self.headings[0]


def pick_columns(
    rows: Iterator[Row],
    wanted: Sequence[str | None],
    dates: Sequence[str] | None,
    notes: Notes,
    keys: Sequence[str] = (),
) -> Columns:
    """Finds columns by heading, by number from 1 or, for None, by what they hold."""
    rows = (row for row in rows if "".join(row[1]).strip())
    head = [(line, [cell.strip() for cell in cells]) for line, cells in islice(rows, 100)]
    names = [name for name in (*wanted, *keys) if name and not name.isdecimal()]
    start, header = _find_header(head, names, notes)
    if not (body := [cells for _, cells in head[start:]]):
        raise ValueError("there are no data")
    width = min(max(len(header), *map(len, body)), 1000)
    tops = [[cells[i] if i < len(cells) else "" for cells in [header, *body]] for i in range(width)]
    indices = [_find_column(name, tops) for name in [*wanted, *map(str.strip, dates or ())]]
    if len(set(indices)) < len(indices):
        raise ValueError("one column is given twice; each of them needs its own")
    if dates is None:
        indices += [i for i in range(width) if i not in indices and holds_dates(*tops[i])]
    headings = [tops[index][0] for index in indices[: len(wanted)]]
    below = [tops[index][1] for index in indices[: len(wanted)]]
    if any(map(_is_a_unit, below)) and not has_value(*below):  # a row of units
        pairs = zip(headings, below, strict=True)
        headings = [f"{top} ({unit.strip('()[]')})" if unit else top for top, unit in pairs]
        start += 1
    cells = Cells([], [], len(wanted))
    days: dict[str, list[str]] = {f"{i + 1} ({tops[i][0]})": [] for i in indices[len(wanted) :]}
    targets = list(zip(indices, [cells.texts] * len(wanted) + list(days.values()), strict=True))
    key_texts: dict[str, list[str]] = {name: [] for name in keys}
    targets += [(_find_column(name, tops), texts) for name, texts in key_texts.items()]
    labels = {}
    too_wide = []
    for line, row in chain(head[start:], rows):
        if len(row) > len(header) > 0 and "".join(row[len(header) :]).strip():
            too_wide.append(line)
            continue
        if label := SUMMARY_LABEL.fullmatch(row[0] or next(filter(None, row))):
            labels[len(cells.lines)] = label[0]
        cells.lines.append(line)
        for index, texts in targets:
            texts.append(row[index].strip() if index < len(row) else "")
    notes.add("left out", too_wide, "more cells than headings; quote any separator")
    notes.require_rows(len(cells.lines), faults=len(too_wide))
    is_numbered = sum(has_value(next(filter(None, row))) for row in body) * 2 > len(body)
    is_by_period = any(holds_periods(*top) for i, top in enumerate(tops) if i != indices[0])
    return Columns(headings, cells, days, labels, is_numbered, key_texts, is_by_period)


def _is_a_unit(text: str) -> bool:
    return text.rstrip(".").casefold() in UNITS or bool(re.fullmatch(r"[(\[]\D+[)\]]", text))


def _find_header(head: list[Row], names: list[str], notes: Notes) -> tuple[int, list[str]]:
    """Where the data start, and the headings if there are any."""
    rows = [cells for _, cells in head]
    named = [
        i for i, row in enumerate(rows) if names and all(matching_columns(n, row) for n in names)
    ]
    widths = [max(i for i, cell in enumerate(row, 1) if cell) for row in rows]
    data = [i for i, row in enumerate(rows) if has_value(*row)]
    usual = mode([widths[i] for i in reversed(data)] or [1])
    # A title may hold a date, but it is narrower than the table, or follows a label: `Date:`.
    full = [i for i, row in enumerate(rows) if widths[i] >= usual and row[0][-1:] != ":"]
    if named:  # a title may repeat the column's name, and a long file may repeat its header
        first_data = next((i for i in data if i > named[0] and i not in named), len(rows))
        index = max(i for i in named if i < first_data)
        return index + 1, rows[index]
    texts = [i for i in range(next((i for i in data if i in full), len(rows))) if i not in data]
    if usual > 1 or not texts:
        index = next((i for i in texts if i in full), max(texts, default=-1))
        return index + 1, rows[index] if texts and widths[index] > 1 else []
    line, header = head[texts[-1] if data else 0]
    if len(texts) > 1 or re.search(r"\b\d|^n/?an?$", header[0], re.I):  # it may be a first value
        notes.add("left out", [line], "taken as the heading; name the 'column'", header[0])
    return texts[-1] + 1, header


def matching_columns(name: str, header: list[str]) -> list[int]:
    def plain(heading: str) -> str:
        return re.sub(r"[\s_-]+", " ", tidy(heading[:150])).strip("# ")

    exact = [i for i, cell in enumerate(header) if plain(cell) == plain(name)]
    bare = [plain(re.split(r"[(（\[,]", cell)[0]) for cell in header]
    return exact or [i for i, cell in enumerate(bare) if cell == plain(name)]


def _find_column(name: str | None, tops: list[list[str]]) -> int:
    """The index of a column. `tops` holds the heading and the first cells of each."""
    header = [top[0] for top in tops]
    choice = f"number it from 1 to {len(tops)}"
    choice = suggest(name or "", filter(None, header)) if any(header) else choice
    if name is None:
        used = [i for i, top in enumerate(tops) if any(map(has_value, top[1:]))]
        if len(used) > 1:
            raise ValueError(f"there are several columns; say which with 'column': {choice}")
        return min(used, default=0)
    if len(matches := matching_columns(name, header)) > 1:
        raise ValueError(f"several columns are called {quote(name)}; give the number of one")
    if not matches and name not in map(str, range(1, len(tops) + 1)):
        raise NoColumn(f"there is no column {quote(name)}; {choice}")
    return matches[0] if matches else int(name) - 1


def columns_of_file(source: Source, notes: Notes) -> list[Columns]:
    """The wanted columns of each sheet that is used. A text file is one sheet."""
    content = read_content(source.file) if source.content is None else source.content
    if (source.sheet or "").casefold() == tables.ALL:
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
