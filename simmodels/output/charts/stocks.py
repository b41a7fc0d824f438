"""The level of each stock through the run."""

import math

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simmodels.output.charts import chart_data
from simmodels.output.charts.queues import shade_warmup
from simmodels.output.charts.style import Chart, legend
from simmodels.output.charts.units import clock_axis, numbers
from simmodels.palette import ACCENT, INK, MUTED, SERIES
from simmodels.studies.results import RunResult
from simmodels.wording.figures import number, short

_MOST_STOCKS = 4
_FAR_ABOVE = 4  # times the highest level. Such a capacity would flatten the curve


def stocks(result: RunResult, width: float) -> Figure | None:
    """Draws a panel for each of the stocks that are empty the longest."""
    model = result.model
    empty = {name: result.mean(f"{name}.empty_share") for name in model.stocks}
    kept = set(sorted(empty, key=lambda name: -empty[name])[:_MOST_STOCKS])
    if not kept or not (traced := chart_data.stock_levels(result)):
        return None
    times, levels = traced
    names = [name for name in model.stocks if name in kept]
    figure = Chart((width, 0.6 + 1.45 * len(names)), layout="constrained")
    panels = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    factor = clock_axis(panels[-1], model.time_unit, 0, times[-1])
    x = times * factor
    entries: dict[str, object] = {}
    for axes, name in zip(panels, names, strict=True):
        first = levels[name][0]
        (entries["first replication"],) = axes.plot(x, first, color=SERIES[0], lw=0.7)
        mean = levels[name].mean(axis=0)
        if (mean != first).any():
            (curve,) = axes.plot(*chart_data.smoothed(x, mean), color=INK, lw=1.4)
            entries[f"mean of {len(levels[name])}"] = curve
        if not first.all():
            empties = axes.plot(x[first == 0], first[first == 0], "|", color=ACCENT, ms=6)
            entries["empty"] = empties[0]
        highest = max(first.max(), mean.max(), 1)
        capacity = model.stocks[name].capacity
        if capacity <= _FAR_ABOVE * highest:
            entries["capacity"] = axes.axhline(capacity, color=MUTED, lw=0.9, ls="--")
            highest = capacity
        entries |= shade_warmup(axes, model, factor)
        axes.set_title(_title(name, capacity, empty[name]), loc="left", size=9)
        axes.set_ylim(-0.05 * highest, 1.08 * highest)
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
        axes.yaxis.set_major_formatter(numbers())
    if len(names) < len(empty):
        panels[-1].set_xlabel(f"{panels[-1].get_xlabel()}; the {len(names)} most often empty")
    legend(figure, entries)
    return figure


def _title(name: str, capacity: float, empty_share: float) -> str:
    room = f" (holds {int(capacity):,})" if capacity < math.inf else ""
    how_often = (
        f"empty {number(100 * empty_share, 2)}% of the time" if empty_share else "never empty"
    )
    return f"{short(name, 14)}{room}: {how_often}"
