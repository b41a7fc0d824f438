"""Results as an xlsx workbook, in which numbers are numbers and text is never a formula."""

import math
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import xlsxwriter

from simmodels.output import data, sheets
from simmodels.studies.fit import FitResult
from simmodels.studies.results import RunResult, SearchResult, SweepResult
from simmodels.studies.summary import Summary
from simmodels.version import __version__

_MOST_ROWS, _MOST_COLUMNS = 1_048_575, 16_384  # of a sheet; the rest goes on further ones
_OPTIONS = {"strings_to_formulas": False, "strings_to_urls": False, "constant_memory": True}


def write_workbook(result: data.Result, path: Path, metrics: list[str]) -> None:
    with path.open("wb") as file, xlsxwriter.Workbook(file, _OPTIONS) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same bytes on every run
        for title, rows in _tables(result, metrics):
            header = data.columns(rows)
            for first in range(0, len(header), _MOST_COLUMNS):
                for top in range(0, len(rows), _MOST_ROWS):
                    name = f"{title} {len(book.worksheets()) + 1}" if first or top else title
                    part = header[first : first + _MOST_COLUMNS]
                    _write_sheet(book, name, part, islice(rows, top, top + _MOST_ROWS))


def _write_sheet(book: Any, name: str, header: list[str], rows: Iterable[dict[str, Any]]) -> None:
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True, "bottom": 1})
    sheet.freeze_panes(1, 1)
    for column, heading in enumerate(header):
        sheet.set_column(column, column, 30 if column == 0 else max(len(heading) + 2, 13))
        sheet.write_string(0, column, heading, bold)
    for line, row in enumerate(rows, start=1):
        for column, value in enumerate(map(row.get, header)):
            if isinstance(value, int | float):
                if math.isfinite(value):
                    sheet.write(line, column, value)
            elif value is not None:
                sheet.write_string(line, column, str(value))


def _tables(result: data.Result, metrics: list[str]) -> Iterator[tuple[str, data.Rows]]:
    yield "results", data.rows(result, metrics)
    if isinstance(result, RunResult) and result.tallies:
        columns = Summary(result.model, result.tallies).by_replication()
        values = zip(*(column.tolist() for column in columns.values()), strict=True)
        rows = [
            {"replication": n, **dict(zip(columns, row, strict=True))}
            for n, row in enumerate(values, 1)
        ]
        yield "replications", rows
    priced = result.winner if isinstance(result, SweepResult) else result
    if isinstance(priced, RunResult):
        yield "costs", [{"item": name, **cost._asdict()} for name, cost in priced.costs.items()]
    if isinstance(result, SweepResult) and not isinstance(result, SearchResult):
        yield "differences", result.difference_rows(metrics or result.headline())
    document = data.document(result, metrics)
    facts = [(key, value) for key, value in document.items() if not isinstance(value, dict | list)]
    facts += [(f"warning ({w['kind']})", w["message"]) for w in document.get("warnings", ())]
    facts.append(("version", __version__))
    if isinstance(result, FitResult):
        facts.append(("best", sheets.to_paste(result)))
    else:
        facts.append(("command", sheets.command_line(result)))
        facts += [
            ("model", line) for line in sheets.to_yaml(result.model.document.tree).splitlines()
        ]
    yield "about", [{"key": key, "value": value} for key, value in facts]
