"""The wanted columns of a table, found below any title."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from statistics import mode

from simmodels.errors import quote, suggest
from simmodels.reading.cells import MONTH, WEEKDAY, Cells, Row, is_data, is_value
from simmodels.reading.notes import Notes
from simmodels.reading.quantities import UNITS, tidy
from simmodels.reading.suspects import SUMMARY_LABEL
from simmodels.reading.tables import Table

_MISSING = re.compile(r"nan|n/?a|null|none|[+-]?inf(inity)?|#[a-z/0]+[!?]?|\W*", re.I)
_DATE = re.compile(
    rf"({WEEKDAY})?(\d+[/-]\d+[/-]\d+|\d\d?/\d\d?|20\d\d\.?[01]\d\.?[0-3]\d|{MONTH}\W+\d[\w ,]*"
    rf"|(?!0+\.)[0-3]?\d\. ?(0?[1-9]|1[0-2])\. ?\d*\.?|\d\w*\W+({MONTH}\W*\d*|\D{{3,}}\d{{4}}))"
    r"([ T]0?0:00[:0.Z]*)?",
    re.I,
)
_TOO_WIDE = "more cells than headings; quote any that holds the separator"
_TOO_NARROW = "too few cells to tell which is which; between spaces, write - for an empty cell"


@dataclass
class Columns:
    """What was taken from a table."""

    headings: list[str]
    cells: Cells  # row by row, so that a start and an end can settle each other's form
    dates: dict[str, list[str]]  # other columns that may hold the day, by heading
    labels: dict[int, str] = field(default_factory=dict)  # such as Total, by index of row
    is_numbered: bool = False  # whether rows begin with a value, and not with a name
    misshapen: int = 0  # rows left out because their cells do not line up


def pick_columns(
    table: Table, wanted: Sequence[str | None], dates: Sequence[str] | None, notes: Notes
) -> Columns:
    """A column is wanted by its heading, by its number from 1, or, as None, as the only one.

    If `dates` is None, every other column that looks like dates is taken as well.
    """
    head = [(line, [c.strip() for c in cells]) for line, cells in islice(table.rows, 100)]
    if not head:
        raise ValueError("there are no data")
    usual = mode([_filled_width(cells) for _, cells in reversed(head) if is_data(cells)] or [1])
    start, header = _named_header(head, wanted) or _guessed_header(head, usual, notes)
    body = head[start:]
    indices = [_index(name, header, body) for name in wanted]
    days = [_index(name, header, body) for name in dates or ()]
    if len({*indices, *days}) < len(indices + days):
        raise ValueError("one column is given twice; start, end and date each need their own")
    headings = [_cell(header, index) for index in indices]
    first = _cell(body[0][1], indices[0]) if body else ""
    if first.rstrip(".").casefold() in UNITS or re.fullmatch(r"[(\[]\D+[)\]]", first):
        headings[0] += f" ({first.strip('()[]')})"  # a row of units
        body = body[1:]
    width = len(header) or usual
    if dates is None:
        days = [i for i in range(width) if i not in indices and _holds_dates(i, header, body)]
    found = Columns(headings, Cells([], []), {})
    found.is_numbered = sum(is_value(next(filter(None, row))) for _, row in body) * 2 > len(body)
    targets = [(index, found.cells.texts) for index in indices]
    for index in days:
        name = _cell(header, index)
        found.dates[name if header.count(name) == 1 and name else str(index + 1)] = texts = []
        targets.append((index, texts))
    lines: list[int] = []
    for line, cells in chain(body, table.rows):
        is_wide = len(cells) > width and bool(header or table.by_spaces)
        if (is_wide and _filled_width(cells) > width) or (table.by_spaces and len(cells) < width):
            notes.add("left out", [line], _TOO_WIDE if is_wide else _TOO_NARROW)
            found.misshapen += 1
            continue
        if label := SUMMARY_LABEL.fullmatch(cells[0] or next(filter(None, cells))):
            found.labels[len(lines)] = label[0].strip()
        lines.append(line)
        for index, texts in targets:
            texts.append(cells[index].strip() if index < len(cells) else "")
    found.cells.lines.extend(line for line in lines for _ in indices)
    return found


def _cell(cells: list[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""


def _filled_width(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def _holds_dates(index: int, header: list[str], body: list[Row]) -> bool:
    values = [cell[:50] for _, row in body if re.search(r"\d", cell := _cell(row, index))]
    if _plain(_cell(header, index)) in ("date", "day") and all(map(str.isdecimal, values)):
        return bool(values)
    return sum(bool(_DATE.fullmatch(value)) for value in values) > 0.7 * len(values)


def _plain(heading: str) -> str:
    return re.sub(r"[\s_-]+", " ", tidy(heading[:150])).strip("# ")


def _matches(name: str, header: list[str]) -> list[int]:
    exact = [i for i, cell in enumerate(header) if _plain(cell) == _plain(name)]
    bare = [_plain(re.split(r"[(\[,]", cell)[0]) for cell in header]
    return exact or [i for i, cell in enumerate(bare) if cell == _plain(name)]


def _named_header(head: list[Row], wanted: Sequence[str | None]) -> tuple[int, list[str]] | None:
    """Where the data start and the headings, if a row holds all the wanted names."""
    names = [name for name in wanted if name and not name.isdecimal()]
    found = None
    for index, (_, cells) in enumerate(head if names else []):
        # A title may repeat the column's name, and a long file may repeat its header.
        if all(_matches(name, cells) for name in names):
            found = index + 1, cells
        elif found and is_data(cells):
            break
    return found


def _guessed_header(head: list[Row], usual: int, notes: Notes) -> tuple[int, list[str]]:
    rows = [cells for _, cells in head]
    # A title may hold a date, but it is narrower than the table, or follows a label: `Date:`.
    full = [i for i, row in enumerate(rows) if _filled_width(row) >= usual and row[0][-1:] != ":"]
    above = enumerate(rows[: next((i for i in full if is_data(rows[i])), len(rows))])
    texts = [i for i, row in above if not is_data(row) and not all(map(_MISSING.fullmatch, row))]
    if not texts:
        return 0, []
    rivals = [i for i in texts if i in full] or texts[-1:]
    if usual > 1:
        is_title = _filled_width(rows[rivals[0]]) == 1
        return rivals[0] + 1, [] if is_title else rows[rivals[0]]
    line, cells = head[rivals[-1]]
    if len(rivals) > 1 or re.search(r"\b\d", cells[0]):  # it may be a mistyped first value
        notes.add("left out", [line], "taken as the heading; name the 'column'", cells[0])
    return rivals[-1] + 1, cells


def _index(name: str | None, header: list[str], data: list[Row]) -> int:
    headings = [heading for heading in header if heading]
    if name is None:
        used = {i for _, cells in data for i, cell in enumerate(cells[:1000]) if is_value(cell)}
        if len(used) > 1:
            choice = suggest("", headings) if headings else "number it from 1"
            raise ValueError(f"there are several columns; say which with 'column': {choice}")
        return min(used, default=0)
    if len(matches := _matches(name, header)) > 1:
        raise ValueError(f"several columns are called {quote(name)}; give the number of one")
    if matches:
        return matches[0]
    width = max([len(header), *(len(cells) for _, cells in data)])
    if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= width:
        return int(name) - 1
    choice = suggest(name, headings) if headings else f"with no header, number it from 1 to {width}"
    raise ValueError(f"there is no column {quote(name)}; {choice}")
