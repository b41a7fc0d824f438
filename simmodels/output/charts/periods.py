"""The counts of jobs and the mean waits, period by period."""

import numpy as np
from matplotlib.figure import Figure

from simmodels.output.charts.queues import queued
from simmodels.output.charts.style import Chart, legend, line_look
from simmodels.output.charts.units import clock_axis, numbers
from simmodels.studies.results import RunResult
from simmodels.text.units import Unit
from simmodels.wording.figures import fitting_unit, with_unit

_COUNTS = ("arrived", "served", "lost", "abandoned")


def periods(result: RunResult, width: float) -> Figure | None:
    """Draws the counts above the waits, each with its interval as a band."""
    if not result.by_period:
        return None
    model = result.model
    counts = {name: name for name in _COUNTS if result.mean(name)}
    panels = [("jobs in the period", Unit("", 1), counts)]
    if waits := {name: f"{model.phases[k].name}.wait_mean" for k, name, _ in queued(result)}:
        means = [p.metrics[wait] for p in result.by_period for wait in waits.values()]
        panels.append(("mean wait", fitting_unit(model, "wait_mean", means), waits))
    figure = Chart((width, 0.4 + 1.9 * len(panels)), layout="constrained")
    edges = np.array([period.begin for period in result.by_period] + [result.by_period[-1].end])
    column = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    x = np.repeat(edges, 2)[1:-1] * clock_axis(column[-1], model.time_unit, edges[0], edges[-1])
    for axes, (title, unit, series) in zip(column, panels, strict=True):
        entries = {}
        for index, (name, metric) in enumerate(series.items()):
            intervals = np.array([p.metrics[metric] for p in result.by_period], dtype=float)
            mean, low, high = np.repeat(intervals, 2, axis=0).T * unit.factor
            (entries[name],) = axes.plot(x, mean, lw=1.6, **line_look(index))
            axes.fill_between(x, low, high, color=line_look(index)["color"], alpha=0.15, lw=0)
        axes.set(ylabel=with_unit(title, unit.name), ylim=(0, None))
        axes.yaxis.set_major_formatter(numbers())
        axes.grid(True, axis="y")
        legend(figure, entries, axes)
    return figure
