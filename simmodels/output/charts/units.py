"""The units and the ticks of axes."""

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from simmodels.output.charts.style import HALF
from simmodels.text.quantities import SECONDS
from simmodels.text.units import Unit, handy_unit, unit_for_time
from simmodels.wording.figures import number, with_unit

_MOST_HOURS = 72  # a few days are easier to follow by the hour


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


def tick_count(axes: Axes) -> int:
    """How many numbers have room along the x axis."""
    return 6 if axes.figure.bbox.width <= HALF * axes.figure.dpi else 12


def percents() -> FuncFormatter:
    """Writes an axis's shares as percentages."""
    return FuncFormatter(lambda share, place: f"{share * 100:g}%")


def numbers() -> FuncFormatter:
    """Writes an axis's numbers in full, as `20,000`."""
    return FuncFormatter(lambda value, place: number(round(value, 12), 8))
