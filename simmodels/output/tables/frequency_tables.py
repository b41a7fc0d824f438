"""The tables of `--histogram`, as text for people."""

from typing import Any

from simmodels.estimates.frequencies import FrequencyTable
from simmodels.output.tables.sheets import Sheet
from simmodels.studies.results import RunResult
from simmodels.wording.figures import UNDEFINED, number, with_unit

_EDGE_DIGITS = 9


def frequency_sheets(result: RunResult) -> list[Sheet]:
    """A table for each histogram, with a row for each class."""
    return [_sheet(table, result.model.time_unit) for table in result.frequencies]


def _sheet(table: FrequencyTable, unit: str | None) -> Sheet:
    subject = table.classes.subject
    is_level = table.classes.is_level
    header = [with_unit(subject, unit), "jobs in a run", "share (%)"]
    if is_level:
        header = [subject, with_unit("time in a run", unit), "share (%)"]
    rows = [
        [
            _class_name(row, is_level),
            number(row["time" if is_level else "count"]),
            *(
                UNDEFINED if row[k] is None else f"{100 * row[k]:.2f}"
                for k in ("share", "cumulative")
            ),
        ]
        for row in table.rows
        if row["to"] != 0  # nothing can be below 0
    ]
    return Sheet([*header, "cumulative (%)"], rows)


def _class_name(row: dict[str, Any], is_level: bool) -> str:
    if row["from"] is None:
        return f"under {number(row['to'], _EDGE_DIGITS)}"
    first = number(row["from"], _EDGE_DIGITS)
    if row["to"] is None:
        return f"{first} or more"
    if not is_level:
        return f"{first} to under {number(row['to'], _EDGE_DIGITS)}"
    last = number(row["to"] - 1, _EDGE_DIGITS)
    return first if last == first else f"{first} to {last}"
