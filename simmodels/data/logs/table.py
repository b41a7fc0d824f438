"""Takes the wanted columns from a file or from a pandas frame."""

import io
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simmodels.arrays import Integers
from simmodels.data.cells import Row, filled_down, holds_dates
from simmodels.data.columns import Columns, of_all_sheets, pick_columns, pooled
from simmodels.data.logs.options import STAMP_ROLES, LogOptions
from simmodels.data.notes import Notes
from simmodels.data.selection import read_keys, selected_rows
from simmodels.data.source import Conditions
from simmodels.data.tables import ALL, is_workbook, read_content, read_rows
from simmodels.data.xes import is_xes
from simmodels.errors import quote, suggest

if TYPE_CHECKING:
    import pandas as pd

_LONG_FILE = 2_000_000  # bytes


class LogColumns(NamedTuple):
    """The wanted columns of a log, as they were written."""

    columns: dict[str, "pd.Series[Any]"]  # by role
    headings: dict[str, str]  # by role
    days: dict[str, list[str]]  # other columns that may hold the day, by name
    lines: Integers
    labels: dict[str, list[str]]  # the columns by which rows are selected

    def selected(self, where: Conditions, notes: Notes) -> "LogColumns":
        """The rows that meet the conditions."""
        if not where:
            return self
        keys = read_keys(self.labels, self.days)
        rows = selected_rows(keys, where, self.lines, notes)
        columns = {
            role: column.iloc[rows].reset_index(drop=True) for role, column in self.columns.items()
        }
        days = {}
        for name, texts in self.days.items():  # a date may stand only on the first of its rows
            filled = filled_down(texts)
            days[name] = [filled[row] for row in rows.tolist()]
        return LogColumns(columns, self.headings, days, self.lines[rows], {})


def table_of_file(path: Path, options: LogOptions, notes: Notes) -> LogColumns:
    """Reads a CSV, TSV, text, xlsx or XES file."""
    content = read_content(path)
    if (options.sheet or "").casefold() == ALL:
        return _table_of_all_sheets(path, content, options, notes)
    all_rows = partial(read_rows, path, content, options.sheet, options.encoding, 2)
    rows = all_rows()
    head = list(islice(rows, 100))
    headings = options.columns(cell for _, cells in head for cell in cells)
    if len(content) > _LONG_FILE and not (is_workbook(path, content) or is_xes(content)):
        del rows  # it holds the whole text
        if table := _plain_table(content, head, headings, options):
            return table
        rows = islice(all_rows(), len(head), None)
    return _table(_pick(chain(head, rows), headings, options, notes), headings)


def _pick(
    rows: Iterator[Row], headings: dict[str, str], options: LogOptions, notes: Notes
) -> Columns:
    labels = [name for name, _ in options.where]
    return pick_columns(rows, list(headings.values()), _named_days(options), notes, labels)


def _table_of_all_sheets(
    path: Path, content: bytes, options: LogOptions, notes: Notes
) -> LogColumns:
    headings = options.columns(())
    sheets = of_all_sheets(path, content, lambda rows: _pick(rows, headings, options, notes), notes)
    return _table(pooled(sheets), headings)


def _table(picked: Columns, headings: dict[str, str]) -> LogColumns:
    import pandas as pd

    texts, lines, width = picked.cells
    columns = {role: pd.Series(texts[i::width], dtype=object) for i, role in enumerate(headings)}
    headings[next(iter(headings))] = picked.heading
    return LogColumns(columns, headings, picked.days, np.array(lines, dtype=np.int64), picked.keys)


def _plain_table(
    content: bytes, head: list[Row], headings: dict[str, str], options: LogOptions
) -> LogColumns | None:
    """Reads a long file quickly, if its first line is the header and pandas splits it alike."""
    import pandas as pd

    header = [cell.strip().casefold() for cell in head[0][1]]
    labels = [name for name, _ in options.where]
    if any(header.count(name.casefold()) != 1 for name in (*headings.values(), *labels)):
        return None
    if _pick(iter(head), headings, options, Notes(Path())).days:
        return None
    places = {role: header.index(name.casefold()) for role, name in headings.items()}
    kinds: dict[int, Any] = dict.fromkeys(range(len(header)), object)
    if "outcome" in places:
        kinds |= {places[role]: float for role in STAMP_ROLES if role in places}
    how: dict[str, Any] = {"encoding": options.encoding, "dtype": kinds, "skipinitialspace": True}
    how |= {"keep_default_na": False, "na_values": [""], "skip_blank_lines": False}
    for separator in ",;\t|":
        with suppress(ValueError):
            if pd.read_csv(io.BytesIO(content), sep=separator, nrows=1, **how).shape[1] != len(
                header
            ):
                continue
            frame = pd.read_csv(io.BytesIO(content), sep=separator, **how).dropna(how="all")
            if frame.index.dtype.kind != "i":  # rows wider than the header
                return None
            columns = {role: frame.iloc[:, i].reset_index(drop=True) for role, i in places.items()}
            texts = {n: as_texts(frame.iloc[:, header.index(n.casefold())]) for n in labels}
            return LogColumns(columns, headings, {}, frame.index.to_numpy() + 2, texts)
    return None


def table_of_frame(frame: "pd.DataFrame", options: LogOptions) -> LogColumns:
    """Takes the columns of a frame. Its rows are numbered from 1."""
    if options.sheet or options.encoding:
        raise ValueError("'sheet' and 'encoding' are for a file")
    if frame.empty:
        raise ValueError("there are no data")
    names = list(map(str, frame.columns))
    headings = options.columns(names)

    def column(name: str) -> "pd.Series[Any]":
        found = [i for i, heading in enumerate(names) if heading == name]
        found = found or [
            i for i, heading in enumerate(names) if heading.casefold() == name.casefold()
        ]
        if len(found) > 1:
            raise ValueError(f"several columns are called {quote(name)}")
        if not found:
            raise ValueError(f"there is no column {quote(name)}; {suggest(name, names)}")
        return frame.iloc[:, found[0]].reset_index(drop=True)

    day_names = _named_days(options)
    if day_names is None:
        others = [name for name in names if name not in headings.values() and names.count(name) < 2]
        day_names = [name for name in others if holds_dates(name, *as_texts(column(name)[:100]))]
    columns = {role: column(name) for role, name in headings.items()}
    days = {name: as_texts(column(name)) for name in day_names}
    labels = {name: as_texts(column(name)) for name, _ in options.where}
    return LogColumns(columns, headings, days, np.arange(1, len(frame) + 1), labels)


def as_texts(column: "pd.Series[Any]") -> list[str]:
    """The cells as text, with an empty one for a missing value."""
    if column.dtype.kind == "f":
        return [f"{number:.15g}" if number == number else "" for number in column.tolist()]
    return [str(cell).strip() for cell in column.astype(object).where(column.notna(), "").tolist()]


def _named_days(options: LogOptions) -> list[str] | None:
    if options.date is None:
        return None
    return [] if options.date.casefold() == "none" else [options.date]
