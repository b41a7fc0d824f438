"""The operations of the orders that are likeliest to be late, on a timeline."""

from collections import Counter

import numpy as np
from matplotlib.figure import Figure

from simmodels.output.cells import moment
from simmodels.output.charts.rows import Rows
from simmodels.output.charts.style import clock_unit, legend, numbers
from simmodels.palette import INK, SERIES
from simmodels.studies.operations import operations
from simmodels.studies.results import RunResult
from simmodels.wording.figures import short, with_unit

_MOST_ORDERS = 12
_OTHER = "other phases"
_GREY = "#8b96a1"


def order_timeline(result: RunResult, width: float) -> Figure | None:
    """A row for each order. Thick bars are work, and thin ones the wait before it."""
    model = result.model
    orders = result.outlooks[:_MOST_ORDERS]
    if not orders:
        return None
    done = operations(model)
    # Orders that are weeks apart can be compared only from a moment of their own.
    has_dues = all(order.due is not None for order in orders)
    zeros = [order.due or 0 if has_dues else order.released for order in orders]
    end = float(model.run.warmup_time + (model.run.duration or 0))
    waits: list[tuple[str, int, float, float]] = []
    works: list[tuple[str, int, float, float]] = []
    for row, (order, zero) in enumerate(zip(orders, zeros, strict=True)):
        for phase, _, *times in done.get(order.place, ()):
            entered, started, finished = (
                max(end, times[0] or 0) if t is None else t for t in times
            )
            waits.append((phase, row, entered - zero, started - zero))
            works.append((phase, row, started - zero, finished - zero))
    if not works:
        return None

    notes = [f"due {moment(model, o.due, ends_a_day=True)}" if has_dues else "" for o in orders]
    rows = Rows(width, [order.id for order in orders], notes)
    first = min(0, *(begin for *_, begin, _ in waits))
    last = max(0, *(finish for *_, finish in works))
    unit = clock_unit(model.time_unit, last - first)
    spent: Counter[str] = Counter()
    for phase, _, begin, finish in (*waits, *works):
        spent[phase] += finish - begin  # type: ignore[assignment]
    colours = dict(zip((name for name, _ in spent.most_common()), SERIES, strict=False))
    entries = {}
    for name, colour in (colours | {_OTHER: _GREY}).items():
        for spells, thinner in ((waits, 0.22), (works, 1)):
            own = [s[1:] for s in spells if (s[0] if s[0] in colours else _OTHER) == name]
            if own:
                y, begins, ends = np.transpose(own)
                begins, ends = begins * unit.factor, ends * unit.factor
                entries[short(name)] = rows.bars(y, begins, ends, thinner, facecolor=colour)
    margin = 0.02 * (last - first or 1)
    zero_is = "the due date" if has_dues else "release"
    rows.axes.axvline(0, color=INK, linewidth=1)
    rows.axes.xaxis.set_major_formatter(numbers())
    rows.axes.set_xlim((first - margin) * unit.factor, (last + margin) * unit.factor)
    rows.axes.set_xlabel(with_unit(f"time from {zero_is}", unit.name))
    legend(rows.figure, entries)
    return rows.figure
