"""A CSV, TSV, text or xlsx file as numbered rows of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from simmodels import limits
from simmodels.errors import quote
from simmodels.reading import workbooks
from simmodels.reading.cells import Row, is_data, is_value
from simmodels.reading.documents import read_bytes
from simmodels.reading.quantities import UNITS

_SAMPLE_LINES = 300
_SAMPLE_WIDTH = 10_000
_DECIMAL_COMMA = re.compile(r"[+-]?\d[\d:.]*( \d{3})*,\d+(e[+-]?\d+)?( ?[^\W\d_]+)?", re.I)
_SEPARATOR_LINE = re.compile(r'"?sep=([^\s"]|\t)"?\s*', re.I)
_QUOTED = re.compile(r'"[^"]*"')
_WIDE_GAP = re.compile(r"\s{2,}")
_ANY_GAP = re.compile(r"(?<!\d{4}-\d\d-\d\d)(?<!\d\d[./]\d\d[./]\d{4})\s+")


class Table(NamedTuple):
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
        table = _split_text(_decode(content, encoding), columns)
    return table._replace(rows=(row for row in table.rows if "".join(row[1]).strip()))


def _decode(content: bytes, encoding: str | None) -> str:
    refusal = ValueError(
        f"this is not {encoding or 'UTF-8'} text; save it as UTF-8, or give its encoding, "
        "such as cp1252, cp1251 or utf-16"
    )
    try:
        text = content.decode(encoding or "utf-8")
    except LookupError:
        raise ValueError(f"there is no encoding {quote(encoding)}; try cp1252 or cp1251") from None
    except UnicodeError:
        raise refusal from None
    if "\0" in text:
        raise refusal
    return text.lstrip("\ufeff").rstrip("\x1a")


def _split_text(text: str, columns: int) -> Table:
    lines = io.StringIO(text, newline=None)
    sample = [line[:_SAMPLE_WIDTH] for line in islice(filter(str.strip, lines), _SAMPLE_LINES)]
    lines.seek(0)
    if sample and (declared := _SEPARATOR_LINE.fullmatch(sample[0])):
        return Table(islice(_delimited(lines, declared[1]), 1, None))
    body = [line for line in sample if any(map(str.isdigit, line))]
    body = body[len(body) // 4 :] or sample  # titles may hold digits too
    for separator in "\t;|":
        if _usual(_width(line, separator) for line in body) > 1:
            return Table(_delimited(lines, separator))
    if columns == 1 and _is_one_column([line.strip() for line in sample]):
        return Table((n, [line.strip().strip('"')]) for n, line in enumerate(lines, 1))
    is_wide = _usual(len(_WIDE_GAP.split(line.strip())) for line in body) > 1
    gap = _WIDE_GAP if is_wide else _ANY_GAP
    if _commas_separate(sample, body, gap):
        return Table(_delimited(lines, ","))
    return Table(((n, gap.split(line.strip())) for n, line in enumerate(lines, 1)), by_spaces=True)


def _width(line: str, separator: str) -> int:
    return _QUOTED.sub("", line).count(separator) + 1


def _usual(widths: Iterable[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=1)


def _delimited(lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, separator):
                raise csv.Error
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise ValueError(
            f"line {line}: a quote is never closed, or a cell is far too long"
        ) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """A quoted note may run over several lines, but a stray quote takes in the rows below it."""
    inside = (line.split(separator) for cell in cells for line in cell.split("\n")[1:])
    return any(len(row) >= max(len(cells), 2) and is_data(row) for row in inside)


def _commas_separate(sample: list[str], body: list[str], gap: re.Pattern[str]) -> bool:
    """Tells `1,5 2,5` as two numbers from `1,5 March,2` as three cells."""
    width = _usual(_width(line, ",") for line in body)
    if width == 1:
        return False
    spaced = [gap.split(line.strip()) for line in body]
    above = takewhile(lambda line: not is_data(re.split(r"[,\s]+", line)), sample)
    return (
        _usual(map(len, spaced)) == 1
        or not all(_DECIMAL_COMMA.fullmatch(c) for row in spaced[:5] for c in row if "," in c)
        or any(_width(line, ",") == width and ", " not in line for line in above)
    )


def _is_one_column(sample: list[str]) -> bool:
    """Tells `1,5` with a decimal comma from `1,5` as two columns."""

    def is_one_value(line: str) -> bool:
        cell = line.strip('"')
        if _width(line, ",") > 1:
            return bool(_DECIMAL_COMMA.fullmatch(cell)) and is_value(cell)
        return is_value(cell) and not re.fullmatch(r"[\d.]+(\s+[\d.]+)+", cell)

    values = [line for line in sample if is_one_value(line)]
    if not values or len(values) < (len(sample) - (first := sample.index(values[0]))) * 0.7:
        return False
    split = [line for line in values if _width(line, ",") > 1]
    if not split:
        return True
    has_whole_numbers = len(split) < len(values)
    if first:
        heading = sample[first - 1]
        unit = heading.rpartition(",")[2]
        # `time, min` is one heading with its unit, but `job,min` is two.
        has_unit = unit.strip(" .").casefold() in UNITS and (unit[0] == " " or has_whole_numbers)
        return _width(heading, ",") == 1 or has_unit
    if has_whole_numbers:
        return True
    raise ValueError(
        f"{quote(sample[0])} may be one number with a decimal comma, or two columns; "
        "add a header line that names the column or columns"
    )
