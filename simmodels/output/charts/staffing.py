"""The chart of a staffing plan."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simmodels.goals.requirements import Requirement
from simmodels.output.charts.style import NotebookFigure, legend, numbers, tick_count
from simmodels.palette import ACCENT, INK, SERIES
from simmodels.statistics.estimate import Interval
from simmodels.studies.staffing.result import StaffResult
from simmodels.wording.figures import fitting_unit, with_unit
from simmodels.wording.glossary import plain_words
from simmodels.wording.times import periods_have_weekdays

_MOST_REQUIREMENTS = 3


def staffing(result: StaffResult, width: float) -> Figure:
    """Draws the staff of each period beside today's, above a panel for each requirement."""
    question = result.question
    counts = result.rota.counts
    today = question.counts_today
    is_shown = (counts > 0) | (today > 0) | np.array(list(map(bool, result.figures)))
    # The first of the closed periods stays, as a gap between two days.
    periods = np.flatnonzero(is_shown | np.roll(is_shown, 1))
    requirements = question.requirements[:_MOST_REQUIREMENTS]
    figure = NotebookFigure((width, 2.3 + 1.4 * len(requirements)), layout="constrained")
    heights = [1.5] + [1] * len(requirements)
    top, *panels = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    places = np.arange(len(periods))
    entries: dict[str, object] = {
        "the plan": top.bar(places + 0.5, counts[periods], 0.86, color=SERIES[0])
    }
    if today.any():
        edges = np.append(places, len(places))
        entries["today"] = top.stairs(today[periods], edges, color=INK, lw=1.4, baseline=None)
    top.set(ylabel=f"{question.noun}s", xlim=(0, len(places)))
    top.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    top.grid(True, axis="y")
    for axes, requirement in zip(panels, requirements, strict=True):
        entries |= _draw_requirement(axes, result, requirement, periods.tolist())
    openings = np.flatnonzero(is_shown[periods] & ~is_shown[periods - 1])
    ticks = openings if len(openings) > 2 else places
    label_width = 1.5 if periods_have_weekdays(question.model, question.cycle) else 1
    ticks = ticks[:: math.ceil(len(ticks) / tick_count(top) * label_width)]
    panels[-1].set_xticks(ticks, [question.labels[period] for period in periods[ticks]])
    legend(figure, entries)
    return figure


def _draw_requirement(
    axes: Axes, result: StaffResult, requirement: Requirement, periods: list[int]
) -> dict[str, object]:
    metric = requirement.metrics[0]
    values = [result.figures[period].get(metric, Interval(None)) for period in periods]
    unit = fitting_unit(result.model, metric, values)
    mean, low, high = np.array(values, dtype=float).T * unit.factor
    places = np.arange(len(periods)) + 0.5
    axes.vlines(places, low, high, color=SERIES[0], lw=1)
    axes.plot(places, mean, "o", color=SERIES[0], ms=3)
    words = plain_words(result.model, metric) or metric
    axes.set_ylabel(with_unit(words.rpartition(": ")[2], unit.name))
    axes.yaxis.set_major_formatter(numbers())
    axes.grid(True, axis="y")
    if len(requirement.terms) != 1:
        return {}
    bound = requirement.bound / requirement.terms[0][0] * unit.factor
    return {"required": axes.axhline(bound, color=ACCENT, lw=1.2, ls="--")}
