"""Clock times that have their day in another column."""

import re
from itertools import accumulate

import numpy as np

from simmodels.reading.cells import Cells
from simmodels.reading.columns import Columns
from simmodels.reading.lengths import read_lengths
from simmodels.reading.stamps import DAY, GIVE_FORMAT, Stamps, read_stamps


def read_dated_stamps(
    columns: Columns, unit: str | None, pattern: str | None, is_named: bool
) -> Stamps | None:
    """The stamps, with their days added. `is_named` tells whether the user chose the dates."""
    stamps = read_stamps(columns.cells, unit, pattern)
    day_pattern, *clock_pattern = re.split(r"[\sT,_]*(?=%[HI]|(?<!.)%M)", pattern or "", maxsplit=1)
    if columns.dates and clock_pattern and stamps and np.isnan(stamps.readings[0]).all():
        stamps = read_stamps(columns.cells, unit, clock_pattern[0].lstrip())
    if stamps is None or stamps.has_date:
        if is_named:
            raise ValueError("'date' is for clock times with no day, and these are not; remove it")
        return stamps
    width = len(columns.headings)
    different = list({tuple(texts): texts for texts in columns.dates.values()}.values())
    if len(different) > 1 and not is_named:
        pair = "the start's and the end's with a comma between, " if width > 1 else ""
        advice = f"give 'date' as one of them, {pair}or as none"
        raise ValueError(f"the day may be in {' or '.join(columns.dates)}; {advice}")
    if len(different) < width:  # one day for both a start and an end drops out of their difference
        return stamps
    texts = [text for row in zip(*map(_filled_down, different), strict=True) for text in row]
    cells = Cells(texts, columns.cells.lines)
    days = read_stamps(cells, "d", day_pattern or None)
    days = days or Stamps([read_lengths(cells, "", "d", None)[0] * DAY], 0, True)
    if not days.has_date or np.isnan(days.readings[0]).mean() > 0.5:
        raise cells.doubt(texts[0], f"is not read as a date; {GIVE_FORMAT}, or 'date' as none")
    zones = days.zones
    readings = [(day + zones) // DAY * DAY + stamps.readings[0] for day in days.readings]
    steps = np.diff(readings[0][::width])
    leaps = (steps < -DAY / 2) & (np.diff(days.readings[0][::width]) == 0)
    if leaps.any() and np.mean(steps < 0) <= 1 / 3:  # a night shift, filed under its first day
        line = cells.lines[(leaps.argmax() + 1) * width]
        advice = "correct the date, sort the rows, or give 'date' as none"
        raise ValueError(f"line {line}: the clock passes midnight, but the date stays; {advice}")
    return Stamps(readings, stamps.zones, True, days.doubt)


def _filled_down(texts: list[str]) -> list[str]:
    """A sheet may give each date only on the first of its rows."""
    filled = list(filter(None, texts))
    is_once = len(set(filled)) == len(filled)
    return list(accumulate(texts, lambda above, text: text or above)) if is_once else texts
