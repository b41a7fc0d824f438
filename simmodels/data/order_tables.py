"""Reads a table of orders, which has a row for each."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from simmodels import limits
from simmodels.arrays import Flags, Floats, Integers
from simmodels.data.cells import Cells
from simmodels.data.lengths import unit_in_heading
from simmodels.data.named_columns import (
    NamedColumns,
    one_spelling,
    read_named_columns,
    without_remarks,
)
from simmodels.data.notes import Notes
from simmodels.data.series import Series
from simmodels.data.source import Source
from simmodels.data.stamps import DAY, SECOND, date_of, read_stamps
from simmodels.errors import quote
from simmodels.text.quantities import NO_TIME_UNIT, SECONDS

_PLAIN_NUMBER = re.compile(r"[+-]?[\d ]*[.,]?\d*\s*[^\W\d_]*")
_HAS_CLOCK = re.compile(r":|\dT\d|\d\s*[ap]\.?m|\s\d\d?[.h]\d\d$", re.IGNORECASE)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")
_KNOWN_STAMP = "2000-01-01 0:00"  # beside it, even a single 04/01/2027 shows its two readings
_FARTHEST = 100 * 365 * DAY  # a later due date, such as 9999-12-31, stands for none
_FLAGS = dict.fromkeys(("yes", "y", "true", "x"), "1") | dict.fromkeys(
    ("no", "n", "false", ""), "0"
)
ATTRIBUTE = "attributes."  # begins the role of such a column


class OrderTable(NamedTuple):
    """What the table says, with the orders in the order of their release.

    Attributes:
        types: Of each order; empty if no column gives them.
        released: From 0:00 on `first_day`, or from the start of the run; in `unit`, if it has one.
        dues: In the steps of `released`; NaN for an order with none.
        attributes: Each with its unit, if it is a time.
    """

    ids: tuple[str, ...]
    types: list[str]
    lines: list[int]
    released: Series
    unit: str | None
    first_day: date | None
    sizes: Integers | None
    dues: Floats | None
    attributes: dict[str, tuple[Series, str | None]]


class _Moments(NamedTuple):
    """A column of times. NaN stands for an empty cell."""

    times: Floats
    unit: str | None  # stamps are in microseconds, which have no name here
    is_stamp: bool = False
    has_date: bool = False


def read_order_table(
    source: Source, columns: Mapping[str, str], time_unit: str | None, start: date | None
) -> OrderTable:
    """`columns` may have the headings of id, type, time, due and size, and of attributes."""
    notes = Notes(source.file)
    table = read_named_columns(source, columns, limits.ORDERS, notes)
    first = min(columns, key=lambda role: role != "id")
    table = without_remarks(table, (role for role in columns if role != first), notes)
    sizes = table.pieces("size") if "size" in columns else None
    if sizes is not None:
        table.refuse("size", np.isnan(sizes), "should be the number of pieces")
        notes.add("left out", np.array(table.lines)[sizes == 0].tolist(), "an order of 0 pieces")
        notes.require_rows(int(sizes.any()))
        table, sizes = table.rows(np.flatnonzero(sizes).tolist()), sizes[sizes > 0]
    if "type" in columns:
        table.refuse("type", (not text for text in table.texts["type"]), "should name the part")
    released, dues, unit, first_day = _on_one_clock(table, source, time_unit, start)
    order = np.argsort(released, kind="stable")
    table = table.rows(order.tolist())
    times = np.nan_to_num([released[order], dues[order]])
    if first_day:  # whole microseconds, so that a day is a whole number of steps
        exact = Series((times * SECOND).round().astype(np.int64), Fraction(1, SECOND))
    else:
        exact = Series.rounded(times)
    named = (_CONTROLS.sub(" ", name) for name in table.texts.get("id", [""] * len(order)))
    roles = (role for role in columns if role.startswith(ATTRIBUTE))
    return OrderTable(
        tuple(name or f"line {line}" for name, line in zip(named, table.lines, strict=True)),
        one_spelling(table.texts.get("type", [])),
        table.lines,
        Series(exact.steps[0], exact.step, source.file, notes.sentences),
        unit,
        first_day,
        None if sizes is None else sizes[order].astype(np.int64),
        np.where(np.isnan(dues[order]), np.nan, exact.steps[1]) if "due" in columns else None,
        {role.removeprefix(ATTRIBUTE): _attribute(table, role) for role in roles},
    )


def _attribute(table: NamedColumns, role: str) -> tuple[Series, str | None]:
    """Numbers, times if the heading names a unit, or yes and no as 1 and 0."""
    flags = [_FLAGS.get(text.casefold(), "") for text in table.texts[role]]
    table = replace(table, texts={role: flags}) if all(flags) else table
    unit = unit_in_heading(table.headings[role])
    values, unit = table.numbers(role, unit if unit in SECONDS else None)
    table.refuse(role, np.isnan(values), "should be a number")
    return Series.rounded(values), unit


def _on_one_clock(
    table: NamedColumns, source: Source, time_unit: str | None, start: date | None
) -> tuple[Floats, Floats, str | None, date | None]:
    """The releases and the due dates, their unit, and the day from whose 0:00 they count."""
    read = _read_moments(table, source)
    rows = len(table.lines)
    release = read.get("time", _Moments(np.zeros(rows), None))
    due = read.get("due", _Moments(np.full(rows, np.nan), None))
    if "time" in read:
        table.refuse("time", np.isnan(release.times), "should be the time of release")
        table.refuse("time", release.times < 0, "is negative, or a date with no year")
    has_units = any(each.is_stamp or each.unit for each in read.values())
    if has_units and not time_unit:
        raise ValueError(f"a time {NO_TIME_UNIT}; add 'time_unit: min' at the top of the model")
    released, dues = (
        _in_seconds(each, time_unit) if has_units else each.times for each in (release, due)
    )
    unit = "s" if has_units else None
    if release.has_date and "due" in read and not due.has_date:
        if not due.unit:
            raise ValueError(_ask_about_due(table.headings["due"]))
        dues = dues + released  # so long after the release
    if not (release.has_date or due.has_date):
        if np.count_nonzero(dues < released) * 2 > rows:
            raise ValueError(_ask_about_due(table.headings["due"]))
        return released, dues, unit, None
    first_day = date_of(int(release.times.min())) if release.has_date else start
    if first_day is None:
        advice = "write the years" if release.has_date else "add 'run: {start: DATE}' to the model"
        raise ValueError(f"the dates do not tell on which day the run begins; {advice}")
    zero = (first_day - date(1970, 1, 1)).days * DAY / SECOND
    released = released - zero if release.has_date else released
    if "due" in read:
        table.refuse("due", dues <= 0, "is a date with no year")
    if "time" in read:
        table.refuse("time", released > _FARTHEST / SECOND, "is over 100 years after the first")
    return (
        released,
        np.where(dues - zero > _FARTHEST / SECOND, np.nan, dues - zero),
        unit,
        first_day,
    )


def _ask_about_due(heading: str) -> str:
    return (
        f"the values under {quote(heading)} may be moments, or lengths of time after the release; "
        "write them as the releases are written, or name the column under 'attributes' and write "
        "'due: job.NAME'"
    )


def _in_seconds(moments: _Moments, time_unit: str | None) -> Floats:
    if moments.is_stamp:
        return moments.times / SECOND
    return moments.times * float(SECONDS[moments.unit or time_unit or "s"])


def _read_moments(table: NamedColumns, source: Source) -> dict[str, _Moments]:
    """Columns of dates are read together, since one may show whether the day comes first."""
    roles = [role for role in ("time", "due") if role in table.texts]
    plain = [role for role in roles if all(map(_PLAIN_NUMBER.fullmatch, table.texts[role]))]
    dated = [role for role in roles if role not in plain]
    found: dict[str, _Moments] = {}
    for together in filter(None, (dated, *([role] for role in plain))):
        named = unit_in_heading(table.headings[together[0]])
        unit = named if named in SECONDS else source.unit
        texts = [text for role in together for text in table.texts[role]]
        if together is dated and not source.format:
            texts = [t if not t or _HAS_CLOCK.search(t) else f"{t} 0:00" for t in texts]
            texts.append(_KNOWN_STAMP)
        cells = Cells(texts, [*table.lines * len(together), 0], 1)
        try:
            stamps = read_stamps(cells, unit, source.format, False) if any(texts) else None
        except ValueError as error:
            if any(_HAS_CLOCK.search(text) for role in together for text in table.texts[role]):
                raise
            raise ValueError(re.sub(" (0:00|%H:%M)", "", str(error))) from None  # those were added
        for place, role in enumerate(together):
            if stamps is None:
                found[role] = _Moments(*table.numbers(role, unit))
                continue
            local = (stamps.times + stamps.shifts)[place * len(table.lines) :][: len(table.lines)]
            problem = "is not a date like the others; correct it, or give 'format'"
            table.refuse_unread(role, local, problem)
            if role == "due" and stamps.has_date:
                local = local + DAY * _are_days(table.texts[role], local)
            found[role] = _Moments(local, None, True, stamps.has_date)
    return found


def _are_days(texts: list[str], stamps: Floats) -> Flags:
    """Which cells are a date alone. Some programs write all of those with a time of 0:00."""
    is_midnight = ~(stamps % DAY > 0)
    has_clock = np.array([bool(_HAS_CLOCK.search(text)) for text in texts])
    return is_midnight & (is_midnight.all() | ~has_clock)
