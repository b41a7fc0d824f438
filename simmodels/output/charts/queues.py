"""How long the queues are, and how long jobs wait in them."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simmodels.model.model import Model
from simmodels.output.charts import chart_data
from simmodels.output.charts.style import canvas, legend, line_look
from simmodels.output.charts.units import clock_axis, numbers, percents
from simmodels.studies.results import RunResult
from simmodels.text.units import unit_for_time
from simmodels.wording.figures import short, with_unit

_MOST_LENGTHS = 30


def queued(result: RunResult) -> list[tuple[int, str, dict[str, Any]]]:
    """The index, the name and the look of each phase whose queue is drawn."""
    phases = chart_data.phases_with_queues(result, chart_data.MOST_QUEUES)
    return [(k, short(result.model.phases[k].name), line_look(i)) for i, k in enumerate(phases)]


def waits(result: RunResult) -> Figure | None:
    """Draws the share of jobs that wait longer than each time, for the longest queues."""
    tails = [
        (tail, name, look)
        for phase, name, look in queued(result)
        if (tail := chart_data.wait_tail(result, phase))
    ]
    if not tails:
        return None
    unit = unit_for_time(result.model.time_unit, max(times[-1] for (times, _), *_ in tails))
    figure, axes = canvas()
    entries = {}
    for (times, longer), name, look in tails:
        (entries[name],) = axes.step(times * unit.factor, longer, where="post", lw=1.8, **look)
    axes.set(xlabel=with_unit("wait", unit.name), ylabel="jobs that wait longer")
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(numbers())
    axes.yaxis.set_major_formatter(percents())
    axes.grid(True)
    legend(figure, entries)
    return figure


def queue_lengths(result: RunResult) -> Figure | None:
    """Draws how often each of the longest queues has each length."""
    samples = [
        (chart_data.queue_samples(result, k), name, look) for k, name, look in queued(result)
    ]
    if not samples or not len(samples[0][0]):
        return None
    figure, axes = canvas()
    longest = max(int(np.quantile(sample, 0.998)) for sample, *_ in samples)
    step = math.ceil((longest + 1) / _MOST_LENGTHS)
    edges = np.arange(0, longest + step + 1, step) - 0.5
    entries: dict[str, object] = {}
    for (sample, name, look), marker in zip(samples, "osD^", strict=False):
        shares = np.histogram(sample, edges)[0] / len(sample)
        shares = np.trim_zeros(shares, "b")
        middles = edges[: len(shares)] + step / 2
        if len(samples) == 1:
            entries[name] = axes.bar(middles, shares, 0.8 * step, color=look["color"])
        else:
            (entries[name],) = axes.plot(middles, shares, marker=marker, ms=4, **look)
    classes = f", in classes of {step:,}" if step > 1 else ""
    axes.set(xlabel="jobs in the queue" + classes, ylabel="share of the time", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(numbers())
    axes.yaxis.set_major_formatter(percents())
    axes.grid(True, axis="y")
    legend(figure, entries)
    return figure


def queues_over_time(result: RunResult, width: float) -> Figure | None:
    """Draws the mean length of the longest queues through the run."""
    queues = chart_data.mean_queues_over_time(result)
    phases = queued(result)
    if queues is None or not phases:
        return None
    times, lengths = queues
    figure, axes = canvas(width, 2.4)
    factor = clock_axis(axes, result.model.time_unit, 0, times[-1])
    entries: dict[str, object] = {
        name: axes.plot(times * factor, lengths[phase], lw=1.4, **look)[0]
        for phase, name, look in phases
    }
    entries |= shade_warmup(axes, result.model, factor)
    axes.set(ylabel="jobs in the queue", ylim=(0, None))
    axes.yaxis.set_major_formatter(numbers())
    axes.grid(True, axis="y")
    legend(figure, entries)
    return figure


def shade_warmup(axes: Axes, model: Model, factor: float) -> dict[str, object]:
    """Shades the time that is not measured, if there is any, and gives its entry for a legend."""
    if not (warmup := float(model.run.warmup_time)):
        return {}
    return {"warm-up": axes.axvspan(0, warmup * factor, color="#e8ebef", lw=0, zorder=0)}
