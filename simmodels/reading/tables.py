"""A CSV, TSV, text or xlsx file as numbered rows of text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from pathlib import Path
from statistics import multimode
from typing import NamedTuple

from simmodels import limits
from simmodels.errors import quote
from simmodels.reading import workbooks
from simmodels.reading.cells import Row, has_digit, is_data, is_value
from simmodels.reading.documents import read_bytes
from simmodels.reading.quantities import UNITS

_DECIMAL_COMMA = re.compile(r"[+-]?\d[\d:.]*,\d+(e[+-]?\d+)?[^\W\d_]*", re.I)
_ANY_GAP = r"(?<!\d{4}-\d\d-\d\d)(?<!\d\d[./]\d\d[./]\d{4})\s+"


class Table(NamedTuple):
    """The rows of a file."""

    rows: Iterator[Row]
    by_spaces: bool = False  # then an empty cell leaves no trace, and shifts the rest


def read_table(path: Path, sheet: str | None, encoding: str | None, columns: int) -> Table:
    """The rows that are not empty. The file is known to have at least `columns` columns."""
    content = read_bytes(path, limits.DATA_BYTES)
    if path.suffix.lower() in workbooks.SUFFIXES:
        table = Table(workbooks.workbook_rows(content, sheet))
    elif sheet is not None:
        raise ValueError("only a workbook has sheets; remove 'sheet'")
    else:
        table = _split_text(_decode(content, encoding or "UTF-8"), columns)
    return table._replace(rows=(row for row in table.rows if "".join(row[1]).strip()))


def _decode(content: bytes, encoding: str) -> str:
    advice = "save it as UTF-8, or give its encoding, such as cp1252, cp1251 or utf-16"
    try:
        text = content.decode(encoding)
    except LookupError:
        raise ValueError(f"there is no encoding {quote(encoding)}; try cp1252 or cp1251") from None
    except UnicodeError:
        raise ValueError(f"this is not {encoding} text; {advice}") from None
    if "\0" in text:
        raise ValueError(f"this is not {encoding} text; {advice}")
    return text.lstrip("\ufeff").rstrip("\x1a")


def _split_text(text: str, columns: int) -> Table:
    lines = io.StringIO(text, newline=None)
    sample = [line[:10_000].strip(" \n") for line in islice(filter(str.strip, lines), 300)]
    lines.seek(0)
    if sample and (declared := re.fullmatch(r'"?sep=([^\s"]|\t)"?', sample[0], re.I)):
        return Table(islice(_delimited(lines, declared[1]), 1, None))
    body = list(filter(has_digit, sample))
    body = body[len(body) // 4 :] or sample  # titles may hold digits too
    for separator in "\t;|,":
        is_usual = _usual(_width(line, separator) for line in body) > 1
        if is_usual and (separator != "," or _commas_separate(sample, body, columns)):
            return Table(_delimited(lines, separator))
    cells = [line.strip('"') for line in body]
    alone = [is_value(cell) and not re.fullmatch(r"[\d.,:]+(\s+[\d.,:]+)+", cell) for cell in cells]
    if columns == 1 and sum(alone) * 2 >= len(alone):
        return Table((n, [line.strip().strip('"')]) for n, line in enumerate(lines, 1))
    is_wide = _usual(len(re.split(r"\s{2,}", line)) for line in body) > 1
    gap = re.compile(r"\s{2,}" if is_wide else _ANY_GAP)
    return Table(((n, gap.split(line.strip())) for n, line in enumerate(lines, 1)), by_spaces=True)


def _width(line: str, separator: str) -> int:
    return re.sub(r'"[^"]*"', "", line).count(separator) + 1


def _usual(widths: Iterable[int]) -> int:
    return max(multimode(widths), default=1)


def _commas_separate(sample: list[str], body: list[str], columns: int) -> bool:
    """Tells `1,5` as two cells from `1,5` with a decimal comma."""
    words = [word for line in body for word in line.split() if "," in word]
    if not all(map(_DECIMAL_COMMA.fullmatch, words)):
        return True
    above = list(takewhile(lambda line: not is_data(re.split(r"[,\s]+", line)), sample))
    has_whole_numbers = any("," not in line and is_value(line) for line in sample)
    has_spaces = any(" " in line for line in body)
    if columns > 1 and not has_spaces:
        return True
    if above:
        last = above[-1].rpartition(",")[2]
        # `time, min` is one heading with its unit, but `job,min` is two.
        is_unit = last.strip(" .").casefold() in UNITS and (last[0] == " " or has_whole_numbers)
        return _width(above[-1], ",") > 1 and not is_unit
    if has_whole_numbers or has_spaces:
        return False
    raise ValueError(
        f"{quote(sample[0])} may be one number with a decimal comma, or two columns; "
        "add a header line that names the column or columns"
    )


def _delimited(lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, separator):
                raise csv.Error
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise ValueError(f"line {line}: a quote is never closed, or a cell is too long") from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """A quoted note may run over several lines, but a stray quote takes in the rows below it."""
    inside = (line.split(separator) for cell in cells for line in cell.split("\n")[1:])
    return any(len(row) >= max(len(cells), 2) and is_data(row) for row in inside)
