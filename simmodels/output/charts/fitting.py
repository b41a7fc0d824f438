"""Observed times beside the distributions that were fitted to them; rates; groups of either."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from simmodels.arrays import Floats, Integers
from simmodels.calibration.fitting.fit import FitResult
from simmodels.calibration.fitting.results import GroupedFit, RateFit
from simmodels.output.charts.rows import Rows
from simmodels.output.charts.style import (
    HALF,
    MOST_ROWS,
    NotebookFigure,
    canvas,
    clock_axis,
    legend,
    line_look,
    numbers,
    tick_count,
)
from simmodels.palette import FAINT, INK, MUTED, SERIES
from simmodels.text.quantities import SECONDS
from simmodels.text.units import unit_for_rate, unit_for_time
from simmodels.wording.figures import number, short, with_unit

_SHOWN = 3
_MOST_POINTS = 150


def histogram(result: FitResult, page_width: float) -> Figure:
    """Draws the observed counts, with those that the leading candidates predict."""
    figure, axes = canvas(page_width, 2.9)
    low, high = np.quantile(result.values, (0, 0.998))
    width = (high - low) / min(max(math.sqrt(result.count), 5), 50) or 1
    if result.resolution:  # bars hold equally many of the values that rounding allows
        width = math.ceil(width / result.resolution) * result.resolution
    edges = np.arange(low - result.resolution / 2, high + width, width)
    counts = np.histogram(result.values, edges)[0]
    name, factor = unit_for_time(result.time_unit, high)
    bars = axes.stairs(counts, edges * factor, fill=True, color=FAINT)
    entries: dict[str, object] = {"observed": bars}
    times = np.linspace(edges[0] + width / 2, edges[-1], 300)
    for index, candidate in enumerate(result.candidates[:_SHOWN]):
        shares = candidate.cdf(times + width / 2) - candidate.cdf(times - width / 2)
        (curve,) = axes.plot(times * factor, result.count * shares, lw=1.7, **line_look(index))
        entries[candidate.distribution["dist"]] = curve
    axes.set(xlabel=with_unit("time", name), ylabel="observations")
    axes.xaxis.set_major_formatter(numbers())
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))
    legend(figure, entries)
    return figure


def quantiles(result: FitResult, width: float) -> Figure | None:
    """Draws the observed quantiles against those of each leading candidate."""
    if not result.candidates:
        return None
    candidates = result.candidates[:_SHOWN]
    if width > HALF:
        figure = NotebookFigure((width, 3.0), layout="constrained")
        panels = figure.subplots(1, len(candidates), squeeze=False)
    else:
        figure = NotebookFigure((width, 2.1 * len(candidates)), layout="constrained")
        panels = figure.subplots(len(candidates), 1, squeeze=False)
    points = min(result.count, _MOST_POINTS)
    shares = (np.arange(points) + 0.5) / points
    observed = np.quantile(result.values, shares, method="inverted_cdf")
    name, factor = unit_for_time(result.time_unit, observed[-1])
    for axes, candidate, colour in zip(panels.flat, candidates, SERIES, strict=False):
        axes.axline((observed[0] * factor,) * 2, slope=1, color=MUTED, lw=0.8)
        fitted = candidate.quantiles(shares, result.values.max())
        axes.plot(fitted * factor, observed * factor, "o", ms=3, color=colour)
        axes.set_xlabel(with_unit(candidate.distribution["dist"], name))
        axes.set_ylabel(with_unit("observed", name))
    return figure


def rates(result: RateFit | GroupedFit, width: float) -> Figure | None:
    """Draws the rate of arrival through the period: with its interval, or for several groups."""
    named = result.groups if isinstance(result, GroupedFit) else {"rate": result}
    every = {name: fit for name, fit in named.items() if isinstance(fit, RateFit)}
    if not every:
        return None
    largest = sorted(every, key=lambda name: -every[name].count)[: len(SERIES)]
    fits = {name: fit.rates for name, fit in every.items() if name in largest}
    unit = unit_for_rate(result.time_unit, max(fit.per_time().max() for fit in fits.values()))
    figure, axes = canvas(width, 2.8)
    period = float(fits[largest[0]].period)
    end = period * _period_axis(axes, result.time_unit, period)
    entries: dict[str, object] = {}
    for index, (name, of_group) in enumerate(fits.items()):
        x = np.repeat(np.linspace(0, end, len(of_group.counts) + 1), 2)[1:-1]
        scale = np.repeat(
            unit.factor / np.where(of_group.observed > 0, of_group.observed, np.nan), 2
        )
        counts = np.repeat(of_group.counts, 2)
        words = name if isinstance(result, GroupedFit) else "observed"
        (entries[words],) = axes.plot(x, counts * scale, lw=1.6, **line_look(index))
        if isinstance(result, RateFit):
            low, high = _poisson_limits(counts) * scale
            band = axes.fill_between(x, low, high, color=SERIES[0], alpha=0.15, lw=0)
            entries["95% interval, if jobs come at random"] = band
    axes.set(ylabel=with_unit("arrivals", unit.name), ylim=(0, None))
    if len(fits) < len(every):
        axes.set_xlabel(f"{axes.get_xlabel()}; the {len(fits)} largest groups")
    axes.yaxis.set_major_formatter(numbers())
    axes.grid(True)
    legend(figure, {short(words, 40): line for words, line in entries.items()})
    return figure


def _period_axis(axes: Axes, time_unit: str | None, period: float) -> float:
    """As `clock_axis`, but a period of one day is read as the time of day."""
    factor = clock_axis(axes, time_unit, 0, period)
    if time_unit and math.isclose(period * SECONDS[time_unit], SECONDS["d"]):
        hours = 24 / (period * factor)
        axes.set(xticks=np.linspace(0, period * factor, tick_count(axes) + 1), xlabel="time of day")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, place: f"{x * hours:.0f}:00"))
    return factor


def _poisson_limits(counts: Integers) -> Floats:
    """The exact 95% limits of the mean behind each count."""
    from scipy.special import gammaincinv

    low = np.where(counts, gammaincinv(np.maximum(counts, 1), 0.025), 0)
    return np.array([low, gammaincinv(counts + 1, 0.975)])


def groups(result: GroupedFit, width: float) -> Figure | None:
    """Draws a row for each group of times, with their mean and their spread."""
    every = {name: fit for name, fit in result.groups.items() if isinstance(fit, FitResult)}
    if not every:
        return None
    largest = set(sorted(every, key=lambda name: -every[name].count)[:MOST_ROWS])
    fits = {name: fit for name, fit in every.items() if name in largest}
    means = np.array([fit.mean for fit in fits.values()])
    unit = unit_for_time(result.time_unit, means.max())
    means *= unit.factor
    shares = (0.05, 0.25, 0.75, 0.95)
    limits = np.array([np.quantile(fit.values, shares) for fit in fits.values()]).T * unit.factor
    rows = Rows(width, list(fits), [number(mean, 3) for mean in means], "mean")
    order = np.arange(len(fits))
    entries = {
        "90% of the times": rows.bars(order, limits[0], limits[3], 0.4, color="#b9c1c9"),
        "the middle half": rows.bars(order, limits[1], limits[2], color="#7fb0dc"),
        "mean": rows.axes.plot(means, order, "D", ms=4, color=INK)[0],
    }
    more = f"; the {len(fits)} largest groups" if len(fits) < len(every) else ""
    rows.axes.set_xlim(0, 1.04 * max(limits.max(), means.max()) or 1)
    rows.axes.set_xlabel(with_unit("time", unit.name) + more)
    rows.axes.xaxis.set_major_locator(MaxNLocator(tick_count(rows.axes), steps=[1, 2, 5, 10]))
    rows.axes.grid(True, axis="x")
    legend(rows.figure, entries)
    return rows.figure
