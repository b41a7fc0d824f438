"""Metrics as cells: in the model's own units for programs, or in handy ones for people."""

from collections.abc import Sequence

from simmodels.measure.metrics.catalog import catalog, unit_of
from simmodels.measure.metrics.metric import Kind
from simmodels.model.model import Model
from simmodels.output.workbook.cells import Label, Row, column_of_means
from simmodels.statistics.estimate import Interval
from simmodels.studies.results import RunResult
from simmodels.studies.theory import TheoryResult
from simmodels.wording.figures import fitting_unit, with_unit
from simmodels.wording.glossary import plain_words

LIMITS = ("mean", "low", "high")


def is_share(model: Model, metric: str) -> bool:
    """Whether the metric is shown as a percentage."""
    return catalog(model)[metric].kind is Kind.SHARE


def metric_label(model: Model, metric: str) -> Label:
    """A metric's name with the model's own unit, for the rows of a long table."""
    return Label(metric, "%" if is_share(model, metric) else unit_of(model, metric))


def in_words(model: Model, metric: str) -> str:
    """A metric's plain words, or else its name."""
    return plain_words(model, metric) or metric


def as_a_run(result: TheoryResult) -> RunResult:
    """Exact values in the shape of a run's, as intervals of no width."""
    figures = {name: Interval(value, value, value) for name, value in result.metrics.items()}
    return RunResult(result.model, "", None, figures)


def handy_column(model: Model, metric: str, words: str, figures: Sequence[Interval | None]) -> Row:
    """A heading with the unit that a person would use, and then the means in that unit."""
    unit = fitting_unit(model, metric, figures)
    as_percent = is_share(model, metric)
    known = [(own or Interval(None)).scaled(1 if as_percent else unit.factor) for own in figures]
    return [with_unit(words, unit.name), *column_of_means(known, as_percent)]
