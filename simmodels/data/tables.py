"""Reads a CSV, TSV, text or xlsx file as numbered rows of text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from pathlib import Path
from statistics import multimode

from simmodels import limits
from simmodels.data import workbooks
from simmodels.data.cells import MONTH, Row, has_value
from simmodels.errors import quote
from simmodels.text.documents import read_bytes
from simmodels.text.quantities import UNITS

_DECIMAL_COMMA = re.compile(r"[+-]?\d[\d:.]*,\d+(e[+-]?\d+)?[^\W\d_]*", re.I)
_TWO_NUMBERS = re.compile(r"[\d:]+([.,]\d+)?\s+(?!\d{3},)\d")  # but not 1 234,5
_NO_SHEETS = "only a workbook has sheets; remove 'sheet'"
_ANY_GAP = r"(?<!\d{4}-\d\d-\d\d)(?<!\d\d[./]\d\d[./]\d{4})\s+"


def read_content(path: Path) -> bytes:
    """The bytes of a data file."""
    return read_bytes(path, limits.DATA_BYTES)


def read_rows(
    path: Path, content: bytes, sheet: str | None, encoding: str | None, columns: int
) -> Iterator[Row]:
    """The rows of a file that is known to have at least `columns` columns."""
    if path.suffix.lower() in workbooks.SUFFIXES:
        return workbooks.workbook_rows(content, sheet)
    if sheet is not None:
        raise ValueError(_NO_SHEETS)
    try:
        text = content.decode(encoding := encoding or "UTF-8")
        if "\0" in text:
            raise UnicodeError
    except (LookupError, UnicodeError):
        advice = "save it as UTF-8, or give its encoding, such as cp1252, cp1251 or utf-16"
        raise ValueError(f"this is not {encoding} text; {advice}") from None
    return _split(io.StringIO(text.lstrip("\ufeff").rstrip("\x1a"), newline=None), columns)


def read_sheets(path: Path, content: bytes) -> dict[str, Iterator[Row]]:
    """The rows of each sheet of a workbook that holds data."""
    if path.suffix.lower() not in workbooks.SUFFIXES:
        raise ValueError(_NO_SHEETS)
    return workbooks.all_sheets(content)


def _split(lines: io.StringIO, columns: int) -> Iterator[Row]:
    sample = [line[:10_000].strip(" \n") for line in islice(filter(str.strip, lines), 300)]
    lines.seek(0)
    body = [line for line in sample if re.search(r"\d", line)]
    body = body[len(body) // 4 :] or sample  # titles may hold digits too
    for separator in "\t;|,":
        width = _usual_width(re.sub(r'"[^"]*"', "", line).split(separator) for line in body)
        if width > 1 and (separator != "," or _commas_separate(sample, body, columns)):
            return _delimited(lines, separator)
    cells = [line.strip('"') for line in body]
    alone = [has_value(c) and not _TWO_NUMBERS.match(c) for c in cells]
    if columns == 1 and sum(alone) * 2 >= len(alone):
        return ((n, [line.strip().strip('"')]) for n, line in enumerate(lines, 1))
    gap = re.compile(r"\s{2,}" if _usual_width(c.split("  ") for c in body) > 1 else _ANY_GAP)
    width = _usual_width(map(gap.split, body))
    rows = enumerate((gap.split(line.strip()) for line in lines), 1)
    # An empty cell leaves no trace between spaces, so the cells of such a row cannot be placed.
    return ((n, c if len(c) == width or not has_value(*c) else [" | ".join(c)]) for n, c in rows)


def _usual_width(rows: Iterable[list[str]]) -> int:
    return max(multimode(map(len, rows)), default=1)


def _commas_separate(sample: list[str], body: list[str], columns: int) -> bool:
    """Tells `1,5` as two cells from `1,5` with a decimal comma."""
    if "," not in sample[0] and all(re.match(rf"{MONTH} \d+, ", line, re.I) for line in sample[1:]):
        return False  # one column of dates such as March 14, 2024
    has_spaces = any(" " in line for line in body)
    words = [word for line in body for word in line.split() if "," in word]
    if not all(map(_DECIMAL_COMMA.fullmatch, words)) or (columns > 1 and not has_spaces):
        return True
    has_whole_numbers = any("," not in line and has_value(line) for line in sample)
    if above := list(takewhile(lambda line: not has_value(*re.split(r"[,\s]+", line)), sample)):
        _, comma, last = above[-1].rpartition(",")
        # `time, min` is one heading with its unit, but `job,min` is two.
        is_unit = last.strip(" .").casefold() in UNITS and (last[0] == " " or has_whole_numbers)
        return bool(comma) and not is_unit
    if has_whole_numbers or has_spaces:
        return False
    problem = "may be one number with a decimal comma, or two columns; add a header line"
    raise ValueError(f"{quote(sample[0])} {problem}")


def _delimited(lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            # A quoted note may run over several lines, but a stray quote takes in rows of data.
            for inner in "".join(cells).split("\n")[1:] if reader.line_num > line else ():
                if inner.count(separator) >= max(len(cells) - 1, 1) and re.search(r"\d", inner):
                    raise csv.Error
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise ValueError(f"line {line}: a quote is never closed, or a cell is too long") from None
