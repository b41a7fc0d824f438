"""Results as data for other programs: JSON and CSV."""

import csv
import io
import json
import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import pydantic_core

from simmodels.estimates.findings import numbers_by_name
from simmodels.loading.designs import write_value
from simmodels.statistics.estimate import Interval
from simmodels.studies.frames import Records

FORMAT = 1


def intervals(figures: Mapping[str, Interval], only: Sequence[str] = ()) -> dict[str, Any]:
    """These figures, or only the named ones, as JSON holds them."""
    found = numbers_by_name(figures)
    if only:
        found = {name: found[name] for name in only if name in found}
    return {name: {"mean": m, "low": low, "high": high} for name, (m, low, high) in found.items()}


def plain_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as JSON can hold them, with `unlimited` for infinity."""
    return {path: "unlimited" if value == math.inf else value for path, value in settings.items()}


def columns(table: Records) -> list[str]:
    """The names of all the columns of a table, in order of first use."""
    return list(dict.fromkeys(chain.from_iterable(table)))


def cell(value: Any) -> Any:
    """A value as a cell can hold it: a number, text or nothing."""
    return value if isinstance(value, str | int | float | None) else write_value(value)


def to_json(document: dict[str, Any]) -> str:
    """A page's document as one line of strict JSON, with its format."""
    entries = {"format": FORMAT, **document}.items()
    return "{" + ", ".join(f'"{key}": {_json(value)}' for key, value in entries) + "}\n"


def _json(value: Any) -> str:
    if isinstance(value, partial):  # it has millions of numbers, which pydantic writes far sooner
        return pydantic_core.to_json(value, fallback=_as_json, inf_nan_mode="null").decode()
    return json.dumps(value, default=_as_json, ensure_ascii=False, allow_nan=False)


def _as_json(value: Any) -> Any:
    """Large parts are made one at a time, or a sweep would fill the memory."""
    return value() if isinstance(value, partial) else write_value(value)


def to_csv(table: Records) -> str:
    """The rows as CSV text with a header."""
    text = io.StringIO()
    header = columns(table)
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_text, header))
    for row in table:
        values = map(row.get, header)
        writer.writerow([x if type(x) is float else as_text(cell(x)) for x in values])
    return text.getvalue()


def csv_encoding(text: str) -> str:
    """The encoding for a CSV text: with a byte-order mark if Excel needs one to read it."""
    return "utf-8" if text.isascii() else "utf-8-sig"


def as_text(cell: object) -> object:
    """Keeps a spreadsheet from reading a user's text in a CSV file as a formula."""
    if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{cell}"
    return cell
