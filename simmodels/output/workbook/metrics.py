"""Metrics as cells: in the model's own units for programs, or in handy ones for people."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from statistics import median

from simmodels.measure.metrics.catalog import catalog, unit_of
from simmodels.measure.metrics.metric import Kind
from simmodels.model.model import Model
from simmodels.output.workbook.cells import Cell, column_of_means, with_limits
from simmodels.statistics.estimate import Interval
from simmodels.studies.estimates.wording import shown_unit, with_unit
from simmodels.studies.results import RunResult, TheoryResult
from simmodels.text.units import Unit, unit_for_rate, unit_for_time

LIMITS = ("mean", "low", "high")


def is_share(model: Model, metric: str) -> bool:
    """Whether the metric is shown as a percentage."""
    return catalog(model)[metric].kind is Kind.SHARE


def figure_writer(model: Model) -> Callable[[str, Sequence[float | None]], list[Cell]]:
    """A function that gives the cells of a metric's name, its mean and limits, and its unit."""

    @cache
    def about(metric: str) -> tuple[bool, str]:
        return is_share(model, metric), unit_of(model, metric)

    def cells(metric: str, figure: Sequence[float | None]) -> list[Cell]:
        as_percent, unit = about(metric)
        return [metric, *with_limits(figure, as_percent), unit]

    return cells


def handy(model: Model, metric: str, typical: float) -> Unit:
    """The unit in which a person reads a metric of about this size. A share keeps its value."""
    kind = catalog(model)[metric].kind
    if kind is Kind.TIME:
        return unit_for_time(model.time_unit, typical)
    if kind is Kind.RATE:
        return unit_for_rate(model.time_unit, typical)
    return Unit("%", 1) if kind is Kind.SHARE else Unit(*shown_unit(model, metric))


def figures_of(result: RunResult | TheoryResult) -> Mapping[str, Interval]:
    """A result's metrics as intervals, which for exact values have no limits."""
    if isinstance(result, RunResult):
        return result.metrics
    return {name: Interval(value) for name, value in result.metrics.items()}


def handy_column(
    model: Model, metric: str, words: str, figures: Sequence[Interval | None]
) -> list[Cell]:
    """A heading with its unit, and then the means in that unit."""
    known = [figure or Interval(None) for figure in figures]
    unit = handy(model, metric, median([abs(own.mean) for own in known if own.mean] or [0]))
    means = column_of_means([own.scaled(unit.factor) for own in known], is_share(model, metric))
    return [with_unit(words, unit.name), *means]
