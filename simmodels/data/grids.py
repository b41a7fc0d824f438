"""Reads a week of numbers from a spreadsheet: a grid of days and times, or a row for each of them.

Hour   Mon  Tue        Day  Time  Calls
8:00    39   32        Mon  8:00     39
9:00    91   74        Mon  9:00     91
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import islice, pairwise
from typing import NamedTuple

from simmodels.data.cells import Cells, Row
from simmodels.data.columns import matching_columns
from simmodels.data.lengths import read_lengths
from simmodels.data.suspects import SUMMARY_LABEL
from simmodels.errors import quote, suggest
from simmodels.text.days import (
    DAY,
    WEEKDAYS,
    Span,
    days_named,
    is_span,
    read_clock,
    read_date,
    read_span,
)

Grid = dict[int, list[tuple[Span, Fraction]]]  # by weekday, each interval with its number
_MOST_ROWS = 7 * 24 * 60 + 100  # a week of minutes, with its titles
_NOTHING = ("", "-", "–", "—", "closed")
_EVERY_DAY = list(range(7))
_CLOCK_AT_THE_END = re.compile(r"(.+?)[ ,T]+(\d\d?[:.]\d\d.*)")


class _Entry(NamedTuple):
    """One number of the sheet, as it was typed."""

    line: int
    days: list[int]
    time: str
    number: str


def read_grid(rows: Iterator[Row], count: str | None, column: str | None) -> Grid | None:
    """The week in a sheet, or None if it has no `count` and is no grid.

    Args:
        count: The heading of the numbers, in a sheet with a row for each day and time.
        column: The one day of a grid that is to stand for every day.
    """
    filled = ((line, [cell.strip() for cell in cells]) for line, cells in rows)
    table = list(islice((row for row in filled if any(row[1])), _MOST_ROWS + 1))
    entries = list(_from_rows(table, count) if count else _from_grid(table))
    has_days = any(sum(map(bool, map(_days, cells[:20]))) > 1 for _, cells in table[:10])
    if has_days and table[1:] and not (entries or count or column):
        raise ValueError("has weekdays, but no column with the time of day; write that as 8:00")
    if not entries and not count:
        return None
    if not entries:
        raise ValueError(f"there are no numbers under {quote(count)}")
    if len(table) > _MOST_ROWS:
        raise ValueError(f"is past the limit of {_MOST_ROWS:,} rows for a week")
    if column:
        wanted = days_named(column)
        entries = [each._replace(days=_EVERY_DAY) for each in entries if each.days == wanted]
        if not entries:
            raise ValueError(f"the grid has no day {quote(column)}")
    by_day = defaultdict(list)
    for entry, number in zip(entries, _numbers(entries), strict=True):
        for day in entry.days:
            by_day[day].append((entry, number))
    return {day: _intervals(day, pairs) for day, pairs in by_day.items()}


def _from_grid(table: list[Row]) -> Iterator[_Entry]:
    """The weekdays head the columns and the times begin the rows, or the other way round."""
    for index, (_, header) in enumerate(table[:100]):
        first = next(filter(_is_data, islice(table, index + 1, None)), None)
        for is_upright in (True, False):
            heads, begins = (_is_day, _is_time) if is_upright else (_is_time, _is_day)
            columns = [k for k, heading in enumerate(header[:1500]) if heads(heading[:100])]
            if not (columns and first):
                continue
            others = [k for k in range(len(header[:1500])) if k not in columns]
            side = next((k for k in others if begins(_cell(first, k))), None)
            has_stamps = any(":" in _cell(first, k) for k in columns)
            if side is None or begins(header[side]) or has_stamps:
                continue  # it may be a log of arrivals that names their days
            body = list(filter(_is_data, table[index + 1 :]))
            ends = _column_of_ends(first, side, others) if is_upright else None
            for k in others:
                if k not in (side, ends):
                    _refuse_a_stray(header[k], [_cell(row, k) for row in body])
            for row in body:
                for k in columns if row[1] != header else ():
                    day, time = (header[k], _interval(row, side, ends))[:: 1 if is_upright else -1]
                    yield _Entry(row[0], _read_day(day, row[0]), time, _cell(row, k))
            return


def _column_of_ends(row: Row, begins: int, columns: list[int]) -> int | None:
    """The column `To` beside `From`, if there is one."""
    cell = _cell(row, begins + 1)
    return begins + 1 if begins + 1 in columns and ":" in cell and _is_time(cell) else None


def _interval(row: Row, begins: int, ends: int | None) -> str:
    return _cell(row, begins) + (f"-{_cell(row, ends)}" if ends else "")


def _refuse_a_stray(heading: str, cells: list[str]) -> None:
    """A column of numbers may be a misspelt day, which would be closed without a word."""
    has_numbers = any(re.fullmatch(r"[\d., ]+", cell) for cell in cells)
    if has_numbers and heading and not SUMMARY_LABEL.fullmatch(heading):
        raise ValueError(
            f"the heading {quote(heading)} is no weekday, time of day or total; "
            "correct it, or remove its column"
        )


def _from_rows(table: list[Row], count: str) -> Iterator[_Entry]:
    """The columns of the day and the time are known by what they hold."""
    headers = [i for i, (_, cells) in enumerate(table[:100]) if matching_columns(count, cells)]
    headers = [i for i in headers if sum(map(bool, table[i][1])) > 1]  # a title may repeat it
    if not headers:
        widest = max((cells for _, cells in table[:10]), key=len, default=[])
        raise ValueError(f"there is no column {quote(count)}; {suggest(count, widest)}")
    header = table[headers[0]][1]
    numbers = matching_columns(count, header)[0]
    body = [row for row in table[headers[0] + 1 :] if _is_data(row) and row[1] != header]
    if not body:
        return
    others = [k for k in range(len(header)) if k != numbers]

    def first_with(holds: Callable[[str], object]) -> int | None:
        return next((k for k in others if any(holds(_cell(row, k)) for row in body)), None)

    days = first_with(lambda text: _is_day(_day_and_time(text)[0]))
    times = first_with(lambda text: ":" in text and _is_time(_day_and_time(text)[1]))
    if times is None:
        bare = [k for k in others if all(_is_time(_cell(row, k)) for row in body)]
        if len(bare) != 1:
            raise ValueError("no column clearly holds the time of day; write it as 8:00")
        (times,) = bare
    ends = _column_of_ends(body[0], times, others)
    day = ""
    for row in body:
        if days is not None:  # a sheet may give each day only on the first of its rows
            day = _day_and_time(_cell(row, days))[0] or day
        named = _read_day(day, row[0]) if day else _EVERY_DAY
        time = _day_and_time(_interval(row, times, ends))[1]
        yield _Entry(row[0], named, time, _cell(row, numbers))


def _is_data(row: Row) -> bool:
    """Whether a row is no sum, and no remark or row of units, which has no digit and no day."""
    _, cells = row
    if SUMMARY_LABEL.fullmatch(next(filter(None, cells))):
        return False
    return any(re.search(r"\d", cell) or _days(cell[:100]) for cell in cells)


def _cell(row: Row, column: int) -> str:
    return row[1][column][:100] if column < len(row[1]) else ""


def _day_and_time(text: str) -> tuple[str, str]:
    """The parts of a cell such as `Mon 8:00`. A cell with only one of them is both."""
    both = None if _is_time(text) else _CLOCK_AT_THE_END.fullmatch(text)
    return (both[1], both[2]) if both and ":" in text else (text, text)


def _days(heading: str) -> list[int]:
    """The weekdays of a heading, which may go on with a date: `Mon 4 Jan`."""
    return days_named(re.sub(r"[ ,]+[(\d].*", "", heading))


def _is_day(text: str) -> bool:
    return bool(_days(text)) or _is_date(text)


def _is_date(text: str) -> bool:
    return bool(re.match(r"\d+[-./]\d+[-./]\d+|\d+ \w+ \d{4}", text))


def _is_time(text: str) -> bool:
    try:
        _read_time(text)
    except ValueError:
        return False
    return True


def _read_time(text: str) -> tuple[int, int | None]:
    """When an interval begins, and when it ends if that is given."""
    return read_span(text) if is_span(text) else (read_clock(text), None)


def _read_day(text: str, line: int) -> list[int]:
    try:
        return _days(text) or [read_date(text).weekday()]
    except ValueError as error:
        problem = error if _is_date(text) else f"{quote(text)} is not a weekday"
        raise ValueError(f"line {line}: {problem}") from None


def _numbers(entries: Sequence[_Entry]) -> list[Fraction]:
    """They are read together, since one `1,5` tells what the commas of the others are."""
    texts = ["0" if each.number.casefold() in _NOTHING else each.number for each in entries]
    cells = Cells(texts, [each.line for each in entries], 1)
    is_plain = [not re.search(r"[:%/]|[^\W\deE]", text) for text in texts]
    plain = [text if ok else "" for text, ok in zip(texts, is_plain, strict=True)]
    values = read_lengths(cells._replace(texts=plain), "", None, None)[0].tolist()
    for text, value in zip(texts, values, strict=True):
        if math.isnan(value) or value < 0:
            raise cells.error(text, "is not a number that is 0 or more")
    return [Fraction(f"{value:.12g}") for value in values]


def _intervals(day: int, pairs: list[tuple[_Entry, Fraction]]) -> list[tuple[Span, Fraction]]:
    """One day's intervals. Each lasts until the next, and the last is as long as the one before."""
    filled = [index for index, (entry, _) in enumerate(pairs) if entry.number] or [0]
    for entry, _ in pairs[filled[0] : filled[-1]]:
        if not entry.number:
            raise ValueError(
                f"line {entry.line}: {WEEKDAYS[day]} {entry.time} is empty amid that day's "
                "numbers; fill it in, or write 0"
            )
    begins: list[int] = []
    lengths: list[int | None] = []
    for entry, _ in pairs:
        try:
            begin, end = _read_time(entry.time)
        except ValueError as error:
            raise ValueError(f"line {entry.line}: {error}") from None
        lengths.append(end and end - begin)
        if begins and begin < begins[0]:  # the rows go on past midnight
            begin += DAY
        # Shifts that give their ends may overlap, and so come in any order.
        may_overlap = end and (begin, lengths[-1]) not in zip(begins, lengths, strict=False)
        if begins and not (may_overlap or begins[-1] < begin < begins[0] + DAY):
            raise ValueError(
                f"line {entry.line}: {WEEKDAYS[day]} {entry.time} is given twice or out of order; "
                "list one week, with the times of each day in order"
            )
        begins.append(begin)
    steps = [later - earlier for earlier, later in pairwise(begins)]
    if begins[-1] >= DAY and max(steps) > DAY / 2:  # as where 1:00 follows 12:00
        entry = pairs[steps.index(max(steps)) + 1][0]
        raise ValueError(
            f"line {entry.line}: {quote(entry.time)} is earlier than the time before it; "
            "put the rows in order, and use the 24-hour clock"
        )
    if not (steps or lengths[0]):
        entry = pairs[0][0]
        raise ValueError(f"line {entry.line}: one time alone has no end; write it as 8:00-9:00")
    if steps and [step - 60 for step in steps] == lengths[:-1]:  # as in 9:00-9:59
        lengths = [length and length + 60 for length in lengths]
    steps.append(min(steps[-1] if steps else DAY, begins[0] + DAY - begins[-1]))
    return [
        (Span(begin, begin + (length or step)), number)
        for begin, length, step, (_, number) in zip(begins, lengths, steps, pairs, strict=True)
    ]
