"""Reads a table in which every row matters, such as routings or orders, by its headings.

A row of observed times that cannot be read is left out with a note. Here it is an error.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from simmodels import limits
from simmodels.arrays import Floats
from simmodels.data.cells import Cells
from simmodels.data.columns import pick_columns
from simmodels.data.lengths import read_lengths, unit_in_heading
from simmodels.data.notes import Notes, name_lines
from simmodels.data.selection import plain_label
from simmodels.data.source import Source
from simmodels.data.tables import read_rows
from simmodels.errors import quote
from simmodels.text.quantities import SECONDS, UNITS, tidy

_PER = re.compile(r"/|\bper\b|\bpro\b|\bje\b", re.IGNORECASE)
_PER_HOUR = re.compile(r"\b[up]ph\b", re.IGNORECASE)
_COUNT_IN_WORDS = re.compile(r"\b([mck]|thousand|hundred|doz(en)?)\b", re.IGNORECASE)
_WITHOUT_WORD = re.compile(r"(?<=\d)\s*[^\W\d_]+\.?$")
_GROUPED = re.compile(r"\d+|\d{1,3}([.,' \xa0\u202f])\d{3}")


@dataclass(frozen=True)
class NamedColumns:
    """The cells of some columns, by the role that each has. All have a cell for each line."""

    texts: dict[str, list[str]]
    headings: dict[str, str]
    lines: list[int]

    def rows(self, kept: Iterable[int]) -> "NamedColumns":
        """The table with only the rows that have these indices."""
        kept = list(kept)
        texts = {role: [cells[row] for row in kept] for role, cells in self.texts.items()}
        return NamedColumns(texts, self.headings, [self.lines[row] for row in kept])

    def cells(self, role: str) -> Cells:
        return Cells(self.texts[role], self.lines, 1)

    def refuse(self, role: str, is_faulty: Iterable[object], problem: str) -> None:
        """Raises a ValueError that names the rows with a fault in this column, if there are any."""
        if rows := [row for row, faulty in enumerate(is_faulty) if faulty]:
            text = self.texts[role][rows[0]]
            cell = quote(text) if text else "the empty cell"
            place = name_lines(self.lines[row] for row in rows)
            raise ValueError(f"{place}: {cell} under {quote(self.headings[role])} {problem}")

    def refuse_unread(self, role: str, values: Floats, problem: str) -> None:
        """As `refuse`, for the cells that hold something but were read as NaN."""
        self.refuse(role, np.isnan(values) & list(map(_is_filled, self.texts[role])), problem)

    def numbers(self, role: str, unit: str | None = None) -> tuple[Floats, str | None]:
        """The column's numbers, NaN where a cell is empty, and their unit if they are times."""
        values, unit = read_lengths(self.cells(role), "", unit, None)
        self.refuse_unread(role, values, "is not a number")
        return values, unit

    def times(self, role: str, unit: str | None) -> tuple[Floats, str | None]:
        """As `numbers`, in the unit that the heading names, or else in this one.

        A heading may be for so many pieces, as `h/100`, or a rate, as `pcs/h`.
        """
        heading = self.headings[role]
        top, *bottom = _PER.split(_PER_HOUR.sub("pcs/h", heading), maxsplit=1)
        per = "".join(bottom)
        named = _unit_among(top)
        if is_rate := bool(not named and _unit_among(per)):
            named = _unit_among(per)
        values, unit = self.numbers(role, named or unit)
        if _COUNT_IN_WORDS.search(per) or (not unit and re.search(r"(?i)\brate\b", heading)):
            advice = "write its unit as in min/pc, h/1000 or pcs/h"
            raise ValueError(f"the heading {quote(heading)} can be read in several ways; {advice}")
        if not unit and (other := unit_in_heading(heading)):
            raise ValueError(f"the heading {quote(heading)} has the unit {other}; give 'unit'")
        self.refuse(role, values < 0, "is negative")
        count = re.search(r"\d+", re.sub(r"[.,' ](?=000)", "", per))
        values = values / (int(count[0]) or 1) if count else values
        if is_rate:
            self.refuse(role, values == 0, "is a rate of 0, at which no piece is ever made")
            return 1 / values, unit
        return values, unit

    def pieces(self, role: str) -> Floats:
        """Whole numbers, NaN where a cell is empty.

        A mark before three digits groups thousands, unless another cell shows that it may not.
        """
        texts = [_WITHOUT_WORD.sub("", text) for text in self.texts[role]]
        counts = [_GROUPED.fullmatch(text) for text in set(texts) if _is_filled(text)]
        if all(found and found[0].endswith((".000", ",000")) for found in counts):
            advice = "may have decimals or a thousands separator; remove the mark"
            self.refuse(role, map(_is_filled, texts), advice)
        if all(counts):
            texts = [re.sub(r"\D", "", text) for text in texts]
        values, unit = replace(self, texts={role: texts}).numbers(role)
        is_faulty = (values % 1 > 0) | (values < 0) | (values > limits.AMOUNT) | bool(unit)
        self.refuse(role, is_faulty, f"is not a whole number from 0 to {limits.AMOUNT:,}")
        return values


def _is_filled(text: str) -> bool:
    """A dash stands for an empty cell."""
    return bool(text.strip("-–—"))


def _unit_among(words: str) -> str | None:
    """The unit of time that a part of a heading names."""
    last = "".join(re.findall(r"[^\W\d_]+", words)[-1:])
    named = UNITS.get(last.casefold()) or unit_in_heading(words)
    return named if named in SECONDS else None


def read_named_columns(
    source: Source, columns: Mapping[str, str], most_rows: int, notes: Notes, lead: str = ""
) -> NamedColumns:
    """The columns with these headings, in the rows that meet the source's `where`.

    Totals, rules and headings that are repeated are passed over. A row with nothing in the column
    `lead` goes on from the row above, and so do its empty cells under `where`.
    """
    assert source.content is not None
    wanted = list(dict.fromkeys(columns.values()))
    rows = read_rows(source.file, source.content, source.sheet, source.encoding, len(wanted))
    picked = pick_columns(islice(rows, 2 * most_rows), wanted, [], notes, source.keys)
    if len(picked.cells.lines) > most_rows:
        raise ValueError(f"has more rows than the limit of {most_rows:,}")
    if notes.sentences:
        raise ValueError(notes.sentences[0].partition("left out ")[2])
    place = {role: wanted.index(heading) for role, heading in columns.items()}
    table = NamedColumns(
        {role: picked.cells.texts[i :: len(wanted)] for role, i in place.items()},
        {role: picked.headings[i] for role, i in place.items()},
        picked.cells.lines,
    )
    header = tuple(table.headings.values())
    cells = list(zip(*table.texts.values(), strict=True))
    is_kept = np.array(
        [bool(re.search(r"\w", "".join(row))) and row != header for row in cells], dtype=bool
    )
    is_kept[[row for row in picked.labels if not all(cells[row])]] = False
    for column, values in source.where:
        wanted_labels = set(map(plain_label, values))
        labels = list(picked.keys[column])
        for row, text in enumerate(table.texts.get(lead, ())):
            if row and not (text or labels[row]):
                labels[row] = labels[row - 1]
        is_kept &= [plain_label(text) in wanted_labels for text in labels]
    if not is_kept.any():
        raise ValueError(
            "no row is selected; check 'where'" if source.where else "there are no data"
        )
    return table.rows(np.flatnonzero(is_kept).tolist())


def without_remarks(table: NamedColumns, needed: Iterable[str], notes: Notes) -> NamedColumns:
    """The table without the rows that have nothing in any of these columns, as a footer has."""
    columns = [table.texts[role] for role in needed if role in table.texts]
    has_data = list(map(any, zip(*columns, strict=True))) or [True] * len(table.lines)
    remarks = (line for line, filled in zip(table.lines, has_data, strict=True) if not filled)
    notes.add("left out", remarks, "only a remark")
    notes.require_rows(sum(has_data))
    return table.rows(row for row, filled in enumerate(has_data) if filled)


def one_spelling(names: list[str]) -> list[str]:
    """Each name as it is first spelled, whatever its letter case and spaces."""
    firsts: dict[str, str] = {}
    spelled = {
        name: firsts.setdefault(tidy(name[:150]), " ".join(name.split()))
        for name in dict.fromkeys(names)
    }
    return list(map(spelled.__getitem__, names))
