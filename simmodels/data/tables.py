"""Reads a CSV, TSV, text, xlsx or XES file, which may be compressed, as numbered rows of text."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from itertools import islice, takewhile
from pathlib import Path
from statistics import multimode
from typing import Any

from simmodels import limits
from simmodels.data.cells import MONTH, Row, has_value
from simmodels.data.notes import SHEET
from simmodels.data.xes import is_xes, xes_rows
from simmodels.errors import ModelError, Problem, quote, suggest
from simmodels.text.documents import read_bytes
from simmodels.text.quantities import UNITS

_DECIMAL_COMMA = re.compile(r"[+-]?\d[\d:.]*,\d+(e[+-]?\d+)?[^\W\d_]*", re.I)
_TWO_NUMBERS = re.compile(r"[\d:]+([.,]\d+)?\s+(?!\d{3},)\d")  # but not 1 234,5
_NO_SHEETS = "only a workbook has sheets; remove 'sheet'"
_ANY_GAP = r"(?<!\d{4}-\d\d-\d\d)(?<!\d\d[./]\d\d[./]\d{4})\s+"

ALL = "all"
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_SIGNS_OF_A_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip", ".tar")
# A time of 24 hours or more comes as a date just after the start of the workbook's calendar.
_CALENDAR_STARTS = {1900: datetime(1899, 12, 31), 1904: datetime(1904, 1, 1)}
_STYLE_OF_NEGATIVE = re.compile(rb' s="\d+"(?=[^<>]*>(?:<f[^<]*(?:</f>)?)?<v>-)')


def read_content(path: Path) -> bytes:
    """The bytes of a data file, unpacked if its name says that it is compressed."""
    return unpacked(path, read_bytes(path, limits.DATA_BYTES))


def unpacked(path: Path, content: bytes) -> bytes:
    """What a file with this name and content holds, within the limit on its size."""
    if path.suffix.lower() not in _COMPRESSED:
        return content
    from pandas.io.common import get_handle, infer_compression  # type: ignore[import-not-found]

    try:
        method = infer_compression(path, "infer")
        with get_handle(io.BytesIO(content), "rb", compression=method, is_text=False) as packed:
            content = packed.handle.read(limits.DATA_BYTES + 1)
    except Exception:  # each method has errors of its own
        advice = f"it must be a whole {path.suffix} file, with one table in it and no password"
        raise ModelError(Problem(f"cannot be unpacked; {advice}", str(path))) from None
    if len(content) > limits.DATA_BYTES:
        limit = f"the limit of {limits.DATA_BYTES // 10**6} MB"
        raise ModelError(Problem(f"is larger than {limit} when it is unpacked", str(path)))
    return content


def is_workbook(path: Path, content: bytes) -> bool:
    """Whether a file is a workbook. The name of an archive may not tell what it held."""
    return path.suffix.lower() in _WORKBOOKS or content.startswith(_SIGNS_OF_A_WORKBOOK)


def read_rows(
    path: Path, content: bytes, sheet: str | None, encoding: str | None, columns: int
) -> Iterator[Row]:
    """The rows of a file that is known to have at least `columns` columns."""
    if is_workbook(path, content):
        return workbook_rows(content, sheet)
    if sheet is not None:
        raise ValueError(_NO_SHEETS)
    if is_xes(content):
        return xes_rows(content)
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
    if not is_workbook(path, content):
        raise ValueError(_NO_SHEETS)
    return all_sheets(content)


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


def workbook_rows(content: bytes, name: str | None) -> Iterator[Row]:
    """The rows of the named sheet, or of the only one that holds data."""
    sheets = list(_sheets_with_data(content, name).values())
    if len(sheets) > 1:
        listed = ", ".join(quote(sheet.name) for sheet in sheets)
        advice = f"name one with 'sheet': {listed}; or pool them with {ALL}"
        raise ValueError(f"there are several sheets; {advice}")
    return _rows(sheets[0]) if sheets else iter(())


def all_sheets(content: bytes) -> dict[str, Iterator[Row]]:
    """The rows of each sheet that holds data, by its name. Their lines tell the sheet."""
    sheets = _sheets_with_data(content, ALL)
    return {sheet.name: _rows(sheet, number * SHEET) for number, sheet in sheets.items()}


def _sheets_with_data(content: bytes, name: str | None) -> dict[int, Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(_with_plain_negatives(content))
        names = book.sheet_names
        is_pooled = name == ALL and ALL not in (each.strip().casefold() for each in names)
        chosen = names if name is None or is_pooled else [_find_sheet(name, names)]
        opened = (book.get_sheet_by_name(each, load_merged_cells=False) for each in chosen)
        sheets = [sheet for sheet in opened if sheet.height]
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise ValueError("this cannot be read as a workbook; save it again as xlsx") from None
    if len(sheets) > 1:  # a sheet of notes is no rival to the one with the data
        sheets = [s for s in sheets if any(has_value(*c) for _, c in islice(_rows(s), 100))]
    return {names.index(sheet.name) + 1: sheet for sheet in sheets}


def _with_plain_negatives(content: bytes) -> io.BytesIO:
    """Takes the format off negative cells, since calamine reads minus 15 minutes as 23:45."""
    if not content.startswith(b"PK"):
        return io.BytesIO(content)
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as book, zipfile.ZipFile(copy, "w") as plain:
        for name in book.namelist():
            part = book.read(name)
            plain.writestr(name, _STYLE_OF_NEGATIVE.sub(b"", part) if b"<v>-" in part else part)
    return io.BytesIO(copy.getvalue())


def _find_sheet(name: str, names: list[str]) -> str:
    known = {str(number): each for number, each in enumerate(names, 1)}
    known |= {each.strip().casefold(): each for each in names}
    if (key := name.strip().casefold()) not in known:
        raise ValueError(f"there is no sheet {quote(name)}; {suggest(name, names)}")
    return known[key]


def _rows(sheet: Any, offset: int = 0) -> Iterator[Row]:
    margin = [""] * sheet.start[1]  # so that column 3 is C, even if A is empty
    for number, cells in enumerate(sheet.iter_rows(preserve_errors=True), offset + 1):
        yield number, margin + [f"{c:.15g}" if type(c) is float else _text(c) for c in cells]


def _text(cell: Any) -> str:
    if isinstance(cell, date) and cell.year in _CALENDAR_STARTS:
        cell = datetime.fromisoformat(str(cell)) - _CALENDAR_STARTS[cell.year]
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        sign = "-" if cell.days < 0 else ""
        return f"{sign}{int(minutes // 60)}:{int(minutes % 60):02}:{seconds:09.6f}"
    return str(cell)
