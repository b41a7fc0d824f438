"""A CSV, TSV, text or xlsx file as numbered rows of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from simmodels import limits
from simmodels.errors import quote, suggest
from simmodels.reading.cells import is_value
from simmodels.reading.documents import read_bytes
from simmodels.reading.quantities import UNITS

Row = tuple[int, list[str]]  # the line number, and the cells

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_SAMPLE_LINES = 300
_DECIMAL_COMMA = re.compile(r'\s*"?[+-]?[\d:. ]+(,\d+(e[+-]?\d+)?)?\s*[^\W\d_]*"?\s*', re.I)
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*\n', re.I)
_Splitter = Callable[[Iterable[str]], Iterator[Row]]


def read_rows(path: Path, sheet: str | None, encoding: str | None, columns: int) -> Iterator[Row]:
    """The rows that are not empty. The file is known to have at least `columns` columns."""
    content = read_bytes(path, limits.DATA_BYTES)
    if path.suffix.lower() in _WORKBOOKS:
        rows = _workbook_rows(content, sheet)
    elif sheet is not None:
        raise ValueError("only a workbook has sheets; remove 'sheet'")
    else:
        rows = _text_rows(_decode(content, encoding), columns)
    try:
        yield from (row for row in rows if any(row[1]) and "".join(row[1]).strip())
    except csv.Error:
        raise ValueError("this is not a table; look for a quote that is never closed") from None


def _decode(content: bytes, encoding: str | None) -> str:
    try:
        text = content.decode(encoding or "utf-8")
    except LookupError:
        raise ValueError(f"there is no encoding {quote(encoding)}; try cp1252 or cp1251") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError(
            f"this is not {encoding or 'UTF-8'} text; save it as UTF-8, or give its encoding, "
            "such as cp1252, cp1251 or utf-16"
        )
    return text.lstrip("\ufeff").rstrip("\x1a")


def _text_rows(text: str, columns: int) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None)
    sample = [line for line in islice(lines, _SAMPLE_LINES) if line.strip()]
    lines.seek(0)
    if sample and (declared := _SEPARATOR_LINE.fullmatch(sample[0])):
        return islice(_delimited(declared[1])(lines), 1, None)
    return _choose_splitter(sample, columns)(lines)


def _delimited(separator: str) -> _Splitter:
    def split(lines: Iterable[str]) -> Iterator[Row]:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return ((reader.line_num, cells) for cells in reader)

    return split


def _spaced(gap: str) -> _Splitter:
    pattern = re.compile(gap)
    return lambda lines: ((n, pattern.split(line.strip())) for n, line in enumerate(lines, 1))


def _whole_lines(lines: Iterable[str]) -> Iterator[Row]:
    return ((number, [line.strip().strip('"')]) for number, line in enumerate(lines, 1))


def _choose_splitter(sample: list[str], columns: int) -> _Splitter:
    data = [line for line in sample if any(map(str.isdigit, line))]
    data = data[len(data) // 4 :] or sample  # titles may hold digits too

    def width(splitter: _Splitter) -> int:
        widths = Counter(len(cells) for _, cells in splitter(data))
        return max(widths, key=lambda size: (widths[size], size), default=1)

    for separator in "\t;|":
        if width(_delimited(separator)) > 1:
            return _delimited(separator)
    if columns == 1 and _is_one_column(sample):
        return _whole_lines
    by_comma = width(_delimited(","))
    by_spaces = max(map(_spaced, (r"\s{2,}", r"(?<!\d{4}-\d\d-\d\d)\s+")), key=width)
    if width(_spaced(r"\s{2,}")) > 1:
        by_spaces = _spaced(r"\s{2,}")
    spaced_numbers = all(
        is_value(c) for _, cells in by_spaces(data[-5:]) for c in cells if "," in c
    )
    commas_are_decimal = width(by_spaces) > 1 and spaced_numbers
    return _delimited(",") if by_comma > 1 and not commas_are_decimal else by_spaces


def _is_one_column(sample: list[str]) -> bool:
    """Tells `1,5` with a decimal comma from `1,5` as two columns."""
    fits = [
        bool(_DECIMAL_COMMA.fullmatch(line)) and is_value(line.strip(' "\n')) for line in sample
    ]
    plain = [is_value(line.strip(' "\n')) and "," not in line for line in sample]
    values = [i for i in range(len(sample)) if fits[i] or plain[i]]
    if not values or len(values) < (len(sample) - values[0]) * 0.7:
        return False
    header = next(csv.reader([sample[values[0] - 1]])) if values[0] else []
    if not any("," in sample[i] for i in values):
        return True
    if header:
        return len(header) == 1 or header[-1].strip().casefold().rstrip(".") in UNITS
    if any(plain) or all('"' in sample[i] for i in values):
        return True
    raise ValueError(
        f"{quote(sample[0])} may be one number with a decimal comma, or two columns; "
        "add a header line that names the column or columns"
    )


def _workbook_rows(content: bytes, sheet: str | None) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = {name.casefold(): name for name in book.sheet_names}
        names = {str(i): name for i, name in enumerate(book.sheet_names, 1)} | names
        if sheet is not None and sheet.casefold() not in names:
            raise ValueError(
                f"there is no sheet {quote(sheet)}; {suggest(sheet, book.sheet_names)}"
            )
        wanted = book.sheet_names if sheet is None else [names[sheet.casefold()]]
        filled = [found for found in map(book.get_sheet_by_name, wanted) if found.height]
    except CalamineError:
        raise ValueError("this cannot be read as a workbook; save it again as xlsx") from None
    if len(filled) > 1:
        listed = ", ".join(quote(found.name) for found in filled)
        raise ValueError(f"there are several sheets; name one with 'sheet': {listed}")
    for found in filled:
        margin = [""] * (found.start or (0, 0))[1]
        for number, cells in enumerate(found.iter_rows(), 1):
            yield number, margin + list(map(_cell_text, cells))


def _cell_text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        sign = "-" if cell.days < 0 else ""
        return f"{sign}{int(minutes // 60)}:{int(minutes % 60):02}:{seconds:09.6f}"
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
