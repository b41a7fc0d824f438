"""What each change gains and saves, as bars with their intervals."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simmodels.estimates.differences import clear_sign
from simmodels.goals.costs import main_cost
from simmodels.output.charts.rows import Rows
from simmodels.output.charts.style import legend, numbers, tick_count
from simmodels.palette import ACCENT, INK, MUTED, SERIES
from simmodels.statistics.estimate import Interval
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.comparing.sentences import GAINS, rough
from simmodels.wording.figures import shown_unit, with_unit

_MOST_BARS = 20
_KINDS = {1: ("better", SERIES[0]), -1: ("worse", ACCENT), 0: ("unclear", "#b9c1c9")}


def gains(result: CompareResult, width: float) -> Figure | None:
    """The gain of each change over the line as it is."""
    shares = [outcome.gain and outcome.gain.scaled(100) for outcome in result.outcomes]
    return _bars(result, width, shares, f"{GAINS[result.metric]} (%)", "%")


def savings(result: CompareResult, width: float) -> Figure | None:
    """What each change saves in running costs."""
    if not result.model.costs:
        return None
    cost = main_cost(result.model)
    unit, factor = shown_unit(result.model, cost)
    amounts = [outcome.saving and outcome.saving.scaled(factor) for outcome in result.outcomes]
    return _bars(result, width, amounts, with_unit("saving in running costs", unit), unit)


def _bars(
    result: CompareResult, width: float, intervals: list[Interval | None], title: str, unit: str
) -> Figure | None:
    changes = slice(1, _MOST_BARS + 1)
    known = {
        row: interval
        for row, interval in enumerate(intervals[changes])
        if interval and interval.mean is not None
    }
    if not known:
        return None
    notes = []
    for row, design in enumerate(result.designs[changes]):
        words = [rough(known[row], "+") + unit] if row in known else []
        words += [design.status] if design.status and design.is_ruled_out else []
        notes.append(", ".join(words))
    rows = Rows(width, result.names[changes], notes)
    order = np.array(list(known))
    mean, low, high = np.array(list(known.values()), dtype=float).T
    signs = np.array([clear_sign(interval) for interval in known.values()])
    entries = {}
    for sign, (kind, colour) in _KINDS.items():
        if (chosen := signs == sign).any():
            entries[kind] = rows.bars(order[chosen], 0, mean[chosen], 0.85, color=colour)
    axes = rows.axes
    axes.hlines(order, low, high, color=INK, lw=1.3)
    axes.axvline(0, color=MUTED, lw=0.8)
    left, right = np.nanquantile([0, *mean, *low, *high], (0, 1))
    margin = 0.03 * (right - left) or 1
    more = f"; the first {len(notes)}" if len(result.designs) > len(notes) + 1 else ""
    axes.set(xlim=(left - margin, right + margin), xlabel=title + more)
    axes.xaxis.set_major_locator(MaxNLocator(tick_count(axes) * 2 // 3, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(numbers())
    axes.grid(True, axis="x")
    if list(entries) != ["better"]:
        legend(rows.figure, entries)
    return rows.figure
