"""Each figure of a log against the range that the model gives it."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simmodels.calibration.checking.result import CheckResult, Comparison, figure_unit
from simmodels.output.charts.rows import Rows
from simmodels.output.charts.style import legend
from simmodels.palette import ACCENT, MUTED, SERIES
from simmodels.wording.figures import number, short

_MOST_ROWS = 30
_WIDEST = 300  # percent. A figure beyond it is drawn at the edge
_WORDS = {
    "throughput": "output",
    "time_in_system_mean": "mean time in the line",
    "time_in_system_p95": "time in the line, p95",
    "wait_mean": "mean wait",
    "service_mean": "mean work",
    "busy_mean": "mean at work",
    "most_at_work": "most at work",
}


def agreement(result: CheckResult, width: float) -> Figure:
    """A row for each figure, as a percentage of the model's mean."""
    furthest = sorted(result.comparisons, key=lambda each: -each.distance)[:_MOST_ROWS]
    drawn = [each for each in result.comparisons if each in furthest]
    notes = [_values(result, each) for each in drawn]
    rows = Rows(width, [_name(each) for each in drawn], notes, "log against model")
    axes = rows.axes
    order = np.arange(len(drawn))
    shares = np.array([[_percent(v, e) for v in (e.low, e.high, e.observed)] for e in drawn])
    low, high, seen = shares.T
    is_outside = np.array([each.outside for each in drawn])
    span = "within 1% of the model" if result.p_value is None else "95% of replications"
    entries: dict[str, object] = {span: rows.bars(order, low, high, 0.8, color="#b9d3ea")}
    marks = (("log", ~is_outside, "o", SERIES[0]), ("log, outside", is_outside, "D", ACCENT))
    for words, chosen, marker, colour in marks:
        if chosen.any():
            (entries[words],) = axes.plot(seen[chosen], order[chosen], marker, ms=5, color=colour)
    for row in order[is_outside]:
        rows.notes[row].set_color(ACCENT)
    axes.axvline(100, color=MUTED, lw=0.8)
    margin = 0.04 * np.ptp(shares) or 1
    title = "% of the model's mean"
    title += f", cut off at {_WIDEST}" if shares.max() == _WIDEST else ""
    title += f"\nthe {len(drawn)} furthest figures" if len(drawn) < len(result.comparisons) else ""
    axes.set(xlim=(shares.min() - margin, shares.max() + margin), xlabel=title)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(True, axis="x")
    legend(rows.figure, entries)
    return rows.figure


def _name(comparison: Comparison) -> str:
    phase, _, figure = comparison.metric.rpartition(".")
    words = _WORDS.get(figure, figure)
    return f"{short(phase, 16)}: {words}" if phase else words


def _values(result: CheckResult, comparison: Comparison) -> str:
    """The log's figure and the model's, as `12 against 10.5 min`."""
    values = comparison.observed, comparison.mean
    unit = figure_unit(result, comparison)
    words = " against ".join(number(value * unit.factor, 3) for value in values)
    return f"{words} {unit.name}".replace(" /", "/").strip()


def _percent(value: float, comparison: Comparison) -> float:
    if not comparison.mean:
        return _WIDEST if value else 100
    return min(100 * value / comparison.mean, _WIDEST)
