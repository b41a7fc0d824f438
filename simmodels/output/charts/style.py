"""The look that all charts share."""

import io
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from rich.cells import cell_len

from simmodels.measure import states
from simmodels.measure.states import State
from simmodels.model.model import Model
from simmodels.output.charts.isolation import private_settings
from simmodels.palette import INK, MUTED, SERIES
from simmodels.text.days import DAY, WEEK
from simmodels.text.quantities import SECONDS
from simmodels.text.units import Unit, handy_unit, unit_for_time
from simmodels.wording.figures import number, with_unit

HALF = 4.4  # of the page's width, in inches
FULL = 9.0
SMALL = 8.5  # the least size of text, in points. A phone shows it at nearly 10 pixels
LETTER = 0.068  # its usual width, in inches
MOST_ROWS = 60
_DASHES = ("-", (0, (4, 1.2)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (2, 2)), (0, (8, 2)))
_PATTERNS = {
    states.BUSY: "",
    states.BLOCKED: "/////",
    states.STARVED: "",
    states.SETUP: "++++",
    states.DOWN: "xxxx",
    states.RESOURCE_WAIT: "\\" * 5,
    states.OFF: "----",
}

STYLE: dict[str, Any] = {
    "text.parse_math": False,  # names stay text
    "text.usetex": False,
    "svg.fonttype": "none",  # the browser draws the text, so every script shows
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": "#b9c1c9",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "grid.color": "#edf0f3",
    "legend.frameon": False,
    "legend.fontsize": SMALL,
    "legend.handlelength": 1.8,
    "legend.handleheight": 1.0,
    "legend.handletextpad": 0.2,
    "legend.columnspacing": 1.0,
    "legend.borderaxespad": 0.1,
    "hatch.linewidth": 0.6,
}

_CALENDAR_STEPS = (1, 10, 60, 300, 900, 1800, *(3600 * h for h in (1, 2, 3, 6, 12, 24, 48)))
_MOST_HOURS = 72  # a few days are easier to follow by the hour


@contextmanager
def chart_style(name: str = "chart") -> Iterator[None]:
    """Applies the charts' look. The name keeps the ids in one SVG apart from those in another."""
    with private_settings(STYLE | {"svg.hashsalt": name}), warnings.catch_warnings():
        # Matplotlib's font only measures the text, so a glyph that it lacks does no harm.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


class NotebookFigure(Figure):
    """A figure that a notebook shows whether or not pyplot has been imported."""

    def _repr_svg_(self) -> str:
        return to_svg(self, "chart")


def canvas(width: float = HALF, height: float = 2.5) -> tuple[Figure, Axes]:
    """A new chart of this size in inches, with its one set of axes."""
    figure = NotebookFigure((width, height), layout="constrained")
    return figure, figure.add_subplot()


def look_of(state: State) -> dict[str, Any]:
    """How to fill a bar in this state. The pattern tells it apart without colour."""
    return {"facecolor": state.colour, "edgecolor": "white", "hatch": _PATTERNS[state]}


def line_look(index: int) -> dict[str, Any]:
    """How to draw one of several lines. The dashes tell it apart without colour."""
    return {"color": SERIES[index], "linestyle": _DASHES[index]}


def legend(figure: Figure, entries: dict[str, Any], panel: Axes | None = None) -> None:
    """Puts a legend above the chart, which grows to make room for it, or above one panel."""
    if not entries:
        return
    labels = [f" {name}" for name in entries]  # Matplotlib would hide a name like `_a`
    room = figure.get_figwidth() - (0.7 if panel else 0.1)
    fitting = (n for n in range(len(labels), 1, -1) if _legend_width(labels, n) <= room)
    columns = next(fitting, 1)
    figure.set_figheight(figure.get_figheight() + 0.2 * math.ceil(len(labels) / columns))
    if panel:
        above: Any = {"loc": "lower center", "bbox_to_anchor": (0.5, 1)}
        panel.legend(entries.values(), labels, ncols=columns, **above)
    else:
        figure.legend(entries.values(), labels, loc="outside upper center", ncols=columns)


def _legend_width(labels: list[str], columns: int) -> float:
    lengths = np.array_split([cell_len(label) for label in labels], columns)
    return float(sum(0.4 + LETTER * column.max() for column in lengths))


def to_svg(figure: Figure, name: str) -> str:
    """The chart as an SVG element for a page, with the same bytes on every run."""
    text = io.StringIO()
    with chart_style(name):
        no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=no_metadata)
    svg = text.getvalue()
    return re.sub(r'<path d="[^"]*"', _with_fewer_digits, svg[svg.index("<svg") :])


def _with_fewer_digits(path: re.Match[str]) -> str:
    """A hundredth of a point is too small to see, and a long line has thousands of corners."""
    return re.sub(r"(?<=\.\d\d)\d+|\n", "", path[0])


def clock_unit(time_unit: str | None, time: float) -> Unit:
    """The unit for a time since the start. A clock changes to hours sooner than a table does."""
    if not time_unit or (seconds := time * SECONDS[time_unit]) < 2 * SECONDS["min"]:
        return unit_for_time(time_unit, time)
    name = handy_unit(seconds)
    name = "h" if name == "d" and seconds <= _MOST_HOURS * SECONDS["h"] else name
    if SECONDS[name] < SECONDS[time_unit]:
        return unit_for_time(time_unit, time)
    return Unit.of_time(time_unit, name)


def clock_axis(axes: Axes, time_unit: str | None, begin: float, end: float) -> float:
    """Makes the x axis a run's clock. Returns the factor from the model's times to the axis's."""
    unit = clock_unit(time_unit, end)
    is_in_shifts = unit.name == "h" and (end - begin) * unit.factor > tick_count(axes)
    steps = [1, 2, 3, 6, 10] if is_in_shifts else [1, 2, 5, 10]
    axes.xaxis.set_major_locator(MaxNLocator(tick_count(axes), steps=steps))
    axes.xaxis.set_major_formatter(numbers())
    axes.set(xlim=(begin * unit.factor, end * unit.factor), xlabel=with_unit("time", unit.name))
    return unit.factor


def calendar_axis(axes: Axes, model: Model, begin: float, end: float) -> float:
    """As `clock_axis`, but with weekdays and times of day if the model has them."""
    factor = clock_axis(axes, model.time_unit, begin, end)
    calendar = model.calendar
    if not (calendar and model.time_unit):
        return factor
    seconds = float(SECONDS[model.time_unit])
    first, last = begin * seconds, end * seconds
    shortest = (last - first) / (tick_count(axes) * 2 / 3)  # these labels are wide
    step = next((s for s in _CALENDAR_STEPS if s >= shortest), math.ceil(shortest / WEEK) * WEEK)
    ticks = range(math.ceil(first / step) * step, math.floor(last) + 1, step)
    has_date = last > WEEK
    labels = [calendar.label(tick, step < DAY, has_date) for tick in ticks]
    axes.set_xticks([tick / seconds * factor for tick in ticks])
    axes.set_xticklabels([label.replace(" ", "\n", 1) if has_date else label for label in labels])
    axes.set_xlabel("")
    return factor


def tick_count(axes: Axes) -> int:
    """How many numbers have room along the x axis."""
    return 6 if axes.figure.bbox.width <= HALF * axes.figure.dpi else 12


def percents() -> FuncFormatter:
    """Writes an axis's shares as percentages."""
    return FuncFormatter(lambda share, place: f"{share * 100:g}%")


def numbers() -> FuncFormatter:
    """Writes an axis's numbers in full, as `20,000`."""
    return FuncFormatter(lambda value, place: number(round(value, 12), 8))
