"""The metrics of a resource."""

from collections.abc import Iterator

import numpy as np

from simmodels.measure.metrics.metric import Kind, Metric, mean
from simmodels.measure.records import Holds, Table
from simmodels.measure.sheet import Sheet, Totals


def metrics() -> Iterator[Metric]:
    """Their names, and the tallies that they rest on."""
    yield mean("busy_time", Kind.TIME)
    yield mean("unit_time", Kind.TIME)
    yield Metric("busy_share", Kind.SHARE, "busy_time", "unit_time")


def count(sheet: Sheet, table: Table[Holds]) -> None:
    """Tallies one block."""
    for units in np.unique(table.columns.units).tolist():
        alike = table.where(table.columns.units == units)
        time = sheet.window(alike).time_within(*alike.columns.stretch())
        sheet.add("busy_time", time.astype(object) * units)


def derive(totals: Totals, units: int) -> None:
    """Adds the tallies that follow from those counted."""
    totals["unit_time"] = totals["duration"] * units
