"""The objective against the settings: a curve for one, a heat map for two."""

import math
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from simmodels.errors import ModelError
from simmodels.loading.designs import write_value
from simmodels.model.model import Model
from simmodels.model.paths import locate
from simmodels.model.typed_tree import typed_at
from simmodels.output.charts.rows import Rows
from simmodels.output.charts.style import LETTER, SMALL, NotebookFigure, legend, numbers
from simmodels.palette import ACCENT, FAINT, INK, MUTED, SERIES
from simmodels.statistics.estimate import Interval
from simmodels.studies.decisions.optimize import SearchResult
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.results import RunResult
from simmodels.wording.figures import fitting_unit, number, short, with_unit
from simmodels.wording.glossary import plain_words

_MOST_TICKS = 16
_WIDEST_VALUE = 12
_MOST_CELLS_LABELLED = 150
_MARGINS = 1.5  # inches beside the plot


def comparison(result: StudyResult, metrics: list[str], width: float) -> Figure | None:
    """Draws a panel for each metric, against the one or two settings that vary most."""
    if not result.designs:
        return None
    values = {}
    for path in result.paths:
        values[path] = list(dict.fromkeys(write_value(d.settings[path]) for d in result.designs))
    paths = sorted(values, key=lambda path: -len(values[path]))[:2]
    best = result.best or dict(result.designs[0].settings)
    # With more than two settings, the others stay as in the best design.
    fixed = {path: best[path] for path in result.paths if path not in paths}
    designs = [d for d in result.designs if all(d.settings[p] == v for p, v in fixed.items())]
    is_a_map = len(paths) == 2 and len(values[paths[1]]) > 1
    height = 3.2 if len(metrics) == 1 else 2.3
    if is_a_map:
        height = min(1.6 + 0.42 * len(values[paths[1]]), 5.5)
    figure = NotebookFigure((width, height * len(metrics)), layout="constrained")
    panels = figure.subplots(len(metrics), sharex=True, squeeze=False)[:, 0]
    entries: dict[str, Any] = {}
    for axes, metric in zip(panels, metrics, strict=True):
        model = next((d.model for d in designs if metric in d.metrics), result.model)
        unit = fitting_unit(model, metric, (design.metrics.get(metric) for design in designs))
        intervals = {d: _placed(result, d, metric).scaled(unit.factor) for d in designs}
        title = with_unit(short(plain_words(model, metric) or metric, 30), unit.name)
        if is_a_map:
            entries |= _heat_map(
                figure, axes, result, intervals, {p: values[p] for p in paths}, title
            )
        else:
            entries |= _curve(figure, axes, result, intervals, paths[0], values[paths[0]])
            axes.set_ylabel(textwrap.fill(title, 26))
    legend(figure, entries)
    letters = min(max(map(len, values[paths[0]])), _WIDEST_VALUE)
    _name_ticks(axes.set_xticks, values[paths[0]], min(_room(figure, letters + 2), _MOST_TICKS))
    others = ", ".join(f"{path} = {write_value(value)}" for path, value in fixed.items())
    words = short(paths[0] + (f" (with {others})" if others else ""), 110)
    axes.set_xlabel(textwrap.fill(words, _room(figure, 1)))
    return figure


def _placed(result: StudyResult, design: RunResult, metric: str) -> Interval:
    """A design's figure, moved to where it stands against the best if they had other runs."""
    interval = design.metrics.get(metric, Interval(None))
    paired = None
    if isinstance(result, SearchResult) and result.objective and result.objective.name == metric:
        paired = result.paired_objective.get(design)
    if paired is None or interval.mean is None:
        return interval
    shift = paired - interval.mean
    return Interval.of(*(math.nan if part is None else part + shift for part in interval))


def allocation(result: StudyResult, width: float) -> Figure | None:
    """Draws each setting of the featured design that is a plain number, beside the model's own."""
    settings = result.featured.settings if result.featured else {}
    found = {p: v for p, v in settings.items() if isinstance(v, int | float) and math.isfinite(v)}
    if not found:
        return None
    as_it_is = np.array([_typed_number(result.model, path) for path in found])
    notes = [
        number(new) if math.isnan(old) or old == new else f"{number(old)} → {number(new)}"
        for old, new in zip(as_it_is, found.values(), strict=True)
    ]
    rows = Rows(width, list(found), notes)
    order = np.arange(len(found))
    values = list(found.values())
    entries: dict[str, object] = {"found": rows.bars(order, 0, values, color="#7fb0dc")}
    if not np.isnan(as_it_is).all():
        (entries["in the model now"],) = rows.axes.plot(as_it_is, order, "D", ms=4, color=INK)
    low, high = np.nanquantile([0, *values, *as_it_is], (0, 1))
    rows.axes.set_xlim(low, 1.04 * high or 1)
    rows.axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    legend(rows.figure, entries)
    return rows.figure


def _typed_number(model: Model, path: str) -> float:
    """The plain number that the model has for a setting, or NaN if it has none."""
    try:
        typed = float(typed_at(model.document.tree, locate(model.document, path)))
    except (ModelError, TypeError, ValueError):
        return math.nan
    return typed if math.isfinite(typed) else math.nan


def _room(figure: Figure, letters: int) -> int:
    """How many labels of this length fit side by side in the plot."""
    return int((figure.get_figwidth() - _MARGINS) / LETTER / letters)


def _name_ticks(set_ticks: Any, values: list[str], most: int) -> None:
    places = range(0, len(values), math.ceil(len(values) / most))
    set_ticks(places, [short(values[place], _WIDEST_VALUE) for place in places])


def _places(designs: Iterable[RunResult], path: str, values: list[str]) -> list[int]:
    """Where each design stands on the axis of a setting."""
    place = {value: index for index, value in enumerate(values)}
    return [place[write_value(design.settings[path])] for design in designs]


def _curve(
    figure: Figure,
    axes: Axes,
    result: StudyResult,
    intervals: dict[RunResult, Interval],
    path: str,
    values: list[str],
) -> dict[str, Any]:
    """Draws a line through the designs, and gives the entries for a legend."""
    x = np.array(_places(intervals, path, values))
    mean, low, high = np.array(list(intervals.values()), dtype=float).T
    out = np.array([design.is_ruled_out for design in intervals])
    best = np.array([design is result.winner for design in intervals])
    dot = 5 if len(x) < 60 else 1.5
    entries = {}
    axes.plot(x, mean, color=FAINT, lw=1.5)
    kinds = (
        ("mean and its interval", ~out, SERIES[0], "o", dot),
        ("ruled out", out, "#98a3ae", "X", 1.4 * dot),
        ("best", best, ACCENT, "*", 13),
    )
    for words, chosen, colour, marker, size in kinds:
        if chosen.any():
            axes.vlines(x[chosen], low[chosen], high[chosen], color=colour, lw=1.5)
            (entries[words],) = axes.plot(x[chosen], mean[chosen], marker, ms=size, color=colour)
    for index in np.flatnonzero(~np.isnan(mean) & (best | (len(x) <= _room(figure, 7)))):
        axes.annotate(
            number(mean[index], 3),
            (x[index], np.fmax(mean[index], high[index])),  # clear of the interval's bar
            (0, 7),
            textcoords="offset points",
            ha="center",
            color=ACCENT if best[index] else MUTED,
        )
    axes.yaxis.set_major_formatter(numbers())
    axes.margins(x=0.06, y=0.15)
    axes.grid(True, axis="y")
    return entries


def _heat_map(
    figure: Figure,
    axes: Axes,
    result: StudyResult,
    intervals: dict[RunResult, Interval],
    values: dict[str, list[str]],
    title: str,
) -> dict[str, Any]:
    """Draws a cell for each design, and gives the entries for a legend."""
    columns, rows = (_places(intervals, path, tried) for path, tried in values.items())
    cells = dict(zip(intervals, zip(columns, rows, strict=True), strict=True))
    grid = np.full([len(tried) for tried in values.values()][::-1], math.nan)
    for design, (x, y) in cells.items():
        if not design.is_ruled_out and intervals[design].mean is not None:
            grid[y, x] = intervals[design].mean
    entries = {"ruled out, or plainly dearer": Patch(color=FAINT)} if np.isnan(grid).any() else {}
    axes.set_facecolor(FAINT)
    if not np.isnan(grid).all():
        # The colours are spent on the better designs, where the choice is made.
        low, high = np.nanquantile(grid, (0, 0.8) if result.direction > 0 else (0.2, 1))
        colours = "YlGnBu_r" if result.direction > 0 else "YlGnBu"
        far = "max" if result.direction > 0 else "min"
        image = axes.imshow(
            grid, colours, aspect="auto", origin="lower", vmin=low, vmax=high, interpolation="none"
        )
        scale = figure.colorbar(image, label=title, extend=far, pad=0.02)
        scale.outline.set_visible(False)
        letters = len(number(np.nanmax(np.abs(grid)), 3)) + 1
        has_room = grid.size <= _MOST_CELLS_LABELLED and grid.shape[1] <= _room(figure, letters)
        for y, x in np.argwhere(~np.isnan(grid)) if has_room else ():
            ink = "white" if sum(image.to_rgba(grid[y, x])[:3]) < 1.6 else INK
            axes.text(x, y, number(grid[y, x], 3), ha="center", va="center", color=ink, size=SMALL)
    else:
        axes.set(xlim=(-0.5, grid.shape[1] - 0.5), ylim=(-0.5, grid.shape[0] - 0.5))
    if result.winner:
        x, y = cells[result.winner]
        frame = Rectangle(
            (x - 0.5, y - 0.5), 1, 1, fill=False, ec="#ff7a1a", lw=2.5, clip_on=False, zorder=5
        )
        entries["best"] = axes.add_patch(frame)
    second = list(values)[1]
    _name_ticks(axes.set_yticks, values[second], _MOST_TICKS)
    axes.set_ylabel(short(second, 30))
    return entries
