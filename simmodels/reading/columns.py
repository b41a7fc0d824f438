"""The wanted columns of a table, found below any title."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice

from simmodels.errors import quote, suggest
from simmodels.reading.cells import Row, is_data, is_value
from simmodels.reading.omissions import Omissions
from simmodels.reading.quantities import UNITS, tidy
from simmodels.reading.tables import Table

_HEAD_ROWS = 100
_SUMMARY = re.compile(
    r"\s*(?:(?:(?:grand |sub)?totals?|sum|average|avg|mean|итого|всего|сумма|среднее)(?: \w+){0,2}"
    r"|(?P<or_name>(?:min|max)(?:imum)?|median|count|sd|std?\.? ?dev|variance))\W*",
    re.I,
)
_MISSING = re.compile(r"nan|n/?a|null|none|[+-]?inf(inity)?|#[a-z/0]+[!?]?|\W*", re.I)
_UNIT_IN_HEADING = re.compile(r"(?:[(\[,_]|\bin\b|^(?=\w{3}))\s*([^\W\d_]+)\.?\s*[)\]]?$")
_TOO_WIDE = "more cells than headings; quote any that holds the separator"
_TOO_NARROW = "too few cells to tell which is which; between spaces, write - for an empty cell"
_Header = tuple[int, list[str]]  # where the data start, and the headings if there are any


@dataclass
class Columns:
    headings: list[str]
    lines: list[int]
    cells: list[list[str]]  # for each wanted column
    misshapen: int = 0  # rows left out because their cells do not line up

    def unit_in_heading(self) -> str | None:
        found = _UNIT_IN_HEADING.search(self.headings[0].casefold())
        return UNITS.get(found[1]) if found else None


def pick_columns(table: Table, wanted: Sequence[str | None], omitted: Omissions) -> Columns:
    """A column is wanted by its heading, by its number from 1, or, as None, as the only one."""
    head = [(line, [c.strip() for c in cells]) for line, cells in islice(table.rows, _HEAD_ROWS)]
    if not head:
        raise ValueError("there are no data")
    start, header = _named_header(head, wanted) or _guessed_header(head, omitted)
    body = head[start:]
    indices = [_index(name, header, body) for name in wanted]
    headings = [_cell(header, index) for index in indices]
    if body and (unit := _cell(body[0][1], indices[0]).strip("()[].").casefold()) in UNITS:
        headings[0], body = f"{headings[0]} ({unit})", body[1:]  # a row of units
    width = len(header) or _usual_width(head)
    is_bounded = bool(header) or table.by_spaces
    first = body[0][1] if body else []
    columns = Columns(headings, [], [[] for _ in indices])
    targets = list(zip(indices, columns.cells, strict=True))
    for line, cells in chain(body, table.rows):
        label = _SUMMARY.fullmatch(cells[0] or next(filter(None, cells)))
        if label and len(cells) > 1 and _is_summary(label, cells, first):
            omitted.add(line, "a summary, not an observation", label[0])
        elif len(cells) > width and is_bounded and _filled_width(cells) > width:
            omitted.add(line, _TOO_WIDE)
            columns.misshapen += 1
        elif len(cells) < width and table.by_spaces:
            omitted.add(line, _TOO_NARROW)
            columns.misshapen += 1
        else:
            columns.lines.append(line)
            for index, column in targets:
                column.append(_cell(cells, index))
    return columns


def _cell(cells: list[str], index: int) -> str:
    return cells[index].strip() if index < len(cells) else ""


def _is_summary(label: re.Match[str], cells: list[str], first_row: list[str]) -> bool:
    """Max may be an operator, if his row looks like the others."""
    is_sparse = sum(map(bool, cells)) < sum(map(bool, first_row))
    return not label["or_name"] or is_sparse or is_value(first_row[0])


def _filled_width(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def _usual_width(head: list[Row]) -> int:
    widths = Counter(_filled_width(cells) for _, cells in head[len(head) // 2 :])
    return widths.most_common(1)[0][0]


def _plain(heading: str) -> str:
    return re.sub(r"[\s_-]+", " ", tidy(heading[:150])).strip("# ")


def _matches(name: str, header: list[str]) -> list[int]:
    exact = [i for i, cell in enumerate(header) if _plain(cell) == _plain(name)]
    bare = [_plain(re.split(r"[(\[,]", cell)[0]) for cell in header]
    return exact or [i for i, cell in enumerate(bare) if cell == _plain(name)]


def _named_header(head: list[Row], wanted: Sequence[str | None]) -> _Header | None:
    names = [name for name in wanted if name and not name.isdecimal()]
    found = None
    for index, (_, cells) in enumerate(head if names else []):
        # A title may repeat the column's name, and a long file may repeat its header.
        if all(_matches(name, cells) for name in names):
            found = index + 1, cells
        elif found and is_data(cells):
            break
    return found


def _guessed_header(head: list[Row], omitted: Omissions) -> _Header:
    usual = _usual_width(head)
    rows = [cells for _, cells in head]
    # A title may hold a date, but it is narrower than the table, or follows a label: `Date:`.
    full = [i for i, row in enumerate(rows) if _filled_width(row) >= usual and row[0][-1:] != ":"]
    first_data = next((i for i in full if is_data(rows[i])), len(rows))
    texts = [
        i
        for i, row in enumerate(rows[:first_data])
        if not is_data(row) and not all(map(_MISSING.fullmatch, row))
    ]
    if not texts:
        return 0, []
    rivals = [i for i in texts if i in full] or texts[-1:]
    if usual > 1:
        is_title = _filled_width(rows[rivals[0]]) == 1
        return rivals[0] + 1, [] if is_title else rows[rivals[0]]
    line, cells = head[rivals[-1]]
    if len(rivals) > 1 or re.search(r"\b\d", cells[0]):  # it may be a mistyped first value
        omitted.add(line, "taken as the heading; name the 'column' to be sure", cells[0])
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
    width = max((len(cells) for _, cells in data), default=len(header))
    if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= width:
        return int(name) - 1
    choice = suggest(name, headings) if headings else f"with no header, number it from 1 to {width}"
    raise ValueError(f"there is no column {quote(name)}; {choice}")
