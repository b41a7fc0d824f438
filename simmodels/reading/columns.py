"""The wanted columns of a table, found below any title, and an account of the rows left out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from simmodels.errors import quote, suggest
from simmodels.reading.cells import is_value
from simmodels.reading.quantities import UNITS, tidy
from simmodels.reading.tables import Row

_HEAD_ROWS = 100
_MOST_LINES_NAMED = 10
_SUMMARY = re.compile(
    r"\s*((grand |sub)?totals?|sum|average|avg|mean|итого|всего|сумма|среднее)\W*", re.I
)
_UNIT_IN_HEADING = re.compile(r"(?:[(\[,_]|\bin)\s*([^\W\d_]+)\.?\s*[)\]]?$")


@dataclass
class Omissions:
    """Rows are never dropped silently."""

    lines: dict[str, list[int]] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)

    def add(self, line: int, reason: str, example: str = "") -> None:
        self.lines.setdefault(reason, []).append(line)
        self.examples.setdefault(reason, f" ({quote(example)})" if example else "")

    def notes(self) -> list[str]:
        notes = []
        for reason, lines in self.lines.items():
            named = ", ".join(map(str, lines[:_MOST_LINES_NAMED]))
            more = f" and {len(lines) - _MOST_LINES_NAMED:,} more" * (
                len(lines) > _MOST_LINES_NAMED
            )
            word = "line" if len(lines) == 1 else "lines"
            notes.append(f"left out {word} {named}{more}: {reason}{self.examples[reason]}")
        return notes


@dataclass
class Columns:
    headings: list[str]
    lines: list[int]
    cells: list[list[str]]  # for each wanted column

    def unit_in_heading(self) -> str | None:
        found = _UNIT_IN_HEADING.search(self.headings[0].casefold())
        return UNITS.get(found[1]) if found else None


def pick_columns(rows: Iterator[Row], wanted: Sequence[str | None], omitted: Omissions) -> Columns:
    """A column is wanted by its heading, by its number from 1, or, as None, as the only one."""
    head = [(line, [cell.strip() for cell in cells]) for line, cells in islice(rows, _HEAD_ROWS)]
    if not head:
        raise ValueError("there are no data")
    start, header = _find_header(head, wanted)
    indices = [_index(name, header, head[start:]) for name in wanted]
    width = max(_filled_width(header), *(i + 1 for i in indices)) if header else 0
    columns = Columns(
        [header[i] if i < len(header) else "" for i in indices], [], [[] for _ in indices]
    )
    for line, cells in chain(head[start:], rows):
        if width and len(cells) > len(header) and _filled_width(cells) > len(header):
            omitted.add(line, "more cells than headings; quote any that holds the separator")
        elif len(cells) > 1 and cells[0][-1:] > "9" and _SUMMARY.fullmatch(cells[0]):
            omitted.add(line, "a summary, not an observation", cells[0])
        else:
            columns.lines.append(line)
            for index, column in zip(indices, columns.cells, strict=True):
                column.append(cells[index].strip() if index < len(cells) else "")
    return columns


def _filled_width(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def _plain(heading: str) -> str:
    return re.sub(r"[\s_-]+", " ", tidy(heading[:150])).strip("# ")


def _matches(name: str, header: list[str]) -> list[int]:
    exact = [i for i, cell in enumerate(header) if _plain(cell) == _plain(name)]
    bare = [_plain(re.split(r"[(\[,]", cell)[0]) for cell in header]
    return exact or [i for i, cell in enumerate(bare) if cell == _plain(name)]


def _find_header(head: list[Row], wanted: Sequence[str | None]) -> tuple[int, list[str]]:
    """Where the data start, and the headings if there are any."""
    names = [name for name in wanted if name and not name.isdecimal()]
    found = [
        i for i, (_, cells) in enumerate(head) if names and all(_matches(n, cells) for n in names)
    ]
    if found:
        # A title may repeat the column's name, and a long file may repeat its header.
        above = [i for i in found if not any(_is_data(c) for _, c in head[found[0] + 1 : i])]
        return above[-1] + 1, head[above[-1]][1]
    usual = Counter(_filled_width(cells) for _, cells in head[len(head) // 2 :]).most_common(1)[0][
        0
    ]
    for index, (_, cells) in enumerate(head):
        following = head[index + 1 : index + 2]
        is_title = (
            any(not _is_data(c) and _filled_width(c) >= usual for _, c in following) and index == 0
        )
        if _is_data(cells) and not (is_title and len(head) > 2 and _filled_width(cells) < usual):
            return index, head[index - 1][1] if index else []
    return len(head), head[0][1]


def _is_data(cells: list[str]) -> bool:
    return any(map(is_value, cells[:50]))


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
