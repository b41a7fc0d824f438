"""The units and the ticks of axes."""

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from simmodels.measure.metrics.catalog import catalog
from simmodels.measure.metrics.metric import Kind
from simmodels.model.model import Model
from simmodels.output.charts.style import HALF
from simmodels.studies.estimates.wording import number, shown_unit, with_unit
from simmodels.text.quantities import SECONDS
from simmodels.text.units import Unit, handy_unit, unit_for_rate, unit_for_time

_MOST_HOURS = 72  # a few days are easier to follow by the hour


def time_in_words(time: float, time_unit: str | None) -> str:
    """A time in a unit that suits it, as `2.5 h`."""
    unit = unit_for_time(time_unit, time)
    return f"{number(time * unit.factor, 3)} {unit.name}".strip()


def unit_for_metric(model: Model, metric: str, typical: float) -> Unit:
    """The unit for values of a metric that are about this size."""
    kind = catalog(model)[metric].kind
    if kind is Kind.TIME:
        return unit_for_time(model.time_unit, typical)
    if kind is Kind.RATE:
        return unit_for_rate(model.time_unit, typical)
    return Unit(*shown_unit(model, metric))


def clock_axis(axes: Axes, time_unit: str | None, begin: float, end: float) -> float:
    """Makes the x axis a run's clock. Returns the factor from the model's times to the axis's."""
    unit = unit_for_time(time_unit, end)
    if time_unit and SECONDS["min"] * 2 <= (seconds := end * SECONDS[time_unit]):
        name = handy_unit(min(seconds, 24 * 3600) if seconds <= _MOST_HOURS * 3600 else seconds)
        if SECONDS[name] >= SECONDS[time_unit]:
            unit = Unit(name, float(SECONDS[time_unit] / SECONDS[name]))
    steps = [1, 2, 3, 6, 10] if unit.name == "h" else [1, 2, 5, 10]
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
