"""Reads a routing table, which has a row for each operation of each part."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from simmodels import limits
from simmodels.arrays import Floats
from simmodels.data.cells import filled_down
from simmodels.data.named_columns import (
    NamedColumns,
    one_spelling,
    read_named_columns,
    without_remarks,
)
from simmodels.data.notes import Notes
from simmodels.data.source import Source
from simmodels.errors import quote

TIMES = ("setup", "service", "each")


@dataclass(frozen=True)
class Routings:
    """What a routing table says. A name is spelled as where it first stands.

    Tables that say the same are equal, wherever they are saved and however they are laid out.

    Attributes:
        routes: By part, its operations in order. Each has `at`, and its `TIMES` as text.
        lots: By part, if the table gives one.
        centres: The lines on which each work centre is named.
    """

    file: Path = field(compare=False)
    routes: dict[str, list[dict[str, str]]]
    lots: dict[str, int]
    centres: dict[str, list[int]] = field(compare=False)
    notes: tuple[str, ...] = field(compare=False)


def read_routings(source: Source, columns: Mapping[str, str]) -> Routings:
    """`columns` has the headings of type and at, and perhaps of order, lot and the `TIMES`."""
    notes = Notes(source.file)
    table = read_named_columns(source, columns, limits.ROUTING_ROWS, notes, lead="type")
    # A report may give the part only on the first of its rows, or on a row of its own.
    table.texts["type"] = filled_down(table.texts["type"])
    others = [cells for role, cells in table.texts.items() if role not in ("type", "lot")]
    table = table.rows(row for row, cells in enumerate(zip(*others, strict=True)) if any(cells))
    table = without_remarks(table, ("at", *TIMES), notes)
    for role, what in (("type", "part"), ("at", "work centre")):
        table.refuse(role, (not text for text in table.texts[role]), f"should name the {what}")
    parts, centres = (one_spelling(table.texts[role]) for role in ("type", "at"))
    times = {role: _as_text(*table.times(role, source.unit)) for role in TIMES if role in columns}
    found = Routings(source.file, {part: [] for part in parts}, _lots(table, parts), {}, ())
    for row in _in_order(table, parts):
        given = {role: texts[row] for role, texts in times.items() if texts[row]}
        found.routes[parts[row]].append({"at": centres[row], **given})
    for centre, line in zip(centres, table.lines, strict=True):
        found.centres.setdefault(centre, []).append(line)
    return replace(found, notes=notes.sentences)


def _as_text(values: Floats, unit: str | None) -> list[str]:
    """Each time as it would be typed; empty where there is none."""
    ending = f" {unit}" if unit else ""
    return [f"{value:.12g}{ending}" if value >= 0 else "" for value in values.tolist()]


def _in_order(table: NamedColumns, parts: list[str]) -> list[int]:
    """The rows by their operations' numbers, or as they stand if there are none."""
    if "order" not in table.texts:
        return list(range(len(parts)))
    digits = [re.sub(r"^[^\W\d_]+\.? ?", "", text) for text in table.texts["order"]]  # as in Op 10
    numbers, _ = replace(table, texts={"order": digits}).numbers("order")
    table.refuse("order", np.isnan(numbers), "should be the operation's number")
    operations = list(zip(parts, numbers.tolist(), strict=True))
    counts = Counter(operations)
    if twice := next((each for each, count in counts.items() if count > 1), None):
        problem = f"is given twice for {quote(twice[0])}; keep one row, or choose with 'where'"
        table.refuse("order", (each == twice for each in operations), problem)
    return np.argsort(numbers, kind="stable").tolist()


def _lots(table: NamedColumns, parts: list[str]) -> dict[str, int]:
    if "lot" not in table.texts:
        return {}
    sizes = table.pieces("lot").tolist()
    lots = {
        part: int(size) for part, size in zip(parts[::-1], sizes[::-1], strict=True) if size > 0
    }
    differs = (size > 0 and size != lots[part] for part, size in zip(parts, sizes, strict=True))
    table.refuse("lot", differs, "differs from the part's lot above it; a part has only one")
    return lots
